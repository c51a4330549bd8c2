#include "agentd/core/task_graph.hpp"

#include "agentd/util/error.hpp"

#include <numeric>

namespace agentd::core {
namespace {

void count(Tally& tally, const Task& task, int sign) {
  tally.by_status.at(static_cast<std::size_t>(task.status)) += sign;
  tally.launched += task.launched ? sign : 0;
  tally.commands += task.is_command && !task.by_owner ? sign : 0;
  tally.violated += task.violated ? sign : 0;
  tally.violated_and_stuck += task.violated && task.is_stuck() ? sign : 0;
  if (task.judges_tree() && task.status == TaskStatus::completed && (tally.verdicts_by_tree[task.tree] += sign) == 0) {
    tally.verdicts_by_tree.erase(task.tree);
  }
}

std::string queue_of(const Task& task) {
  return task.by_owner ? k_owner : task.agent;
}

} // namespace

Task make_task(const Card& card, int run_max_attempts) {
  return {.id = card.id,
          .role = card.role,
          .launched = card.is_launched(),
          .is_command = !card.command.empty(),
          .agent = card.agent,
          .reviews = card.reviews,
          .allowed_paths = card.allowed_paths,
          .dependencies = card.dependencies,
          .max_attempts = card.max_attempts > 0 ? card.max_attempts : run_max_attempts};
}

int Tally::total() const {
  return std::accumulate(by_status.begin(), by_status.end(), 0);
}

int Tally::lapsed(const std::string& tree) const {
  int count = 0;
  for (const auto& [judged, verdicts] : verdicts_by_tree) {
    count += judged == tree ? 0 : verdicts;
  }
  return count;
}

void TaskGraph::add(std::vector<Task> tasks) {
  auto next = tasks.begin();
  add_each([&] { return next == tasks.end() ? std::nullopt : std::optional(std::move(*next++)); });
}

void TaskGraph::add_each(const std::function<std::optional<Task>()>& next) {
  const Position first = size();
  while (std::optional<Task> task = next()) {
    m_positions.emplace(task->id, size());
    m_nodes.push_back({std::move(*task)});
  }
  for (Position position = first; position < size(); ++position) {
    link(position);
    index(position, +1);
    m_changes.insert(m_changes.end(), position);
  }
}

void TaskGraph::replace(Position position, Task task) {
  update(position, [&](Task& old) {
    for (const std::string& id : old.dependencies) {
      std::erase(m_nodes[position_of(id)].dependents, position);
    }
    old = std::move(task);
    m_nodes[position].unmet = 0;
    link(position);
  });
}

void TaskGraph::link(Position position) {
  Node& node = m_nodes[position];
  for (const std::string& id : node.task.dependencies) {
    Node& dependency = m_nodes[position_of(id)];
    dependency.dependents.push_back(position);
    node.unmet += dependency.task.status == TaskStatus::completed ? 0 : 1;
    m_chains_stale = true;
  }
}

void TaskGraph::update(Position position, const std::function<void(Task&)>& change) {
  Node& node = m_nodes[position];
  const bool was_complete = node.task.status == TaskStatus::completed;
  m_changes.insert(position);
  index(position, -1);
  change(node.task);
  index(position, +1);
  if (node.task.status != TaskStatus::running) {
    if (const auto held_up = m_held_up_by.extract(position)) {
      for (const Position waiting : held_up.mapped()) {
        index(waiting, -1);
        index(waiting, +1);
      }
    }
  }
  if (was_complete == (node.task.status == TaskStatus::completed)) {
    return;
  }
  for (const Position dependent : node.dependents) {
    const bool was_ready = is_ready(dependent);
    index(dependent, -1);
    m_nodes[dependent].unmet += was_complete ? 1 : -1;
    index(dependent, +1);
    if (was_ready != is_ready(dependent)) {
      m_changes.insert(dependent);
    }
  }
}

void TaskGraph::dequeue(Position position) {
  const Node& node = m_nodes[position];
  const auto queue = m_launchable.find(queue_of(node.task));
  if (queue != m_launchable.end() && queue->second.erase({-node.chain, position}) > 0 && queue->second.empty()) {
    m_launchable.erase(queue);
  }
}

void TaskGraph::index(Position position, int sign) {
  const Node& node = m_nodes[position];
  count(m_tally, node.task, sign);
  count(m_role_tallies.at(static_cast<std::size_t>(node.task.role)), node.task, sign);
  if (node.task.launched) {
    count(m_launched_tally, node.task, sign);
  }
  if (sign < 0) {
    m_claimable.erase(position);
    dequeue(position);
    m_running.erase(position);
  } else if (node.task.launched && is_ready(position)) {
    m_launchable[queue_of(node.task)].emplace(-node.chain, position);
  } else if (is_ready(position)) {
    m_claimable.insert(position);
  } else if (node.task.status == TaskStatus::running) {
    m_running.insert(position);
  }
}

std::optional<Position> TaskGraph::find(const std::string& id) const {
  const auto found = m_positions.find(id);
  return found == m_positions.end() ? std::nullopt : std::optional(found->second);
}

Position TaskGraph::position_of(const std::string& id) const {
  if (const auto position = find(id)) {
    return *position;
  }
  throw not_found("unknown_task", unknown_name("task", id, sample_ids()));
}

Strings TaskGraph::sample_ids() const {
  constexpr Position k_most = 1000;
  Strings ids;
  for (Position position = size() - std::min(size(), k_most); position < size(); ++position) {
    ids.push_back(m_nodes[position].task.id);
  }
  return ids;
}

std::vector<Position> TaskGraph::descendants(Position position) const {
  std::set<Position> found;
  for (std::vector<Position> frontier = {position}; !frontier.empty();) {
    const Position next = frontier.back();
    frontier.pop_back();
    for (const Position dependent : dependents(next)) {
      if (found.insert(dependent).second) {
        frontier.push_back(dependent);
      }
    }
  }
  return {found.begin(), found.end()};
}

bool TaskGraph::is_ready(Position position) const {
  return m_nodes[position].task.status == TaskStatus::pending && m_nodes[position].unmet == 0;
}

Strings TaskGraph::wanted_agents() const {
  Strings agents;
  for (const auto& entry : m_launchable) {
    agents.push_back(entry.first);
  }
  return agents;
}

std::optional<Position>
TaskGraph::next_launchable(const Strings& agents,
                           const std::function<std::optional<Position>(const Task&)>& waits_for) {
  // Chains matter only when there is a choice, so adding tasks one by one does not measure them each time.
  if (m_chains_stale && !agents.empty() && has_launchable() &&
      (m_launchable.size() > 1 || m_launchable.begin()->second.size() > 1)) {
    measure_chains();
  }
  for (;;) {
    Queue heads;
    for (const auto& [agent, queue] : m_launchable) {
      if (contains(agents, agent)) {
        heads.insert(*queue.begin());
      }
    }
    if (heads.empty()) {
      return std::nullopt;
    }
    const Position position = heads.begin()->second;
    const auto other = waits_for(m_nodes[position].task);
    if (!other) {
      return position;
    }
    m_held_up_by[*other].push_back(position);
    dequeue(position);
  }
}

void TaskGraph::measure_chains() {
  std::vector<std::size_t> unmeasured_dependents(size());
  std::vector<Position> measured;
  for (Position position = 0; position < size(); ++position) {
    m_nodes[position].chain = 0;
    unmeasured_dependents[position] = dependents(position).size();
    if (dependents(position).empty()) {
      measured.push_back(position);
    }
  }
  while (!measured.empty()) {
    const Node& node = m_nodes[measured.back()];
    measured.pop_back();
    for (const std::string& id : node.task.dependencies) {
      const Position dependency = position_of(id);
      m_nodes[dependency].chain = std::max(m_nodes[dependency].chain, node.chain + 1);
      if (--unmeasured_dependents[dependency] == 0) {
        measured.push_back(dependency);
      }
    }
  }
  for (auto& [agent, queue] : m_launchable) {
    for (const auto& [old_chain, position] : std::exchange(queue, {})) {
      queue.emplace(-m_nodes[position].chain, position);
    }
  }
  m_chains_stale = false;
}

} // namespace agentd::core
