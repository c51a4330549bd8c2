#include "agentd/api/views.hpp"
#include "agentd/evals/runner.hpp"
#include "agentd/store/evals.hpp"

namespace agentd::api {
namespace {

constexpr int k_most_repeats = 100;
constexpr std::size_t k_most_trials = 10'000;
constexpr int k_most_parallel = 64;
constexpr int k_usual_parallel = 4;
constexpr std::size_t k_longest_eval_title = 200;
constexpr std::int64_t k_usual_timeout_ms = 1'800'000;
constexpr std::int64_t k_usual_wait_ms = 30'000;

evals::Suite suite_in(const Call& call) {
  if (!call.has("cases")) {
    return evals::load_suite(evals::shipped_files(call.text("suite")), call.texts("only"));
  }
  if (call.has("suite")) {
    throw bad_input("invalid_argument", R"(give "cases" or "suite", not both)");
  }
  std::vector<evals::CaseFile> files;
  for (const Json& file : call.argument("cases")) {
    const std::string name = text_member(file, "file");
    files.push_back({name.empty() ? fmt::format("cases.{}", files.size()) : name, text_member(file, "text")});
  }
  return evals::load_suite(files, call.texts("only"));
}

int count_in(const Call& call, const char* name, int most, int usual) {
  const std::int64_t count = call.integer(name, usual);
  if (count < 1 || count > most) {
    throw bad_input("invalid_argument", fmt::format(R"("{}" must be from 1 to {})", name, most));
  }
  return static_cast<int>(count);
}

Json eval_named(const Call& call, const std::string& id) {
  return call.read([&](store::Reader& reader) { return store::eval_named(reader, id); });
}

evals::Gate gate_in(const Call& call, const evals::Suite& suite) {
  evals::Gate gate;
  if (call.has("fail_under")) {
    gate.fail_under = evals::parse_score(call.text("fail_under"), "fail_under");
  }
  for (const std::string& text : call.texts("thresholds")) {
    gate.thresholds.push_back(evals::parse_threshold(text, suite));
  }
  if (call.has("compare") && call.has("baseline")) {
    throw bad_input("invalid_argument", R"(give "compare" or "baseline", not both)");
  }
  if (call.has("compare") || call.has("baseline")) {
    gate.baseline =
        evals::read_baseline(call.has("compare") ? eval_named(call, call.text("compare")) : call.argument("baseline"));
  }
  return gate;
}

std::string eval_title_in(const Call& call) {
  const std::string usual = call.has("cases")   ? count_of(call.argument("cases").size(), "case")
                            : call.has("suite") ? call.text("suite")
                                                : "agentd's own suite";
  return head(printable_line(call.has("title") ? call.text("title") : usual), k_longest_eval_title);
}

Json start_eval(Call& call) {
  evals::Order order{
      .title = eval_title_in(call),
      .suite = suite_in(call),
      .setting = {.agent = call.text("agent"),
                  .model = call.text("model"),
                  .live = call.flag("live") || call.flag("live_search") || call.has("agent") || call.has("model"),
                  .live_search = call.flag("live_search"),
                  .timeout = Millis(call.integer("timeout", k_usual_timeout_ms)),
                  .environment = call.environment()},
      .repeats = count_in(call, "repeats", k_most_repeats, 1),
      .parallel = count_in(call, "parallel", k_most_parallel, k_usual_parallel)};
  if (order.setting.timeout <= Millis(0)) {
    throw bad_input("invalid_argument", R"("timeout" must be a duration such as 90s or 10m)");
  }
  if (order.suite.size() * static_cast<std::size_t>(order.repeats) > k_most_trials) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("cases times repeats may be {}", k_most_trials));
  }
  order.gate = gate_in(call, order.suite);
  return evals::start_evaluation(
      call.engine, std::move(order),
      [&](store::Transaction& transaction, const evals::Evaluation& started) { call.remember(transaction, started); });
}

Json list_cases(Call& call) {
  return evals::list_of(suite_in(call));
}

Json list_evals(Call& call, store::Reader& reader) {
  const Paging paging(call);
  return paging.page(
      store::eval_summaries(reader, paging.cursor.value_or(store::k_newest), paging.size + 1),
      [](const Json& summary) { return summary; },
      [](const Json& summary) { return store::number_in(text_member(summary, "id"), 'e'); });
}

