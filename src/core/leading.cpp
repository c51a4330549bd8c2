#include "agentd/core/leading.hpp"

#include "agentd/core/research_tasks.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/util/error.hpp"

#include <set>

namespace agentd::core {
namespace {

std::optional<Position> find_leader(const TaskGraph& tasks, const std::string& id) {
  const auto found = tasks.find(id);
  return found && tasks[*found].role == Role::leader ? found : std::nullopt;
}

/// No user can make a Researcher. All of them are complete with no writer only in the change that adds it.
bool is_next_step_of_research(const TaskGraph& tasks, const Card& card) {
  const Tally& researchers = tasks.tally(Role::researcher);
  return card.role == Role::researcher || (card.id == k_writer && researchers.total() > 0 && !tasks.find(k_writer) &&
                                           researchers.with(TaskStatus::completed) == researchers.total());
}

} // namespace

bool is_reserved_id(std::string_view id) {
  return contains({k_router, k_planner, k_final_answer}, lower(id)) || lower(id).ends_with(k_review_suffix);
}

Card deciding_card(Role role, std::string id, std::string title, std::string agent) {
  Card card{.id = std::move(id), .role = role, .mode = usual_mode(role, Mode::implement), .title = std::move(title)};
  card.session_name = card.id;
  card.runtime = "native";
  card.agent = std::move(agent);
  card.allowed_paths = {k_every_path};
  return card;
}

void add_leader_cards(std::vector<Card>& cards, const std::string& agent, const std::string& member) {
  std::set<std::string> workers;
  for (const Card& card : cards) {
    if (card.role == Role::worker) {
      workers.insert(card.id);
    }
  }
  Card answer = deciding_card(Role::leader, k_final_answer, "Write the final answer", agent);
  answer.member = member;
  for (Card& planned : std::exchange(cards, {})) {
    for (const std::string& id : Strings(planned.dependencies)) {
      if (workers.contains(id)) {
        planned.dependencies.push_back(id + k_review_suffix);
      }
    }
    answer.dependencies.push_back(planned.id);
    cards.push_back(planned);
    if (planned.role == Role::worker) {
      Card& review = cards.emplace_back(
          deciding_card(Role::leader, planned.id + k_review_suffix, "Review: " + planned.title, agent));
      review.member = member;
      review.reviews = planned.id;
      review.dependencies = {planned.id};
      answer.dependencies.push_back(review.id);
    }
  }
  cards.push_back(std::move(answer));
}

bool is_being_planned(const RunState& state) {
  const auto is_open = [&](Role role) {
    return state.tasks.tally(role).with(TaskStatus::completed) < state.tasks.tally(role).total();
  };
  return is_open(Role::router) || is_open(Role::planner);
}

std::optional<Position> final_answer_of(const TaskGraph& tasks) {
  return find_leader(tasks, k_final_answer);
}

std::optional<Position> review_of(const TaskGraph& tasks, Position worker) {
  return find_leader(tasks, tasks[worker].id + k_review_suffix);
}

bool may_return(const Run& run, const Task& review, const Task& worker) {
  return review.returns < run.settings.max_rounds && worker.max_attempts > 1;
}

void return_deliverable(RunState& state, Position review, const std::string& feedback) {
  TaskGraph& tasks = state.tasks;
  const int returns = tasks[review].returns + 1;
  const Position worker = tasks.position_of(tasks[review].reviews);
  restart(tasks, {worker}, fmt::format("returned by the Leader, round {}", returns));
  restart(tasks, {review}, "");
  tasks.update(worker, [&](Task& task) { task.feedback = "The Leader returned your deliverable:\n" + feedback; });
  tasks.update(review, [&](Task& task) {
    task.returns = returns;
    task.feedback = "You returned the last version, saying:\n" + feedback;
  });
}

void complete_by_decision(TaskGraph& tasks, Position position, const std::string& reason) {
  restart_with_blocked(tasks, position, "");
  set_status(tasks, position, TaskStatus::completed, reason);
}

void require_addable(const RunState& state, const std::vector<Card>& cards) {
  const std::optional<Request>& request = state.run.request;
  if (!request || cards.empty() || shapes_plan(cards.front().role)) {
    return;
  }
  if (!request->planned || request->route == Route::system || final_answer_of(state.tasks) ||
      (state.run.research && !is_next_step_of_research(state.tasks, cards.front()))) {
    throw conflict("run_is_planned",
                   fmt::format("the tasks of {0} come from its plan; edit that before you approve it, or go on with "
                               "`agentd ask --from {0}`",
                               state.run.id));
  }
}

void require_repeatable(const RunState& state, Position position) {
  const Task& task = state.tasks[position];
  const bool acted_on =
      (state.run.request && state.run.request->planned) || (task.role == Role::router && state.tasks.find(k_planner));
  if (shapes_plan(task.role) && acted_on) {
    throw conflict("already_planned",
                   fmt::format("what {} decided has been acted on; for another plan, use `agentd ask --from {}`",
                               task.id, state.run.id));
  }
}

} // namespace agentd::core
