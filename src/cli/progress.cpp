#include "agentd/cli/progress.hpp"

#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/jobs.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/system.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Millis k_redraw_interval{100};

/// A line for an event that is worth keeping on screen, or "".
std::string describe_event(const Json& event) {
  const std::string type = event["type"];
  const std::string task = text_member(event, "task");
  const Json& data = event["data"];
  if (type == "attempt.ended") {
    const std::size_t files = data["files_changed"];
    const std::string outcome = data["status"] != "completed" ? ": " + text_member(data, "reason")
                                : files > 0                   ? ", " + count_of(files, "file") + " merged"
                                                              : "";
    return fmt::format("{}: attempt {} {}{}", task, data["number"].dump(), text_member(data, "status"), outcome);
  }
  if (type == "finding.recorded") {
    return fmt::format("{}: {}", task.empty() ? "finding" : task, data.get<core::Finding>().headline());
  }
  if (type.starts_with("approval.")) {
    return fmt::format("{}/{}{}", text_member(event, "run"), text_member(data, "id"),
                       type == "approval.requested"
                           ? ": " + text_member(data, "summary")
                           : fmt::format(" {}{}", text_member(data, "status"),
                                         data["decided_by"] == "" ? "" : " by " + text_member(data, "decided_by")));
  }
  if (type == "decision.made" || type == "decision.refused") {
    return fmt::format("{}: {}", task, head(text_member(data, "summary"), 300));
  }
  if (type == "run.updated" && text_member(data, "reason").starts_with("queued behind")) {
    return data["reason"];
  }
  if (type == "search.made") {
    return fmt::format("{}: {} on {}: {}", task, data["query"].dump(), text_member(data, "source"),
                       data["code"] == "" ? count_of(data["hits"], "result") : text_member(data, "reason"));
  }
  if (type == "agent.paused") {
    return fmt::format("{} has hit a usage limit and is paused until {}", text_member(data, "agent"),
                       text_member(data, "until"));
  }
  if (type == "checks.tried_on_base") {
    return "on the base commit: " + data.get<core::Check>().describe();
  }
  if (type == "checks.ended") {
    const auto verification = data.get<core::Verification>();
    const core::Check* failure = core::first_failure(verification.checks);
    return "checks: " + (failure != nullptr ? failure->describe() : name_of(verification.status));
  }
  return "";
}

class Display {
public:
  virtual ~Display() = default;
  virtual void show(const Json& event) = 0;
  virtual void say(const std::string& line) = 0;
};

class Lines : public Display {
public:
  void show(const Json& event) override {
    const std::string task = text_member(event, "task");
    const Json& data = event["data"];
    std::string line = describe_event(event);
    if (event["type"] == "attempt.started") {
      line = fmt::format("{}: attempt {} started", task, data["number"].dump());
    } else if (event["type"] == "checks.started") {
      line = "checks: running " + join(data["commands"]);
    } else if (event["type"] == "task.updated" && data["phase"] == "dependency") {
      line = fmt::format("{}: blocked: {}", task, text_member(data, "reason"));
    }
    if (!line.empty()) {
      tell(printable_line(line));
    }
  }

  void say(const std::string& line) override { tell(line); }
};

/// A table that is redrawn in place, below the lines that stay.
class LiveTable : public Display {
public:
  explicit LiveTable(const Json& tasks) {
    for (const Json& task : tasks) {
      update(task["id"], task);
    }
    m_ticker = std::jthread([this](const std::stop_token& stop) {
      do {
        const std::lock_guard lock(m_mutex);
        redraw(rows());
      } while (platform::pause_for(k_redraw_interval, stop));
    });
  }

  LiveTable(const LiveTable&) = delete;
  LiveTable& operator=(const LiveTable&) = delete;

  ~LiveTable() override {
    m_ticker = {};
    redraw({});
  }

  void show(const Json& event) override {
    const std::lock_guard lock(m_mutex);
    const std::string type = event["type"];
    if (type.starts_with("task.")) {
      update(event["task"], event["data"]);
    } else if (type == "checks.started" || type == "checks.ended") {
      const bool running = type == "checks.started";
      update("(checks)", {{"status", running ? Json("running") : event["data"]["status"]},
                          {"phase", ""},
                          {"attempts", 0},
                          {"reason", running ? join(event["data"]["commands"]) : ""}});
    }
    if (const std::string line = describe_event(event); !line.empty()) {
      m_staying += printable_line(line) + "\n";
    }
  }

  void say(const std::string& line) override {
    const std::lock_guard lock(m_mutex);
    m_staying += line + "\n";
  }

private:
  struct Row {
    std::string id;
    Json task;
    Clock::time_point started;
  };

