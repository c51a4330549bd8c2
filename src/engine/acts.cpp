#include "agentd/engine/acts.hpp"

#include "agentd/core/claims.hpp"
#include "agentd/core/stored_text.hpp"
#include "agentd/engine/chat.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/engine/steering.hpp"
#include "agentd/engine/threads.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/json_text.hpp"

namespace agentd::engine {
namespace {

/// Its card is in the short form in which cards are stored.
std::string event_text(const Act& act) {
  ObjectText data;
  data.text("kind", name_of(act.kind));
  data.text("task", act.task);
  data.text("text", act.text);
  data.text("agent", act.agent);
  data.written("card", act.card ? core::to_text(*act.card) : "null");
  data.json("edit", act.edit);
  return data.finish();
}

void retry_task(Engine& engine, RunEdit& edit, const Act& act) {
  if (edit.run.is_chat()) {
    retry_turn(edit, act.task, act.text);
  } else {
    core::retry_task(edit.state, edit.state.tasks.position_of(act.task), act.text);
  }
  if (!act.agent.empty()) {
    change_agent(engine, edit, act.task, act.agent);
  }
}

void add_task(RunEdit& edit, const core::Card& card) {
  if (const auto earlier = edit.state.tasks.find(card.id)) {
    edit.replace_card(*earlier, card);
  } else {
    edit.add_cards(std::vector(1, card));
  }
}

} // namespace

void from_json(const Json& in, Act& act) {
  in.at("kind").get_to(act.kind);
  act.task = text_member(in, "task");
  act.text = text_member(in, "text");
  act.agent = text_member(in, "agent");
  member(in, "card").get_to(act.card);
  member(in, "edit").get_to(act.edit);
}

void refuse_replay(const core::Run& run) {
  if (run.is_replaying()) {
    throw conflict("run_is_replay",
                   fmt::format("{} is a replay, which only follows its recording; to go on live from a task, replay "
                               "the original with --from TASK",
                               run.id));
  }
}

void perform(Engine& engine, RunEdit& edit, const Act& act) {
  if (act.kind != ActKind::cancel_run) {
    refuse_replay(edit.run);
  } else if (const auto playback = playback_of(edit.run.id)) {
    core::reconsider(edit.state); // It may be between a failure and its retry.
    playback->diverge({.subject = "cancelled", .reason = "the replay was cancelled"});
  }
  repeat(engine, edit, act);
}

void repeat(Engine& engine, RunEdit& edit, const Act& act) {
  core::RunState& state = edit.state;
  edit.transaction.emit_text(k_act_event, edit.run.id, act.task, event_text(act));
  switch (act.kind) {
  case ActKind::add_task:
    return act.card ? add_task(edit, *act.card) : add_question(edit, act.text);
  case ActKind::retry_run:
    return core::retry_run(state);
  case ActKind::retry_task:
    return retry_task(engine, edit, act);
  case ActKind::give_back:
    return core::give_back(state, state.tasks.position_of(act.task), act.text);
  case ActKind::edit:
    return edit_result(edit, act.task, act.edit.value());
  case ActKind::cancel_run:
    return act.text.empty() ? core::cancel_run(state) : core::cancel_run(state, act.text);
  case ActKind::cancel_task:
    return act.text.empty() ? core::cancel_task(state, state.tasks.position_of(act.task))
                            : core::cancel_task(state, state.tasks.position_of(act.task), act.text);
  case ActKind::cancel_turns:
    return cancel_turns(edit);
  case ActKind::pause:
  case ActKind::resume:
    return core::set_paused(state, act.kind == ActKind::pause);
  }
}

} // namespace agentd::engine
