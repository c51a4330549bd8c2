#include "agentd/github/checks.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

namespace agentd::github {
namespace {

constexpr std::size_t k_log_window = 256 << 10;

Verdict verdict_of(const std::string& conclusion) {
  static const std::map<std::string, Verdict> known = {{"success", Verdict::passed},  {"neutral", Verdict::skipped},
                                                       {"skipped", Verdict::skipped}, {"failure", Verdict::failed},
                                                       {"error", Verdict::failed},    {"timed_out", Verdict::failed},
                                                       {"pending", Verdict::pending}, {"", Verdict::pending}};
  const auto found = known.find(conclusion);
  return found == known.end() ? Verdict::stalled : found->second;
}

/// Nothing for what has expired, is turned off or is not shown to this token.
template <typename Request>
auto if_offered(const Request& request) -> decltype(request()) {
  try {
    return request();
  } catch (const Error& error) {
    if (error.code() != "github_not_found" && error.code() != "github_refused") {
      throw;
    }
    return {};
  }
}

/// What follows a job's last error is its clean-up.
std::string log_to_last_error(const Client& client, std::int64_t job) {
  std::string recent;
  std::string to_error;
  const auto look = [&] {
    if (const std::size_t mark = recent.rfind("##[error]"); mark != std::string::npos) {
      if (std::string text = recent.substr(0, recent.find('\n', mark)); !to_error.ends_with(text)) {
        to_error = std::move(text);
      }
    }
  };
  client.download(fmt::format("actions/jobs/{}/logs", job), [&](std::string_view chunk) {
    recent += chunk;
    if (recent.size() > 2 * k_log_window) {
      look();
      recent.erase(0, recent.size() - k_log_window);
    }
  });
  look();
  std::string log = to_error.empty() ? recent : to_error;
  static const RE2 noise(R"((?m)^(\xEF\xBB\xBF)?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m|\r$)", RE2::Latin1);
  RE2::GlobalReplace(&log, noise, "");
  return log;
}

std::string failure_annotations(const Client& client, std::int64_t check_run) {
  std::string text;
  for (const Json& note : client.get(fmt::format("check-runs/{}/annotations?per_page=50", check_run))) {
    if (text_member(note, "annotation_level") == "failure") {
      text += fmt::format("{}:{}: {}\n", text_member(note, "path"), member(note, "start_line").dump(),
                          text_member(note, "message"));
    }
  }
  return text;
}

} // namespace

std::vector<Check> checks_on(const Client& client, const std::string& commit) {
  std::map<std::string, Check> by_name;
  const auto add = [&](Check check) {
    check.name = printable_line(head(check.name, 200));
    Check& known = by_name.try_emplace(check.name, check).first->second;
    if (check.verdict > known.verdict) {
      known = std::move(check);
    }
  };
  // A job that needs another has no check run yet, and a workflow that waits for approval has none at all. Workflows
  // are read first, so that one that ends meanwhile is not taken for complete.
  const Json workflows = if_offered([&] { return client.list("actions/runs?head_sha=" + commit, "workflow_runs"); });
  std::set<std::string> suites_with_jobs;
  for (const Json& run : client.list(fmt::format("commits/{}/check-runs", commit), "check_runs")) {
    suites_with_jobs.insert(member(member(run, "check_suite"), "id").dump());
    const Json& output = member(run, "output");
    add({.name = text_member(run, "name"),
         .verdict = verdict_of(text_member(run, "conclusion")),
         .summary = text_member(output, "title") + "\n" + text_member(output, "summary"),
         .id = run.at("id").get<std::int64_t>(),
         .has_log = text_member(member(run, "app"), "slug") == "github-actions",
         .has_annotations = member(output, "annotations_count") > 0});
  }
  for (const Json& workflow : workflows) {
    const std::string name = "workflow " + text_member(workflow, "name");
    const std::string conclusion = text_member(workflow, "conclusion");
    if (conclusion.empty() || conclusion == "action_required" || conclusion == "startup_failure") {
      add({name, verdict_of(conclusion)});
    } else if (conclusion == "failure" && !suites_with_jobs.contains(member(workflow, "check_suite_id").dump())) {
      add({name, Verdict::stalled}); // An invalid workflow file fails with no job to show for it.
    }
  }
  for (const Json& status : client.list(fmt::format("commits/{}/status", commit), "statuses")) {
    add({text_member(status, "context"), verdict_of(text_member(status, "state")), text_member(status, "description")});
  }
  std::vector<Check> checks;
  std::ranges::transform(by_name, std::back_inserter(checks), [](const auto& entry) { return entry.second; });
  return checks;
}

std::string account_of_failure(const Client& client, const Check& check, std::size_t bytes) {
  const std::string notes =
      check.has_annotations ? if_offered([&] { return failure_annotations(client, check.id); }) : "";
  const std::string log = check.has_log ? if_offered([&] { return log_to_last_error(client, check.id); }) : "";
  const std::string start = head(trim(check.summary + "\n" + notes), log.empty() ? bytes : bytes / 4);
  return std::string(trim(log.empty() ? start : start + "\n" + tail(trim(log), bytes - bytes / 4)));
}

} // namespace agentd::github
