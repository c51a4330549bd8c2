#include "agentd/cli/output_file.hpp"
#include "agentd/cli/progress.hpp"
#include "agentd/cli/questions.hpp"
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/json.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <tuple>

namespace agentd::cli {
namespace {

using core::Finding;

constexpr std::size_t k_most_shown_of_a_text = 2000;

/// It is asked before any work is paid for, too.
bool wants_sarif(const Invocation& invocation) {
  const std::string format = lower(trim(invocation.value("format")));
  if (invocation.has("format") && format != "text" && format != "sarif") {
    throw bad_input("invalid_argument", fmt::format(R"(--format is text or sarif, not "{}")", head(format, 80)));
  }
  if (!invocation.has("output")) {
    return format == "sarif";
  }
  require_file_name(invocation);
  if (format == "text") {
    throw bad_input("invalid_argument", "-o writes SARIF, so it cannot be used with --format text");
  }
  return true;
}

/// Prints `value` or `text`, unless SARIF is to have standard output to itself.
void print_findings(Invocation& invocation, const std::string& run_id, const Json& value, const std::string& text) {
  if (!wants_sarif(invocation)) {
    invocation.print(value, text);
    return;
  }
  const Json log = invocation.link().get(run_path(run_id) + "/sarif");
  if (goes_to_file(invocation)) {
    invocation.print(value, text);
    platform::write_file(destination(invocation, "output"), dump_json(log, 2) + "\n");
    tell(fmt::format("The open findings of {} are in {}.", run_id, invocation.value("output")));
  } else {
    tell(trim(text));
    invocation.print(log, dump_json(log, 2));
  }
}

ExitCode list_findings(Invocation& invocation) {
  wants_sarif(invocation);
  const std::string id = run_to_show(invocation, invocation.value("RUN"));
  const Json findings = invocation.link().get_all(run_path(id) + "/findings");
  std::vector<Strings> rows = {{"ID", "SEVERITY", "STATUS", "BY", "PLACE", "TITLE"}};
  for (const Finding finding : findings) {
    rows.push_back({finding.id, name_of(finding.severity), name_of(finding.status), finding.task_id, finding.place(),
                    head(finding.title, 200)});
  }
  print_findings(invocation, id, {{"items", findings}, {"next_cursor", nullptr}},
                 findings.empty() ? "There are no findings." : table(rows));
  return ExitCode::success;
}

/// The mildest severity that fails the review, if any does.
std::optional<core::Severity> threshold_of(const Invocation& invocation) {
  const std::string name = invocation.has("fail-on") ? invocation.value("fail-on") : "P1";
  const auto severity = from_name<core::Severity>(name);
  if (!severity && lower(trim(name)) != "none") {
    throw bad_input("invalid_argument",
                    fmt::format(R"(--fail-on is P0, P1, P2, P3 or none, not "{}")", head(name, 80)));
  }
  return severity;
}

Json review_request(const Invocation& invocation) {
  if (invocation.has("CHANGE") && trim(invocation.value("CHANGE")).empty()) { // As from an unset variable.
    throw bad_input("invalid_argument", "CHANGE is empty; leave it out to review the checked-out branch");
  }
  Json request = {{"change", invocation.value("CHANGE")},
                  {"base", invocation.value("base")},
                  {"agents", split(join(invocation.values("agent"), ","), ',')},
                  {"focus", invocation.values("focus")},
                  {"run_checks", invocation.has("run-checks")}};
  add_budget(invocation, request);
  return request;
}

/// Indented, no line of it can pass for a finding or a verdict.
std::string detail(std::string_view label, const std::string& text) {
  return trim(text).empty()
             ? ""
             : fmt::format("    {}{}\n", label, replace_all(head(trim(text), k_most_shown_of_a_text), "\n", "\n    "));
}

/// By file and line, in the form that editors and terminals link.
std::string describe_findings(std::vector<Finding> findings) {
  const auto point = [](const Finding& one) { return std::tie(one.file, one.line, one.severity, one.title); };
  std::ranges::stable_sort(findings, {}, point);
  std::string text;
  for (auto first = findings.begin(); first != findings.end();) {
    Strings sources;
    auto same = first;
    for (; same != findings.end() && point(*same) == point(*first); ++same) {
      sources.push_back(same->id + (same->task_id.empty() ? "" : " by " + same->task_id));
    }
    text += printable_line(fmt::format("{}: {} {} ({})", first->file.empty() ? "(no file)" : first->place(),
                                       name_of(first->severity), head(first->title, k_most_shown_of_a_text),
                                       join(sources))) +
            "\n" + detail("", first->evidence) + detail("Recommendation: ", first->recommendation) + "\n";
    first = same;
  }
  return text;
}

/// With what each concluded, as that may hold more than its findings.
std::string describe_reviewers(daemon::Link& link, const Json& run) {
  std::vector<Strings> rows = {{"REVIEWER", "AGENT", "STATUS", ""}};
  for (const Json& task : run["tasks"]) {
    std::string note = task["reason"];
    if (task["status"] == "completed" && task["attempts"] > 0) {
      note = text_member(member(link.get(task_path(run["id"], task["id"]))["history"].back(), "result"), "summary");
    }
    rows.push_back({task["id"], task["agent"], task_state(task), head(replace_all(note, "\n", " "), 300)});
  }
  return table(rows, "  ");
}

struct Verdict {
  ExitCode code;
  std::string text;
};

Verdict judge(const Invocation& invocation, const Json& run, const std::vector<Finding>& open) {
  const std::string id = run["id"];
  const auto hint = [&](const std::string& verb) { return command_hint(invocation.folder, verb + " " + id); };
  const std::string found = open.empty() ? "no findings" : count_of(open.size(), "finding");
  if (is_unfinished(run) || run["status"] == "cancelled" || run["counts"]["completed"] != run["counts"]["total"]) {
    return {is_unfinished(run) ? ExitCode::waiting : ExitCode::failed,
            fmt::format("{} is incomplete, with {} so far: {}\nNext: {}", id, found,
                        printable_line(text_member(run, "reason")), hint("status"))};
  }
  const auto threshold = threshold_of(invocation);
  const auto failing =
      std::ranges::count_if(open, [&](const Finding& finding) { return threshold && finding.severity <= *threshold; });
  std::string text = fmt::format("{} has {}", id, found);
  if (threshold && !open.empty()) {
    text +=
        fmt::format(", {} of them {} or worse", failing == 0 ? "none" : std::to_string(failing), name_of(*threshold));
  }
  const Json& checks = run["gates"]["verify_complete"];
  text += checks["basis"] == "none" ? ". No checks were run." : "; " + printable_line(text_member(checks, "reason"));
  return {failing == 0 && checks["status"] == "passed" ? ExitCode::success : ExitCode::failed, text};
}

ExitCode review(Invocation& invocation) {
  threshold_of(invocation);
  if ((wants_sarif(invocation) || invocation.has("fail-on")) && invocation.has("detach")) {
    throw bad_input("invalid_argument", "--detach returns before there are findings, so it takes no --fail-on; give "
                                        "--format and -o to `agentd findings` afterwards");
  }
  const Json request = review_request(invocation);
  if (goes_to_file(invocation)) {
    require_writable(invocation, "output");
  }
  daemon::Link& link = invocation.link();
  Json run = link.call("POST", "/reviews?checkout=" + http::escape(invocation.repository().checkout.string()),
                       dump_json(request), daemon::WithEnvironment::yes);
  if (invocation.has("detach")) {
    return follow_new_run(invocation, run);
  }
  const std::string id = run["id"];
  tell_notes(run["warnings"]);
  tell(fmt::format("{0} started: {1} ({2:.10}..{3:.10}). It goes on if you press Ctrl-C; `agentd cancel {0}` stops it.",
                   id, text_member(run, "title"), text_member(run, "base"), text_member(run, "tip")));
  follow_run(link, id, 0);
  while (!invocation.json && ask_at_terminal(link, id)) {
    follow_run(link, id, std::nullopt);
  }

  run = fetch_run(link, id);
  run["findings"] = link.get_all(run_path(id) + "/findings");
  auto open = run["findings"].get<std::vector<Finding>>();
  std::erase_if(open, [](const Finding& finding) { return finding.status != core::FindingStatus::open; });
  const Verdict verdict = judge(invocation, run, open);
  print_findings(invocation, id, run, describe_findings(open) + describe_reviewers(link, run) + "\n" + verdict.text);
  return verdict.code;
}

} // namespace

std::vector<Verb> change_review_verbs() {
  const Option format = {"--format", "text, or sarif for the open findings as SARIF 2.1.0"};
  const Option output = {"-o,--output", "Write the SARIF to this FILE"};
  return {
      {"review",
       "Have several read-only Reviewers judge a branch, a range or a pull request",
       {{"CHANGE", "A..B, a branch, a commit, or a pull request's number or URL; by default this branch with its "
                   "uncommitted work"},
        {"--base", "Compare a branch with this ref; by default the main branch"},
        {"--agent", "The agent that reviews; may be repeated", Takes::values},
        {"--focus", "One Reviewer's concern; may be repeated. By default correctness, security and tests",
         Takes::values},
        {"--run-checks", "Also run the project's setup and verify commands, and so the change's code", Takes::nothing},
        {"--fail-on", "Exit with 1 for a finding this severe or worse: P0 to P3, or none; by default P1"},
        format,
        output,
        {"--cost", "A budget in USD"},
        {"--tokens", "A budget in tokens"},
        {"--time", "A budget in time"},
        {"--detach", "Start it and return at once", Takes::nothing}},
       review},
      {"findings", "List a run's review findings", {run_option(), format, output}, list_findings, Outside::joins},
  };
}

} // namespace agentd::cli
