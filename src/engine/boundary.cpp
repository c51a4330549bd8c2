#include "agentd/engine/boundary.hpp"

#include "agentd/core/json.hpp"
#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/drafts.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using core::Speaker;
using core::StepKind;
using models::Trouble;

/// It leaves out what differs between a run and its replay, and the model's name.
std::string hash_of(const models::Request& request, const std::string& run_folder) {
  std::string content;
  const auto add = [&](std::string_view text) { content += dump_json(text); }; // As a recording has it.
  add(steady_prompt(request.system, run_folder));
  for (const core::Message& message : request.messages) {
    add(name_of(message.role));
    add(message.role == Speaker::user ? steady_prompt(message.text, run_folder) : message.text);
    for (const core::ToolRequest& call : message.tool_calls) {
      add(call.name);
      add(call.arguments);
    }
  }
  for (const models::ToolSpec& tool : request.tools) {
    add(tool.name);
  }
  return sha256_hex(content);
}

bool was_turned_down(const models::Reply& reply) {
  return reply.trouble != Trouble::none && reply.trouble != Trouble::stopped && reply.trouble != Trouble::cut_short &&
         !reply.first_delta_after;
}

/// A request that is turned down costs nothing. One that broke off may have, so its cost is unknown.
core::Usage usage_of(const models::Reply& reply) {
  return reply.message.usage.value_or(was_turned_down(reply) ? core::Usage{.cost_usd = 0} : core::Usage());
}

} // namespace

Json message_view(const core::Message& message) {
  Json view = message;
  view.erase("extras");
  return view;
}

void add_message(RunEdit& edit, core::Message& message) {
  message.created_at = platform::timestamp();
  edit.transaction.add_message(edit.run.id, edit.state.tasks.position_of(message.task_id), message);
  edit.emit("message.added", message.task_id, message_view(message));
}

Boundary::Boundary(OngoingAttempt& attempt, TurnWatch& watch, const runtimes::Turn& turn, Secrets secrets,
                   std::stop_token stop)
    : m_attempt(attempt), m_watch(watch), m_turn(turn), m_secrets(std::move(secrets)), m_stop(std::move(stop)),
      m_history(attempt.engine.store().read([&](store::Reader& reader) {
        const core::Position own = attempt.task.position;
        return reader.history(attempt.key.run_id, attempt.site.run.is_chat() ? 0 : own, own);
      })),
      m_conclusion{.failure = "it has not answered", .usage = core::Usage{.cost_usd = 0}} {}

bool Boundary::is_open() const {
  if (const RecordedAttempt* recorded = m_attempt.recorded) {
    return !m_stop.stop_requested() && !(recorded->trail.halt && recorded->steps.empty());
  }
  return !m_stop.stop_requested() && !m_watch.is_over_budget();
}

core::Message Boundary::masked(core::Message message) const {
  message.text = m_secrets.mask(std::move(message.text));
  message.reasoning = m_secrets.mask(std::move(message.reasoning));
  if (m_secrets.mask(message.extras) != message.extras) {
    message.extras.clear(); // They are signed, so altered ones would be refused.
  }
  for (core::ToolRequest& call : message.tool_calls) {
    call = {m_secrets.mask(call.id), m_secrets.mask(call.name), m_secrets.mask(call.arguments)};
  }
  message.task_id = m_attempt.key.task_id;
  message.attempt = m_attempt.key.number;
  return message;
}

void Boundary::store(core::Message* message, const std::string& event_type, Json event) {
  m_attempt.engine.record_outcome(m_attempt.key.run_id, [&](RunEdit& edit) {
    if (message != nullptr) {
      add_message(edit, *message);
      event["message"] = message->id;
    }
    if (!event_type.empty()) {
      event["number"] = m_attempt.key.number;
      edit.emit(event_type, m_attempt.key.task_id, event);
    }
    m_watch.book(edit);
  });
  if (event_type != "tool.started" || event["name"] == "exec") { // A command concerns only its own folder.
    m_floor.reset();
  }
  if (message != nullptr) {
    m_history.push_back(*message);
  }
}

void Boundary::add(core::Message message) {
  message = masked(std::move(message));
  if (m_attempt.recorded != nullptr && message.role == Speaker::user) {
    require_same_prompt(m_attempt, next_step(m_attempt, Beat::told).message.text, message.text);
  }
  store(&message, "", Json::object());
}

void Boundary::notify(const std::string& text) {
  const std::string safe = m_secrets.mask(text);
  m_turn.on_step({StepKind::notice, safe, safe});
  m_turn.on_output(safe + "\n");
  store(nullptr, "attempt.notice", {{"text", safe}});
}