  void update(const std::string& id, const Json& fields) {
    const auto [index, added] = m_index.emplace(id, m_rows.size());
    Row& row = added ? m_rows.emplace_back(Row{id, Json::object()}) : m_rows[index->second];
    if (member(row.task, "status") != "running" || row.task["attempts"] != fields["attempts"]) {
      row.started = Clock::now();
    }
    row.task.update(fields);
  }

  static Strings cells(const Row& row) {
    static const std::map<std::string, const char*> marks = {
        {"running", ">"}, {"completed", "+"}, {"passed", "+"}, {"pending", " "}};
    const Json& task = row.task;
    const auto mark = marks.find(task["status"]);
    const auto elapsed = std::chrono::floor<std::chrono::seconds>(Clock::now() - row.started);
    const std::string title = text_member(task, "title");
    return {mark == marks.end() ? "x" : mark->second,
            row.id,
            text_member(task, "role"),
            fmt::format("{:9}", task_state(task)),
            fmt::format("{:>6}", task["status"] == "running" && elapsed.count() > 0 ? format_duration(elapsed) : ""),
            task["attempts"] > 1 ? "attempt " + task["attempts"].dump() : "",
            task["reason"] != "" ? text_member(task, "reason")
            : title == row.id    ? ""
                                 : title};
  }

  /// All tasks if they fit, else those that are running.
  std::vector<Strings> rows() const {
    const std::size_t room = std::max<std::size_t>(platform::terminal_size(fileno(stderr)).rows, 4) - 3;
    std::vector<Strings> shown;
    std::size_t completed = 0;
    for (const Row& row : m_rows) {
      completed += row.task["status"] == "completed" ? 1 : 0;
      if (shown.size() < room && (m_rows.size() <= room || row.task["status"] == "running")) {
        shown.push_back(cells(row));
      }
    }
    if (shown.size() < m_rows.size()) {
      shown.push_back({"", "", "", "", "", "", fmt::format("{} of {} completed", completed, m_rows.size())});
    }
    return shown;
  }

  void redraw(const std::vector<Strings>& rows) {
    const std::size_t columns = std::max<std::size_t>(platform::terminal_size(fileno(stderr)).columns, 2);
    std::string drawn;
    for (const std::string& line : split(table(rows), '\n')) {
      drawn += fit_width(line, columns - 1) + "\n";
    }
    if (drawn != m_drawn || !m_staying.empty()) {
      const auto height = std::ranges::count(m_drawn, '\n');
      write_raw(stderr,
                (height > 0 ? fmt::format("\x1b[{}F\x1b[J", height) : "") + std::exchange(m_staying, "") + drawn);
      m_drawn = drawn;
    }
  }

  std::mutex m_mutex;
  std::vector<Row> m_rows;
  std::map<std::string, std::size_t> m_index;
  std::string m_staying;
  std::string m_drawn;
  std::jthread m_ticker;
};

} // namespace

std::string describe_hold_up(const Json& status) {
  const std::string problem = text_member(status, "problem");
  return problem.empty() ? "" : "note: work is held up, and goes on by itself afterwards: " + printable_line(problem);
}

void follow_run(daemon::Link& link, const std::string& run_id, std::optional<std::int64_t> after) {
  const Json status = link.get("/status");
  const std::int64_t now = status["last_seq"];
  if (!after && link.get(run_path(run_id))["status"] != "running") {
    return;
  }
  std::unique_ptr<Display> display = std::make_unique<Lines>();
  if (is_terminal(stderr) && platform::Environment::current().get("TERM") != "dumb") {
    display = std::make_unique<LiveTable>(link.get_all(run_path(run_id) + "/tasks"));
  }
  std::string hold_up;
  const auto watch_health = [&](const Json& latest) {
    if (const std::string line = describe_hold_up(latest); std::exchange(hold_up, line) != line && !line.empty()) {
      display->say(line);
    }
  };
  watch_health(status);
  try {
    link.stream(fmt::format("/events?run={}&after={}", http::escape(run_id), after.value_or(now)),
                [&](std::string_view line) {
                  if (line.starts_with(": heartbeat")) {
                    watch_health(link.get("/status")); // A store that fails cannot say so in an event.
                  }
                  const auto data = http::event_data(line);
                  if (!data) {
                    return true;
                  }
                  const Json event = Json::parse(*data);
                  display->show(event);
                  return event["type"] != "run.deleted" &&
                         (event["type"] != "run.updated" || event["data"]["status"] == "running");
                });
  } catch (const Error& error) {
    if (error.code() != "connection_lost") {
      throw;
    }
    throw Error(error.kind(), error.code(),
                fmt::format("the daemon stopped. Nothing is lost: `agentd wait {}` resumes the run", run_id));
  }
}

} // namespace agentd::cli
