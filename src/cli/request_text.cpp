#include "agentd/cli/request_text.hpp"

#include "agentd/cli/research_report.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/config/yaml_text.hpp"
#include "agentd/core/json.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

Strings with_spending(Strings row, const Json& item) {
  const bool used_model = !item["usage"].is_null();
  const auto usage = used_model ? item["usage"].get<core::Usage>() : core::Usage();
  row.push_back(format_duration(Millis(item["duration_ms"].get<std::int64_t>())));
  const std::int64_t tokens = usage.input_tokens + usage.output_tokens;
  const char* unsaid = used_model ? "unknown" : "-";
  row.push_back(tokens > 0 || usage.cost_usd ? std::to_string(tokens) : unsaid);
  row.push_back(usage.cost_usd ? fmt::format("${:.4f}", *usage.cost_usd) : unsaid);
  return row;
}

} // namespace

void add_budget(const Invocation& invocation, Json& body) {
  for (const char* limit : {"cost", "tokens", "time"}) {
    if (invocation.has(limit)) {
      body["budget"][limit] = invocation.value(limit);
    }
  }
}

Json request_of(const Invocation& invocation, const Strings& keys, std::string_view example) {
  const std::string words = join(invocation.values("TEXT"), " ");
  Json request = {{"text", words == "-" ? invocation.read_file("-") : words}, {"yes", invocation.has("yes")}};
  if (trim(text_member(request, "text")).empty()) {
    throw bad_input("invalid_argument", fmt::format("say what you want, as in: {}", example));
  }
  for (const std::string& key : keys) {
    if (invocation.has(key)) {
      request[key] = invocation.value(key);
    }
  }
  add_budget(invocation, request);
  return request;
}

ExitCode send_request(Invocation& invocation, const std::string& path, const Json& request) {
  const std::string route = path + "?checkout=" + http::escape(invocation.repository().checkout.string());
  return follow_new_run(invocation,
                        invocation.link().call("POST", route, dump_json(request), daemon::WithEnvironment::yes));
}

std::string describe_route(const Json& run) {
  static const std::map<std::string, std::string> words = {
      {"answer", "a direct answer"}, {"quick", "the quick path"}, {"plan", "a plan"}, {"system", "a change to agentd"}};
  const Json& request = member(run, "request");
  const auto route = words.find(text_member(request, "route"));
  if (route == words.end()) {
    return "";
  }
  const std::string studio = text_member(run, "studio");
  const std::string reason = text_member(request, "reason");
  return printable_line(fmt::format("route: {}{}{}", route->second, studio.empty() ? "" : ", by the studio " + studio,
                                    reason.empty() ? "" : " (" + reason + ")")) +
         "\n";
}

std::string describe_answer(const Json& answer) {
  std::vector<Strings> steps = {{"STEP", "MEMBER", "MODEL", "ATTEMPTS", "TIME", "TOKENS", "COST"}};
  for (const Json& step : answer["steps"]) {
    steps.push_back(with_spending({text_member(step, "task") + (step["accepted"] == false ? " (not accepted)" : ""),
                                   step["member"], join(step["models"].get<Strings>()), step["attempts"].dump()},
                                  step));
  }
  for (const Json& model : answer["models"].size() > 1 ? answer["models"] : Json::array()) {
    steps.push_back(with_spending({"all by", "", model["model"], model["attempts"].dump()}, model));
  }
  steps.push_back(with_spending({"all", "", "", ""}, answer));
  const std::string text(trim(text_member(answer, "text")));
  return fmt::format("{}\n\n{}", text.empty() ? "There is no answer yet." : printable(text), table(steps, "  "));
}

std::string plan_as_yaml(const Json& plan) {
  return config::as_yaml(
      plan,
      split(
          "id name title role member reason goal completion_criteria workspace studio objective queries sources tasks "
          "allowed_paths dependencies verify setup",
          ' '));
}

std::string describe_proposal(const Invocation& invocation, const Json& approval) {
  const std::string id = text_member(approval, "run_id") + "/" + text_member(approval, "id");
  const auto hint = [&](const std::string& arguments) { return command_hint(invocation.folder, arguments); };
  std::vector<Strings> ways;
  if (approval["kind"] == "question") {
    std::string answers;
    for (std::size_t left = approval["questions"].size(); left > 0; --left) {
      answers += " --answer TEXT";
    }
    ways = {{"Answer:", hint("approve " + id + answers)}, {"Let it decide:", hint("deny " + id)}};
  } else {
    ways = {
        {"Approve:", hint("approve " + id)},
        {"Send feedback:", hint("deny " + id + " --note TEXT")},
        {"Edit:", fmt::format("{} > plan.yaml, then {}", hint("plan " + text_member(approval, "run_id") + " --yaml"),
                              hint("approve " + id + " --plan plan.yaml"))},
        {"Cancel:", hint("deny " + id)}};
  }
  return fmt::format("{}: {}\n\n{}\n\n{}", id, printable_line(text_member(approval, "summary")),
                     printable(trim(text_member(approval, "detail"))), table(ways));
}

std::string describe_request(Invocation& invocation, const Json& run) {
  if (has_research_report(run)) {
    return fetch_research_report(invocation, run["id"]);
  }
  if (invocation.has("output")) {
    tell(fmt::format("note: there is no report to write to {}", invocation.value("output")));
  }
  const std::string path = run_path(run["id"]);
  for (const Json& approval : run["status"] == "waiting" ? invocation.link().get_all(path + "/approvals") : Json()) {
    if (approval["status"] == "pending" && (approval["kind"] == "plan" || approval["kind"] == "question")) {
      return describe_route(run) + describe_proposal(invocation, approval);
    }
  }
  if (run["status"] != "completed") {
    return describe_run(invocation, run);
  }
  const Json answer = invocation.link().get(path + "/answer");
  if (contains({"answer", "system"}, text_member(run["request"], "route"))) {
    tell(std::string(trim(describe_route(run))));
    return printable(text_member(answer, "text"));
  }
  return describe_answer(answer) + "\n" + describe_run(invocation, run);
}

} // namespace agentd::cli
