#include "agentd/cli/progress.hpp"
#include "agentd/cli/questions.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <charconv>
#include <thread>

namespace agentd::cli {
namespace {

using Clock = std::chrono::steady_clock;
using daemon::WithEnvironment;

constexpr int k_most_outages = 5;

std::string path_of(const std::string& run_id) {
  return run_path(run_id) + "/pull-requests";
}

std::string describe_pull(const Json& pull) {
  const std::size_t ignored = pull["ignored_comments"];
  return printable_line(fmt::format(
      "#{}{} {}: {}{}", pull["number"].dump(), pull["task"] == "" ? "" : " (" + text_member(pull, "task") + ")",
      text_member(pull, "state"), text_member(pull, "reason"),
      ignored == 0 ? "" : fmt::format(" ({} without write access ignored)", count_of(ignored, "comment"))));
}

Millis duration_option(const Invocation& invocation, const std::string& key, Millis usual) {
  const std::optional<Millis> given = invocation.has(key) ? parse_duration(invocation.value(key)) : usual;
  if (!given || given->count() <= 0) {
    throw bad_input("invalid_argument", fmt::format("--{} must be a duration such as 30s or 10m", key));
  }
  return *given;
}

/// Rework goes on in the daemon, but is pushed only by a step that this command asks for.
class Watch {
public:
  explicit Watch(Invocation& invocation)
      : m_invocation(invocation), m_until_closed(invocation.has("until-closed")),
        m_interval(duration_option(invocation, "interval", std::chrono::seconds(20))),
        m_deadline(Clock::now() +
                   duration_option(invocation, "timeout", std::chrono::hours(m_until_closed ? 7 * 24 : 2))) {
    if (const std::string text = invocation.value("max-rounds"); invocation.has("max-rounds")) {
      unsigned rounds = 0;
      const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), rounds);
      if (problem != std::errc() || end != text.data() + text.size() || rounds > 100) {
        throw bad_input("invalid_argument", "--max-rounds must be a number from 0 to 100");
      }
      m_request["max_rounds"] = rounds;
    }
  }

  /// Returns the pull requests as they were last seen.
  Json follow(const std::string& run_id) {
    daemon::Link& link = m_invocation.link();
    for (;;) {
      const std::int64_t before = link.get("/status")["last_seq"];
      Json pulls = step(run_id);
      const std::string state = text_member(pulls, "state");
      if (state == "waiting" && !m_invocation.json && ask_at_terminal(link, run_id)) {
        continue;
      }
      const bool goes_on =
          contains({"checking", "reworking"}, state) || (m_until_closed && contains({"green", "waiting"}, state));
      if (!goes_on) {
        return pulls;
      }
      if (Clock::now() >= m_deadline) {
        tell(fmt::format("The time is up. Nothing is lost: `agentd pr {} --watch` goes on.", run_id));
        return pulls;
      }
      show(pulls);
      if (state == "reworking") {
        follow_run(link, run_id,
                   link.get(run_path(run_id))["status"] == "running" ? std::optional(before) : std::nullopt);
      } else {
        std::this_thread::sleep_until(std::min(Clock::now() + m_interval, m_deadline));
      }
    }
  }

private:
  Json step(const std::string& run_id) {
    for (int outages = 1;; ++outages) {
      try {
        return m_invocation.link().call("POST", path_of(run_id) + "/sync", dump_json(m_request), WithEnvironment::yes);
      } catch (const Error& error) {
        if (!contains({"github_failed", "remote_failed"}, error.code()) || outages == k_most_outages) {
          throw;
        }
        tell(fmt::format("{}; trying again", error.what()));
        std::this_thread::sleep_for(m_interval * outages);
      }
    }
  }

  void show(const Json& pulls) {
    for (const Json& pull : pulls["items"]) {
      if (const std::string line = describe_pull(pull);
          std::exchange(m_shown[text_member(pull, "task")], line) != line) {
        tell(line);
      }
    }
  }

  Invocation& m_invocation;
  const bool m_until_closed;
  const Millis m_interval;
  const Clock::time_point m_deadline;
  Json m_request = Json::object();
  std::map<std::string, std::string> m_shown;
};

Json publish(Invocation& invocation, const std::string& run_id) {
  Json body;
  for (const char* key : {"title", "base", "branch", "remote", "repo"}) {
    body[key] = invocation.value(key);
  }
  for (const char* key : {"per-worker", "draft", "unverified", "include-base"}) {
    body[replace_all(key, "-", "_")] = invocation.has(key);
  }
  try {
    return invocation.link().call("POST", path_of(run_id), dump_json(body), WithEnvironment::yes);
  } catch (const Error& error) {
    // A watch may be taken up in the middle of rework.
    Json earlier =
        invocation.has("watch") && error.code() == "gates_not_passed" ? invocation.link().get(path_of(run_id)) : Json();
    if (member(earlier, "items").empty()) {
      throw;
    }
    return earlier;
  }
}

ExitCode pull_request(Invocation& invocation) {
  for (const char* key : {"max-rounds", "interval", "timeout", "until-closed"}) {
    if (invocation.has(key) && !invocation.has("watch")) {
      throw bad_input("invalid_argument", fmt::format("--{} is for --watch", key));
    }
  }
  Watch watch(invocation);
  const std::string id = run_to_act_on(invocation, invocation.value("RUN"), [&](const Json& run) {
    return has_change_to_land(run) && invocation.link().get(path_of(run["id"]))["items"].empty();
  });
  Json pulls = publish(invocation, id);
  if (invocation.has("watch")) {
    for (const Json& pull : pulls["items"]) {
      tell("Watching " + text_member(pull, "url"));
    }
    pulls = watch.follow(id);
  }
  Strings lines;
  for (const Json& pull : pulls["items"]) {
    lines.insert(lines.end(), {describe_pull(pull), text_member(pull, "url")});
  }
  invocation.print(pulls, join(lines, "\n"));
  const std::string state = text_member(pulls, "state");
  if (!invocation.has("watch")) {
    return state == "closed" ? ExitCode::failed : ExitCode::success;
  }
  return contains({"green", "merged"}, state)    ? ExitCode::success
         : contains({"failed", "closed"}, state) ? ExitCode::failed
                                                 : ExitCode::waiting;
}

} // namespace

std::vector<Verb> pull_request_verbs() {
  return {{"pr",
           "Push a completed run and open a pull request with its report",
           {run_option(),
            {"--watch", "Rework failed checks and review comments, and push again, until it is green", Takes::nothing},
            {"--per-worker", "One branch and pull request for each Worker", Takes::nothing},
            {"--draft", "Open it as a draft", Takes::nothing},
            {"--title", "By default the run's"},
            {"--base", "The branch to merge into; by default the one that the run started from"},
            {"--branch", "The branch's name on the remote; by default agentd/RUN"},
            {"--remote", "The git remote to push to; by default remote.pushDefault, else origin"},
            {"--repo", "[HOST/]OWNER/NAME to open it in; by default gh's, else that of upstream, github or origin"},
            {"--unverified", "Push although nothing verified the result", Takes::nothing},
            {"--include-base", "Also publish unpushed commits that the run started from", Takes::nothing},
            {"--max-rounds", "Rounds of rework for a pull request, in all; by default the run's max_rounds"},
            {"--interval", "Between looks at GitHub; by default 20s"},
            {"--timeout", "Stop watching after this long; by default 2h"},
            {"--until-closed", "Go on watching for comments until it is merged or closed", Takes::nothing}},
           pull_request}};
}

} // namespace agentd::cli
