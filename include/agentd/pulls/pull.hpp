#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/github/checks.hpp"

#include <map>

// What is stored of a run's pull requests.
namespace agentd::pulls {

/// A run's pull requests together are in the last of these states that any of them is in.
enum class State { merged, green, open, waiting, closed, failed, checking, reworking };
constexpr auto enum_names(State /*unused*/) {
  return std::array{"merged", "green", "open", "waiting", "closed", "failed", "checking", "reworking"};
}

/// Where a branch is pushed, and where its pull request goes.
struct Destination {
  std::string remote;
  std::string head_owner; ///< Of the remote's repository, which may be a fork.
  std::string branch;
  std::string repo; ///< "HOST/OWNER/NAME"
  std::string base;

  bool operator==(const Destination&) const = default;
};

struct Pull {
  std::string task; ///< The Worker whose files it has; "" if it has the whole run.
  Destination to;
  std::string commit;  ///< The last that was pushed.
  std::string pushing; ///< One whose push was begun, and may have got through.
  std::string tree;    ///< The run's, when `commit` was pushed.
  std::string pushed_at;
  std::int64_t number = 0;
  std::string url;
  std::string body_digest; ///< Of the description that agentd last wrote.

  State state = State::open;
  std::string reason;
  int rounds = 0;
  std::map<std::string, github::Verdict> checks; ///< On `commit`, by name.
  std::map<std::string, std::string> findings;   ///< Their ids, by their sources.
  Strings ignored;                               ///< The keys of comments by people who cannot write.

  bool is_over() const { return state == State::merged || state == State::closed; }
  bool operator==(const Pull&) const = default;
};

std::vector<Pull> pulls_of(store::Reader& reader, const std::string& run_id);

/// With an `event`, that is emitted too.
void save(store::Transaction& transaction, const std::string& run_id, const Pull& pull, const std::string& event = "");

Json view_of(const Pull& pull);

/// Whether the run's tree may be pushed: it is at rest, and final_delivery passes or is held only by findings from its
/// pull requests, which nothing but a push can put to the test.
bool is_deliverable(store::Reader& reader, const std::string& run_id);

} // namespace agentd::pulls
