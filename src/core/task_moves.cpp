#include "agentd/core/task_moves.hpp"

#include "agentd/util/error.hpp"

namespace agentd::core {

void set_status(TaskGraph& tasks, Position position, TaskStatus status, const std::string& reason, Phase phase) {
  tasks.update(position, [&](Task& task) {
    task.status = status;
    task.phase = phase;
    task.reason = reason;
  });
}

void block_descendants(TaskGraph& tasks, Position stuck) {
  const std::string reason =
      tasks[stuck].phase == Phase::dependency
          ? tasks[stuck].reason
          : fmt::format("depends on {}, which {}", tasks[stuck].id,
                        tasks[stuck].status == TaskStatus::failed ? "failed" : "is " + name_of(tasks[stuck].status));
  for (std::vector<Position> frontier = {stuck}; !frontier.empty();) {
    const Position next = frontier.back();
    frontier.pop_back();
    for (const Position dependent : tasks.dependents(next)) {
      if (tasks[dependent].status == TaskStatus::pending) {
        set_status(tasks, dependent, TaskStatus::blocked, reason, Phase::dependency);
        frontier.push_back(dependent);
      }
    }
  }
}

void block_if_dependency_stuck(TaskGraph& tasks, Position position) {
  for (const std::string& id : tasks[position].dependencies) {
    const Position dependency = tasks.position_of(id);
    if (tasks[position].status == TaskStatus::pending && tasks[dependency].is_stuck()) {
      block_descendants(tasks, dependency);
    }
  }
}

void restart(TaskGraph& tasks, const std::vector<Position>& positions, const std::string& reason) {
  for (const Position position : positions) {
    tasks.update(position, [](Task& task) {
      task.failures = task.returns = 0;
      // An edit that has not had its turn is still to be applied.
      if (task.by_owner && task.edit_was_tried()) {
        task.launched = task.is_command || !task.agent.empty();
        task.by_owner = false;
      }
    });
    set_status(tasks, position, TaskStatus::pending, reason);
  }
  for (const Position position : positions) {
    block_if_dependency_stuck(tasks, position);
  }
}

std::vector<Position> select(const TaskGraph& tasks, const std::function<bool(const Task&)>& wanted) {
  std::vector<Position> positions;
  for (Position position = 0; position < tasks.size(); ++position) {
    if (wanted(tasks[position])) {
      positions.push_back(position);
    }
  }
  return positions;
}

void restart_with_blocked(TaskGraph& tasks, Position position, const std::string& reason) {
  std::vector<Position> blocked = tasks.descendants(position);
  std::erase_if(blocked, [&](Position descendant) { return tasks[descendant].phase != Phase::dependency; });
  restart(tasks, {position}, reason);
  restart(tasks, blocked, "");
}

Strings unmet_dependencies(const TaskGraph& tasks, Position position) {
  Strings unmet;
  for (const std::string& id : tasks[position].dependencies) {
    if (const Task& dependency = tasks[tasks.position_of(id)]; dependency.status != TaskStatus::completed) {
      unmet.push_back(fmt::format("{} ({})", id, name_of(dependency.status)));
    }
  }
  return unmet;
}

void require_open(const Run& run) {
  if (run.cancelling || run.status == RunStatus::completed) {
    throw conflict("run_ended", fmt::format("{} {}; open a new run for further work", run.id,
                                            run.cancelling ? "was cancelled" : "has completed"));
  }
}

} // namespace agentd::core
