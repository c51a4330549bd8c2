#include "agentd/engine/boundary.hpp"

#include "agentd/core/json.hpp"
#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/deadline.hpp"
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

std::string within(std::string text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) {
    return text;
  }
  return fmt::format("{}\n[result_too_large: the middle of these {} bytes is left out; ask for less]\n{}",
                     head(text, max_bytes * 3 / 4), text.size(), tail(text, max_bytes / 4));
}

core::Step step_of(const core::ToolRequest& request, const core::Message& result) {
  static const std::map<std::string, StepKind> kinds = {{"exec", StepKind::command},   {"write_file", StepKind::edit},
                                                        {"edit_file", StepKind::edit}, {"apply_patch", StepKind::edit},
                                                        {"read_file", StepKind::read}, {"list_dir", StepKind::read},
                                                        {"search", StepKind::read}};
  const StepKind kind = kinds.contains(request.name) ? kinds.at(request.name) : StepKind::tool;
  const Json arguments = Json::parse(head(request.arguments, 1U << 16U), nullptr, false);
  std::string subject;
  for (const char* key : {"command", "pattern", "query", "path", "url", "name"}) {
    subject = subject.empty() ? text_member(arguments, key) : subject;
  }
  const bool speaks_for_itself = !subject.empty() && kind != StepKind::tool && request.name != "search";
  return {kind, speaks_for_itself ? subject : std::string(trim(request.name + " " + subject)), result.text,
          !result.error.empty()};
}

Json arguments_of(const core::ToolRequest& request) {
  try {
    Json arguments = trim(request.arguments).empty() ? Json::object() : parse_json(request.arguments);
    if (!arguments.is_object()) {
      throw bad_input("invalid_json", "it is no object");
    }
    return arguments;
  } catch (const Error& error) {
    throw bad_input("tool_argument_invalid", fmt::format("the arguments must be one JSON object: {}", error.what()));
  }
}

const tools::AgentTool& find_tool(const Toolbox& toolbox, const std::string& name) {
  Strings names;
  for (const tools::AgentTool& tool : toolbox.tools) {
    if (tool.name == name) {
      return tool;
    }
    names.push_back(tool.name);
  }
  if (config::builtin_tools().contains(name)) {
    throw bad_input("tool_not_enabled", name + " is not among your tools; go on without it");
  }
  throw bad_input("tool_not_found", unknown_name("tool", name, names));
}

bool is_file_tool(const std::string& name) {
  return contains({"list_dir", "read_file", "search", "write_file", "edit_file", "apply_patch"}, name);
}

/// What commands leave in ignored files, such as logs and builds, is seldom the same twice, and is in no tree.
bool may_read_noise(const std::string& name, const core::RunSettings& settings, const core::Messages& history) {
  return contains({"list_dir", "read_file", "search"}, name) &&
         (!settings.setup.empty() || !settings.copy.empty() ||
          std::ranges::count(history, "exec", &core::Message::tool_name) > 0);
}

/// The schedules that it was refused for are not in the recording.
bool was_refused_for_schedules(const core::ToolRequest& request, const core::Message& result) {
  return request.name == "propose_plan" && !result.error.empty() && result.text.find("schedule") != std::string::npos;
}

bool command_succeeded(const core::Message& result) {
  return result.text.ends_with("[the command exited with 0]");
}

/// It is no divergence, as a replay has neither the network nor, from a bundle, the repository's history.
void warn_of_command(const OngoingAttempt& attempt, const std::string& command, bool succeeds_now) {
  constexpr std::size_t k_most_warnings = 20;
  attempt.engine.record_outcome(attempt.key.run_id, [&](RunEdit& edit) {
    if (edit.run.warnings.size() < k_most_warnings) {
      append_new(edit.run.warnings, {fmt::format("{}, attempt {}: `{}` {} in the original", attempt.key.task_id,
                                                 attempt.key.number, head(first_line(command), 200),
                                                 succeeds_now ? "succeeded, but failed" : "failed, but succeeded")});
    }
  });
}