void Boundary::record_call(const std::string& purpose, const std::string& request_hash, models::Reply& reply,
                           bool retried) {
  core::Message& message = reply.message = masked(std::move(reply.message));
  message.error = name_of(reply.trouble);
  reply.reason = m_secrets.mask(reply.reason);
  const core::Usage used = usage_of(reply);
  m_conclusion.usage = m_conclusion.usage.value_or(core::Usage()) + used;
  m_conclusion.model = message.model;

  const bool is_kept = purpose == k_turn_purpose && (reply.trouble == Trouble::none || !message.text.empty());
  if (is_kept) {
    if (!m_withdrawn_for.empty()) {
      message.tool_calls.clear();
      message.extras.clear();
      message.error = m_withdrawn_for;
    } else if (message.tool_calls.empty() && trim(message.text).empty() &&
               core::context_of(m_history).back().role == Speaker::user) {
      message.error = "empty_reply";
    }
    for (const auto& [kind, text] :
         {std::pair(StepKind::thought, trim(message.reasoning)), {StepKind::message, trim(message.text)}}) {
      if (!text.empty()) {
        m_turn.on_step({kind, std::string(text), std::string(text)});
      }
    }
    m_turn.on_output(message.text.empty() ? "" : message.text + "\n");
    if (message.error.empty() && message.tool_calls.empty()) {
      m_conclusion.failure.clear(); // So that a budget does not stop a turn that is over.
    }
  }
  m_turn.on_progress(m_conclusion);
  Json event = {{"agent", m_attempt.record.agent},
                {"purpose", purpose},
                {"model", message.model},
                {"request_hash", request_hash},
                {"usage", used},
                {"duration_ms", reply.duration.count()},
                {"first_delta_ms", reply.first_delta_after ? Json(reply.first_delta_after->count()) : Json()},
                {"code", reply.trouble},
                {"reason", reply.reason},
                {"retried", retried}};
  if (purpose == k_compaction_purpose) {
    event["reply"] = message.text;
  }
  if (m_attempt.recorded != nullptr) {
    event["replayed"] = true;
  }
  store(is_kept ? &message : nullptr, "model.called", std::move(event));
}

models::Reply Boundary::replay_reply(const std::string& purpose, const models::Request& request,
                                     const std::string& request_hash, const models::Listener& listener) {
  for (;;) {
    const RecordedStep step = next_step(m_attempt, Beat::model);
    if (step.request_hash != request_hash) {
      if (purpose == k_turn_purpose && step.purpose == purpose && m_withdrawn_for.empty()) {
        require_same_prompt(m_attempt, recorded_file(m_attempt, "system.md"), request.system);
      }
      diverge(m_attempt, {.subject = "request",
                          .reason = "its request to the model is not the one that the recorded reply was for",
                          .expected = fmt::format("{} {}", step.purpose, step.request_hash),
                          .actual = fmt::format("{} {}", purpose, request_hash)});
    }
    m_floor = take_floor(m_attempt);
    models::Reply reply{.message = step.message,
                        .trouble = from_name<Trouble>(step.code).value_or(Trouble::none),
                        .reason = step.reason};
    if (!step.retried || !m_attempt.recorded->is_next(Beat::model)) {
      return reply;
    }
    listener.on_retry(reply);
  }
}

models::Reply Boundary::ask(const std::string& purpose, const std::vector<models::Model>& models,
                            const models::Request& request) {
  if (!is_open()) {
    return {.trouble = Trouble::stopped, .reason = "it was stopped"};
  }
  const std::string request_hash = hash_of(request, m_attempt.site.folder());
  std::optional<models::Reply> first_models_failure;
  models::Listener listener{.on_bytes = [&] { m_turn.on_output(""); },
                            .on_retry =
                                [&](models::Reply failed) {
                                  record_call(purpose, request_hash, failed, true);
                                  notify(fmt::format("{}; trying again", failed.reason));
                                  if (failed.message.model == models.front().id) {
                                    first_models_failure = std::move(failed);
                                  }
                                }};

  const AttemptKey& key = m_attempt.key;
  DraftPiece held;
  const auto pass_on = [&](std::string DraftPiece::* part, std::string_view more) {
    DraftPiece piece{key.run_id, key.task_id};
    piece.*part = m_secrets.take_safe(held.*part += more);
    if (!(piece.*part).empty()) {
      m_attempt.engine.drafts().tell(std::move(piece));
    }
  };
  const bool is_watched = purpose == k_turn_purpose && m_attempt.site.run.is_chat();
  if (is_watched) {
    listener.on_text = [&](std::string_view more) { pass_on(&DraftPiece::text, more); };
    listener.on_reasoning = [&](std::string_view more) { pass_on(&DraftPiece::reasoning, more); };
  }
  models::Reply reply = m_attempt.recorded != nullptr ? replay_reply(purpose, request, request_hash, listener)
                                                      : models::ask(models, request, listener, m_stop);
  if (is_watched) {
    m_attempt.engine.drafts().tell({key.run_id, key.task_id});
  }
  record_call(purpose, request_hash, reply, false);
  if (first_models_failure && reply.message.model != models.front().id && was_turned_down(reply)) {
    // What is wrong with a fallback says nothing of whether to wait, give up or compact.
    first_models_failure->reason += "; then " + reply.reason;
    return std::move(*first_models_failure);
  }
  return reply;
}

} // namespace agentd::engine
