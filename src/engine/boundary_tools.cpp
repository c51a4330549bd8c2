// The Boundary's calls of tools, live and in a replay.

#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/boundary.hpp"
#include "agentd/engine/deadline.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using core::Speaker;
using core::StepKind;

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
  const std::string subject = first_text(arguments, {"command", "pattern", "query", "path", "url", "name"});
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