/// Those that make the attempt's files, result or decision. Findings, requests and searches are repeated in their
/// recorded order by the replay itself, and the other tools would reach the network or the user's files.
bool runs_in_replay(const std::string& name, const Toolbox& toolbox) {
  if (config::builtin_tools().contains(name)) {
    return is_file_tool(name) || name == "exec";
  }
  return std::ranges::count(toolbox.tools, name, &tools::AgentTool::name) > 0 &&
         !contains({"record_finding", "resolve_finding", "request_scope", "request_skill_use", "search_sources",
                    "wait_for_events"},
                   name);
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

std::string Boundary::run_tool(const core::ToolRequest& request, const Toolbox& toolbox, Millis timeout) {
  if (!is_open()) {
    throw conflict("tool_call_rejected", "the turn was stopped, so this was not done");
  }
  const tools::AgentTool& tool = find_tool(toolbox, request.name);
  const Json arguments = arguments_of(request);
  store(nullptr, "tool.started", {{"call_id", request.id}, {"name", request.name}});
  const Deadline deadline(m_stop, tool.times_itself ? std::nullopt : std::optional(timeout));
  try {
    return tool.run(arguments, deadline.stop());
  } catch (const std::exception&) {
    if (deadline.has_passed()) {
      throw conflict("tool_timeout", fmt::format("{} took more than {}", tool.name, format_duration(timeout)));
    }
    throw;
  }
}

core::Message Boundary::result_of(const core::ToolRequest& request, const Toolbox& toolbox, Millis timeout,
                                  std::size_t max_bytes) {
  core::Message result{.role = Speaker::tool, .tool_call_id = request.id, .tool_name = request.name};
  try {
    result.text = run_tool(request, toolbox, timeout);
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    result.error = error.code() == "internal" ? "tool_execution_failed" : error.code();
    result.text = fmt::format("{}: {}", result.error, error.what());
  }
  result = masked(std::move(result)); // Before it is cut, which could leave half a key.
  result.text = within(std::move(result.text), max_bytes);
  return result;
}

/// The model is always shown the recorded result, since that of a command is seldom the same twice.
core::Message Boundary::replay_call(const core::ToolRequest& request, const RecordedStep& step, const Toolbox& toolbox,
                                    Millis timeout, std::size_t max_bytes) {
  const RecordedAttempt& recorded = *m_attempt.recorded;
  const bool was_cut_off =
      recorded.trail.halt && std::ranges::count(recorded.steps, Beat::model, &RecordedStep::beat) == 0;
  if (!step.started || was_cut_off || step.message.error == "tool_timeout" || !runs_in_replay(request.name, toolbox) ||
      was_refused_for_schedules(request, step.message)) {
    if (step.started) {
      store(nullptr, "tool.started", {{"call_id", request.id}, {"name", request.name}});
    }
    return masked(step.message);
  }
  const std::string& then = recorded.trail.outfits.front().directory;
  const std::string now = m_turn.command.directory;
  const std::string& run_then = m_attempt.playback->recording().original_folder;
  const std::string run_now = m_attempt.site.folder();
  const std::string arguments = replace_all(replace_all(request.arguments, then, now), run_then, run_now);
  const core::Message result = result_of({request.id, request.name, arguments}, toolbox, timeout, max_bytes);
  const std::string text = parse_json(dump_json(replace_all(replace_all(result.text, now, then), run_now, run_then)));
  const bool differs = is_file_tool(request.name) ? text != step.message.text : result.error != step.message.error;
  if (request.name == "exec") {
    if (command_succeeded(result) != command_succeeded(step.message) && !m_stop.stop_requested()) {
      warn_of_command(m_attempt, step_of(request, result).title, command_succeeded(result));
    }
  } else if (differs && !may_read_noise(request.name, m_attempt.site.run.settings, m_history)) {
    diverge(m_attempt, {.subject = "tool",
                        .reason = request.name + " gave another result",
                        .expected = step.message.text,
                        .actual = text});
  }
  return masked(step.message);
}

Boundary::Called Boundary::call(const core::ToolRequest& request, const Toolbox& toolbox, Millis timeout,
                                std::size_t max_bytes) {
  std::optional<RecordedStep> step;
  if (m_attempt.recorded != nullptr) {
    if (!is_open()) {
      return {}; // The original went no further.
    }
    step = next_step(m_attempt, Beat::tool);
    m_floor = take_floor(m_attempt);
  }
  const auto started = std::chrono::steady_clock::now();
  m_turn.on_output(fmt::format("> {} {}\n", request.name, head(request.arguments, 2000)));
  core::Message result =
      step ? replay_call(request, *step, toolbox, timeout, max_bytes) : result_of(request, toolbox, timeout, max_bytes);
  // Whether a call was long decides whether the agent is stuck, so a replay keeps the recorded time.
  const Millis duration =
      step ? step->duration : std::chrono::duration_cast<Millis>(std::chrono::steady_clock::now() - started);
  m_turn.on_output(result.text + "\n");
  const core::Step shown = step_of(request, result);
  m_turn.on_step(shown);
  store(&result, "tool.called",
        {{"call_id", request.id},
         {"name", request.name},
         {"title", head(first_line(shown.title), 200)},
         {"code", result.error},
         {"reason", result.error.empty() ? "" : head(result.text, 300)},
         {"duration_ms", duration.count()}});
  return {result.error.empty(), duration};
}

} // namespace agentd::engine
