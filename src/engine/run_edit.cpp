#include "agentd/engine/run_edit.hpp"

#include "agentd/core/agent_choice.hpp"
#include "agentd/core/change_review.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/questions.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/json_text.hpp"

namespace agentd::engine {
namespace {

void require_fitting_role(const core::Run& run, const core::Card& card) {
  if (card.role == core::Role::worker) {
    core::refuse_change_review(run, "given a Worker");
  }
}

} // namespace

bool shows_as_ready(const core::RunState& state, core::Position position) {
  return state.tasks.is_ready(position) && !core::lacks_scope(state.run, state.tasks[position]);
}

core::RunState load_run_state(store::Reader& reader, const std::string& run_id) {
  core::RunState state{.run = reader.run(run_id), .serious_findings = reader.findings(run_id)};
  std::erase_if(state.serious_findings, [](const core::Finding& finding) { return !finding.holds_delivery(); });
  for (const core::Approval& approval : reader.approvals(run_id)) {
    core::note_approval(state, approval);
  }
  state.tasks = reader.task_graph(run_id);
  return state;
}

void RunEdit::add_cards(std::vector<core::Card> cards) {
  for (const core::Card& card : cards) {
    require_fitting_role(run, card);
  }
  core::add_tasks(state, cards);

  for (core::Card& card : cards) {
    const std::string id = card.id;
    m_new_cards[id] = std::move(card);
  }
}

void RunEdit::replace_card(core::Position position, core::Card card) {
  require_fitting_role(run, card);
  core::replace_task(state, position, card);

  run.audit.current = false;
  m_new_cards[state.tasks[position].id] = std::move(card);
}

void RunEdit::start_attempt(core::Position position) {
  const core::Task& task = state.tasks[position];
  const std::string agent = task.by_owner     ? core::k_owner
                            : task.is_command ? core::k_command
                                              : core::agent_at_work(run, task);
  transaction.save_attempt(run.id, {.task_id = task.id,
                                    .number = task.attempts,
                                    .feedback = task.feedback,
                                    .agent = agent,
                                    .holder = task.holder,
                                    .started_at = platform::timestamp(),
                                    .start_commit = run.tip,
                                    .start_tree = run.tree});
  emit("attempt.started", task.id, {{"number", task.attempts}, {"agent", agent}});
}

void RunEdit::emit(const std::string& type, const std::string& task_id, const Json& data) {
  transaction.emit(type, run.id, task_id, data);
}

std::set<core::Position> RunEdit::save_tasks() {
  std::set<core::Position> changed = state.tasks.take_changes();
  if (!changed.empty()) {
    run.active_at = platform::timestamp();
  }
  for (const core::Position position : changed) {
    const core::Task& task = state.tasks[position];
    const bool ready = shows_as_ready(state, position);
    ObjectText data;
    data.text("status", name_of(task.status));
    data.text("phase", name_of(task.phase));
    data.text("reason", task.reason);
    data.number("attempts", task.attempts);
    data.flag("ready", ready);
    data.text("agent", task.is_command ? core::k_command : task.agent);
    if (auto card = m_new_cards.extract(task.id)) {
      data.text("role", name_of(task.role));
      data.text("title", card.mapped().title);
      transaction.save_card(run.id, {position, ready, task, std::move(card.mapped())});
      transaction.emit_text("task.created", run.id, task.id, data.finish());
    } else {
      transaction.save_task(run.id, position, task, ready);
      transaction.emit_text("task.updated", run.id, task.id, data.finish());
    }
  }
  return changed;
}

void RunEdit::save_run(const core::Run& before) {
  if (run.has_ended() != before.has_ended()) {
    run.ended_at = run.has_ended() ? platform::timestamp() : "";
  }
  for (const core::GateId id : core::k_all_gates) {
    // A reason such as "3 of 9 complete" changes with every task, and that has an event of its own.
    if (run.gates[id].status != before.gates[id].status || run.gates[id].basis != before.gates[id].basis) {
      Json data = run.gates[id];
      data["gate"] = id;
      emit("gate.updated", "", data);
    }
  }
  if (run.status != before.status || run.reason != before.reason || run.paused != before.paused) {
    emit("run.updated", "",
         {{"status", run.status}, {"reason", run.reason}, {"paused", run.paused}, {"kind", run.kind}});
  }
  transaction.save_run(run);
}

} // namespace agentd::engine
