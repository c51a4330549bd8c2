#pragma once

#include "agentd/core/task.hpp"

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

namespace agentd::core {

/// A task's place in its run, in the order of creation.
using Position = std::uint32_t;

/// How many tasks of some kind there are in each state.
struct Tally {
  std::array<int, enum_names(TaskStatus{}).size()> by_status{};
  int launched = 0;
  int commands = 0;
  int violated = 0;
  int violated_and_stuck = 0;
  std::map<std::string, int> verdicts_by_tree;

  int with(TaskStatus status) const { return by_status.at(static_cast<std::size_t>(status)); }
  int total() const;
  int stuck() const { return with(TaskStatus::blocked) + with(TaskStatus::failed) + with(TaskStatus::cancelled); }
  int unfinished() const { return with(TaskStatus::pending) + with(TaskStatus::running); }

  /// Completed verdicts that are for another tree.
  int lapsed(const std::string& tree) const;
};

/// The tasks of a run and their edges. Counts and the ready set are kept up as tasks change, so that a change costs
/// the same in a graph of any size.
class TaskGraph {
public:
  /// Adds tasks, which may depend on each other and on earlier ones. The caller has checked ids and cycles.
  void add(std::vector<Task> tasks);

  /// The same, until `next` gives none. A large run is thus never in memory twice.
  void add_each(const std::function<std::optional<Task>()>& next);

  /// Puts another task with the same id in a task's place. The caller has checked for cycles.
  void replace(Position position, Task task);

  /// Changes a task's state, but not its dependencies.
  void update(Position position, const std::function<void(Task&)>& change);

  Position size() const { return static_cast<Position>(m_nodes.size()); }
  const Task& operator[](Position position) const { return m_nodes[position].task; }
  std::optional<Position> find(const std::string& id) const;

  /// Throws `unknown_task`.
  Position position_of(const std::string& id) const;

  /// Some ids, for suggesting the nearest.
  Strings sample_ids() const;

  const std::vector<Position>& dependents(Position position) const { return m_nodes[position].dependents; }
  std::vector<Position> descendants(Position position) const;

  /// Pending, with every dependency complete.
  bool is_ready(Position position) const;
  bool has_launchable() const { return !m_launchable.empty(); }

  /// The agents that ready tasks need; "" stands for commands, and `k_owner` for edits.
  Strings wanted_agents() const;

  /// The first ready task that needs one of `agents`, the longest chain of dependents first. One that `waits_for` a
  /// running task is passed over, and not looked at again until that has stopped running.
  std::optional<Position> next_launchable(const Strings& agents,
                                          const std::function<std::optional<Position>(const Task&)>& waits_for);

  /// Ready tasks that are left to outside agents.
  const std::set<Position>& claimable() const { return m_claimable; }

  const std::set<Position>& running() const { return m_running; }
  const Tally& tally() const { return m_tally; }
  const Tally& launched_tally() const { return m_launched_tally; }
  const Tally& tally(Role role) const { return m_role_tallies.at(static_cast<std::size_t>(role)); }

  /// The tasks whose state or readiness changed since the last call.
  std::set<Position> take_changes() { return std::exchange(m_changes, {}); }
  bool has_changes() const { return !m_changes.empty(); }

private:
  struct Node {
    Task task;
    std::vector<Position> dependents;
    int unmet = 0; ///< Dependencies that are not complete.
    int chain = 0; ///< The length of the longest chain of dependents.
  };

  using Queue = std::set<std::pair<int, Position>>; ///< By negated chain, then position.

  void dequeue(Position position);
  void link(Position position);
  void index(Position position, int sign);
  void measure_chains();

  std::deque<Node> m_nodes;
  std::unordered_map<std::string, Position> m_positions;
  std::map<std::string, Queue> m_launchable; ///< By agent. None is empty.
  std::map<Position, std::vector<Position>> m_held_up_by;
  std::set<Position> m_claimable;
  std::set<Position> m_running;
  Tally m_launched_tally;
  Tally m_tally;
  std::array<Tally, enum_names(Role{}).size()> m_role_tallies;
  std::set<Position> m_changes;
  bool m_chains_stale = false;
};

} // namespace agentd::core