Json get_eval(Call& call, store::Reader& reader) {
  return store::eval_named(reader, call.text("eval"));
}

Json wait_for_eval(Call& call) {
  const std::string id = eval_named(call, call.text("eval"))["id"];
  call.wait_until(Millis(call.integer("timeout", k_usual_wait_ms)), "", [&](store::Reader& reader) {
    const std::vector<Json> found = store::eval_summaries(reader, store::number_in(id, 'e') + 1, 1);
    return found.empty() || found[0]["id"] != id || found[0]["status"] != "running" ||
           found[0]["counts"]["pending"] < call.integer("pending", 0);
  });
  return eval_named(call, id);
}

Json cancel_eval(Call& call) {
  evals::cancel_evaluation(call.engine, eval_named(call, call.text("eval"))["id"]);
  return wait_for_eval(call);
}

Json delete_eval(Call& call) {
  const std::string id = eval_named(call, call.text("eval"))["id"];
  evals::delete_evaluation(call.engine, id);
  return {{"deleted", id}};
}

} // namespace

std::vector<Operation> eval_operations() {
  const Parameter eval{"eval", Type::text, "Such as e1.", true};
  const Parameter cases{"cases", Type::objects, "Each is {file, text}: a name, and one case in YAML."};
  const Parameter suite{"suite", Type::text, "In place of cases: a part of agentd's own suite; by default all of it."};
  const Parameter only{"only", Type::texts, "Patterns for the id, kind, category or priority of the cases to take."};
  return {
      {.name = "start_eval",
       .summary = "Start an evaluation. Unless it is live, each case's script plays the model.",
       .route = "POST /evals",
       .parameters = {cases,
                      suite,
                      only,
                      {"title", Type::text},
                      {"live", Type::boolean, "Ask a real model. Searches stay canned."},
                      {"agent", Type::text, "The agent to evaluate. Implies live."},
                      {"model", Type::text, "In place of a built-in agent's. Implies live."},
                      {"live_search", Type::boolean, "Search real sources. Implies live."},
                      {"repeats", Type::integer, "Trials of each case."},
                      {"parallel", Type::integer, "Trials at a time; the default is 4."},
                      {"timeout", Type::duration, "For one trial; the default is 30m."},
                      {"fail_under", Type::text, "The lowest mean score that passes, such as 0.9."},
                      {"thresholds", Type::texts, "Each is METRIC=X, METRIC>=X or METRIC<=X."},
                      {"compare", Type::text, "An earlier evaluation, below whose scores no case may fall."},
                      {"baseline", Type::object, "The same, as a whole result."}},
       .reply = "Eval",
       .status = 201,
       .handler = start_eval},
      {.name = "list_eval_cases",
       .summary = "Check cases, and list them.",
       .route = "POST /evals/cases",
       .parameters = {cases, suite, only},
       .reply = "ListedCase[]",
       .handler = list_cases},
      {.name = "list_evals",
       .summary = "Evaluations without their cases, newest first.",
       .route = "GET /evals",
       .parameters = with_paging({}),
       .reply = "Eval[]",
       .handler = list_evals},
      {.name = "get_eval",
       .summary = "One evaluation, with its cases and their checks.",
       .route = "GET /evals/{eval}",
       .parameters = {eval},
       .reply = "Eval",
       .handler = get_eval},
      {.name = "wait_for_eval",
       .summary = "The evaluation, once it has ended or the time is up.",
       .route = "GET /evals/{eval}/wait",
       .parameters = {eval,
                      {"timeout", Type::duration, "Seconds, or such as 5m. The default is 30."},
                      {"pending", Type::integer, "Also once fewer cases than this are pending."}},
       .reply = "Eval",
       .handler = wait_for_eval},
      {.name = "cancel_eval",
       .summary = "Stop an evaluation and its runs. The cases that have ended keep their results.",
       .route = "POST /evals/{eval}/cancel",
       .parameters = {eval},
       .reply = "Eval",
       .handler = cancel_eval},
      {.name = "delete_eval",
       .summary = "Remove an evaluation that has ended, with its runs.",
       .route = "DELETE /evals/{eval}",
       .parameters = {eval},
       .handler = delete_eval},
  };
}

} // namespace agentd::api
