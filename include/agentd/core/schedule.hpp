#pragma once

#include "agentd/core/run.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::core {

/// When a schedule fires. One of the first three is set.
struct Timing {
  std::string at; ///< A timestamp.
  std::int64_t every_ms = 0;
  std::string cron;
  std::string timezone;

  bool is_set() const { return !at.empty() || every_ms > 0 || !cron.empty(); }
  bool operator==(const Timing&) const = default;
};

/// Starts a run from a request or a run file at set times.
struct Schedule {
  std::string name;
  bool enabled = true;
  Timing timing;

  std::string request;
  std::string run_file; ///< A copy, so that a later edit of the file changes nothing that runs unattended.
  std::string title;
  std::string agent;
  std::string studio;
  std::string workspace;
  std::string base;
  bool approves_plans = false;
  Overlap overlap = Overlap::skip;

  std::string checkout;
  bool by_agent = false; ///< A main agent made it, and the owner has not changed it since.
  std::string created_at;
  std::string next_at;     ///< "" while it is paused, and once its one time has come.
  std::string reckoned_at; ///< What the clock said when `next_at` was worked out.

  bool operator==(const Schedule&) const = default;
};

enum class FiringStatus { queued, running, waiting, completed, failed, cancelled, skipped, not_started, deleted };
constexpr auto enum_names(FiringStatus /*unused*/) {
  return std::array{"queued",    "running", "waiting",     "completed", "failed",
                    "cancelled", "skipped", "not_started", "deleted"};
}

/// One time that a schedule came due, and what came of it.
struct Firing {
  std::int64_t id = 0;
  std::string schedule;
  std::string due_at;
  std::string fired_at;
  bool manual = false;
  std::int64_t missed = 0; ///< The later times that had passed too, for which it stands.
  std::string run;
  FiringStatus status = FiringStatus::not_started;
  std::string reason;
  bool changed = false;

  /// Makes it say how its run stands.
  void follow(const Run& fired);
};

void to_json(Json&, const Timing&);
void from_json(const Json&, Timing&);
void to_json(Json&, const Schedule&);
void from_json(const Json&, Schedule&);
void to_json(Json&, const Firing&);
void from_json(const Json&, Firing&);

} // namespace agentd::core
