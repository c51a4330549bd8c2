#include "agentd/cli/conversation.hpp"
#include "agentd/cli/output_file.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/evals/gate.hpp"
#include "agentd/store/reader.hpp"
#include "agentd/util/json.hpp"

#include <set>

namespace agentd::cli {
namespace {

constexpr std::size_t k_longest_complaint = 400;

std::string eval_path(const std::string& id) {
  return "/evals/" + http::escape(id);
}

std::string score_text(const std::optional<double>& score) {
  return score ? fmt::format("{:.2f}", *score) : "";
}

std::string counts_text(const Json& counts) {
  Strings parts = {fmt::format("{} of {} passed", counts["passed"].dump(), counts["total"].dump())};
  for (const auto& [key, words] : {std::pair("failed", "failed"), {"error", "in error"}, {"pending", "not ended"}}) {
    if (counts[key] > 0) {
      parts.push_back(counts[key].dump() + " " + words);
    }
  }
  return join(parts);
}

std::string describe_eval(const Invocation& invocation, const Json& record) {
  const auto evaluation = record.get<evals::Evaluation>();
  std::vector<Strings> rows = {
      {"CASE", "KIND", "RESULT", "SCORE", evaluation.compared_with.empty() ? "" : "WAS", "RUNS"}};
  std::string complaints;
  std::string run_to_see;
  for (const evals::CaseResult& result : evaluation.cases) {
    Strings runs;
    for (const evals::TrialResult& trial : result.trials) {
      append_new(runs, trial.runs);
    }
    rows.push_back({result.id, result.kind, result.status ? name_of(*result.status) : "pending",
                    score_text(result.score), score_text(result.baseline_score), join_some(runs, 3)});
    const Strings lines = evals::complaints(result);
    complaints += lines.empty() ? "" : "\n" + result.id + "\n";
    for (const std::string& line : lines) {
      complaints += "  " + printable_line(head(line, k_longest_complaint)) + "\n";
    }
    if (run_to_see.empty() && result.status != evals::Verdict::passed && !runs.empty()) {
      run_to_see = runs.front();
    }
  }
  std::string text = fmt::format("{}{}\n{} {}: {}{}\n", table(rows), complaints, evaluation.id,
                                 name_of(evaluation.status), counts_text(record["counts"]),
                                 evaluation.score() ? "; mean score " + score_text(evaluation.score()) : "");
  for (const evals::Check& check : evaluation.checks) {
    text += check.status == evals::Verdict::passed ? "" : check.name + ": " + check.reason + "\n";
  }
  return text + evaluation.label() + "\n" +
         (run_to_see.empty() ? "" : "Next: " + command_hint(invocation.folder, "trace " + run_to_see));
}

void require_writable_reports(const Invocation& invocation) {
  for (const char* option : {"junit", "output"}) {
    if (invocation.has(option)) {
      require_writable(invocation, option);
    }
  }
}

ExitCode report(const Invocation& invocation, const Json& record) {
  if (invocation.has("junit")) {
    platform::write_file(destination(invocation, "junit"), evals::as_junit(record.get<evals::Evaluation>()));
  }
  if (invocation.has("output")) {
    platform::write_file(destination(invocation, "output"), dump_json(record, 2) + "\n");
  }
  invocation.print(record, describe_eval(invocation, record));
  return record["status"] == "passed" ? ExitCode::success : ExitCode::failed;
}

Json follow(daemon::Link& link, Json record) {
  std::set<std::string> told;
  while (record["status"] == "running") {
    const std::string path = eval_path(record["id"]) + "/wait?pending=" + record["counts"]["pending"].dump();
    const http::Response response = link.send({"GET", http::k_api_prefix + path}, {.repeatable = true});
    if (response.status != 200) {
      throw http::error_from(response);
    }
    record = parse_json(response.body);
    for (const Json& result : record["cases"]) {
      if (result["status"] != "pending" && told.insert(result["id"]).second) {
        tell(fmt::format("[{}/{}] {} {}", told.size(), record["cases"].size(), text_member(result, "id"),
                         text_member(result, "status")));
      }
    }
  }
  return record;
}

std::vector<evals::CaseFile> named_files(const Invocation& invocation) {
  std::vector<evals::CaseFile> files =
      invocation.has("PATH") ? std::vector<evals::CaseFile>() : evals::shipped_files("");
  for (const std::string& name : invocation.values("PATH")) {
    if (trim(name).empty() || name == "/") {
      throw bad_input("no_cases", "PATH must name a file or a folder of cases");
    }
    const fs::path path = invocation.file(name);
    std::ranges::move(fs::exists(path) ? evals::files_at(path) : evals::shipped_files(name), std::back_inserter(files));
  }
  return files;
}

Strings listed(const Invocation& invocation, const char* option) {
  Strings items;
  for (const std::string& value : invocation.values(option)) {
    for (const std::string& item : split(value, ',')) {
      items.emplace_back(trim(item));
    }
  }
  return items;
}

ExitCode list_cases(const Invocation& invocation, const evals::Suite& suite) {
  std::vector<Strings> rows = {{"CASE", "KIND", "CATEGORY", "PRIORITY", "NAME"}};
  for (const auto& subject : suite) {
    rows.push_back({subject->id, subject->kind, subject->category, subject->priority, subject->name});
  }
  invocation.print(evals::list_of(suite), table(rows));
  return ExitCode::success;
}

void add_baseline(const Invocation& invocation, Json& body) {
  const std::string name = invocation.value("compare");
  if (store::number_in(lower(name), 'e') > 0 && !fs::is_regular_file(invocation.file(name))) {
    body["compare"] = name;
    return;
  }
  // Only the scores count, and a whole result may be too large to send.
  const std::string text = invocation.read_file(name);
  evals::Evaluation baseline = evals::read_baseline(Json::accept(text) ? parse_json(text) : Json());
  for (evals::CaseResult& result : baseline.cases) {
    result.trials.clear();
  }
  body["baseline"] = baseline;
}

ExitCode run_eval(Invocation& invocation) {
  for (const auto& [option, values] : invocation.options) {
    // An unset variable in a CI script must not switch a part of the gate off.
    if (option != "PATH" &&
        std::ranges::any_of(values, [](const auto& value) { return trim(replace_all(value, ",", "")).empty(); })) {
      throw bad_input("invalid_argument", fmt::format("--{} needs a value", option));
    }
  }
  const std::vector<evals::CaseFile> files = named_files(invocation);
  // Loading here first means that a bad case starts no daemon.
  const evals::Suite suite = evals::load_suite(files, listed(invocation, "case"));
  if (invocation.has("list")) {
    return list_cases(invocation, suite);
  }
  Json body = {{"title", invocation.has("PATH") ? join(invocation.values("PATH"), " ") : "agentd's own suite"},
               {"only", listed(invocation, "case")},
               {"thresholds", listed(invocation, "threshold")}};
  for (const evals::CaseFile& file : files) {
    body["cases"].push_back({{"file", file.name}, {"text", file.text}});
  }
  for (const char* option : {"live", "live-search", "agent", "model", "repeats", "parallel", "timeout", "fail-under"}) {
    if (invocation.has(option)) {
      body[replace_all(option, "-", "_")] = invocation.value(option);
    }
  }
  if (invocation.has("compare")) {
    add_baseline(invocation, body);
  }
  require_writable_reports(invocation);
  const Json started = post_once(invocation.link(), "/evals", body);
  const std::string id = started["id"];
  tell(fmt::format("{} started with {}. It goes on if you press Ctrl-C; `agentd evals {} --cancel` stops it.\n{}", id,
                   count_of(suite.size(), "case"), id, text_member(started, "label")));
  return report(invocation, follow(invocation.link(), started));
}

ExitCode list_evals(Invocation& invocation) {
  const Json all = invocation.link().get_all("/evals");
  std::vector<Strings> rows = {{"EVAL", "STATUS", "MODE", "PASSED", "SCORE", "STARTED (UTC)", "TITLE"}};
  for (const Json& record : all) {
    rows.push_back({record["id"], record["status"],
                    record["mode"] == "live" ? "live: " + text_member(record, "agent") : "offline: machinery only",
                    record["counts"]["passed"].dump() + "/" + record["counts"]["total"].dump(),
                    score_text(record["score"].get<std::optional<double>>()), to_the_minute(record["created_at"]),
                    record["title"]});
  }
  invocation.print(whole_list(all),
                   all.empty() ? "There is no evaluation yet; start one with `agentd eval`." : table(rows));
  return ExitCode::success;
}

ExitCode show_evals(Invocation& invocation) {
  if (!invocation.has("EVAL")) {
    if (!invocation.options.empty()) {
      throw bad_input("invalid_argument",
                      fmt::format("--{} needs an EVAL, such as e1", invocation.options.begin()->first));
    }
    return list_evals(invocation);
  }
  const std::string path = eval_path(invocation.value("EVAL"));
  require_writable_reports(invocation);
  const Json record =
      invocation.has("cancel") ? invocation.link().call("POST", path + "/cancel") : invocation.link().get(path);
  if (invocation.has("delete")) {
    invocation.print(invocation.link().call("DELETE", path), text_member(record, "id") + " was deleted with its runs.");
  } else {
    report(invocation, record);
  }
  return ExitCode::success;
}

} // namespace

std::vector<Verb> eval_verbs() {
  const Option junit{"--junit", "Write the result to this file as JUnit XML"};
  const Option output{"-o,--output", "Write the result to this file as JSON"};
  return {
      {"eval",
       "Run cases and grade them; the exit code is the gate",
       {{"PATH", "YAML files or folders of them; or agent, research or coding; by default all of agentd's own",
         Takes::values},
        {"--list", "List the cases and run nothing", Takes::nothing},
        {"--case", "Only the cases with this id, kind, category or priority; * stands for anything", Takes::values},
        {"--live", "Ask a real model in place of each case's script; searches stay canned", Takes::nothing},
        {"--agent", "Evaluate this agent; implies --live"},
        {"--model", "For a built-in agent, ask this model; implies --live"},
        {"--live-search", "Search real sources; implies --live", Takes::nothing},
        {"--fail-under", "Also fail if the mean score is under this, such as 0.9"},
        {"--threshold", "METRIC=X: fail each case that does worse", Takes::values},
        {"--compare", "Fail each case whose score fell since this result: a JSON file, or such as e1"},
        {"--repeats", "Run each case this often; offline, the repeats must agree"},
        {"--parallel", "Run this many at a time; the default is 4"},
        {"--timeout", "For one run of a case; the default is 30m"},
        junit,
        output},
       run_eval,
       Outside::creates},
      {"evals",
       "List the evaluations, or show one",
       {{"EVAL", "The evaluation to show, such as e1"},
        {"--cancel", "Stop it", Takes::nothing},
        {"--delete", "Remove it with its runs", Takes::nothing},
        junit,
        output},
       show_evals,
       Outside::joins},
  };
}

} // namespace agentd::cli
