#include "agentd/engine/builtin_agent.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/engine/deadline.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/recall.hpp"
#include "agentd/engine/steering.hpp"
#include "agentd/engine/toolbox.hpp"
#include "agentd/platform/clock.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using models::Trouble;
using runtimes::AgentResult;
using runtimes::Remedy;

/// A call that takes this long was waiting, not spinning.
constexpr std::chrono::seconds k_long_call{10};

/// With the codes that the CLIs' failures have.
AgentResult failure_of(const models::Reply& reply) {
  AgentResult result{.code = name_of(reply.trouble), .reason = reply.reason};
  switch (reply.trouble) {
  case Trouble::stopped:
    return {.ending = platform::Ending::stopped};
  case Trouble::rate_limited:
    return {.code = "quota_exhausted", .reason = reply.reason, .remedy = Remedy::wait, .resets_in = reply.retry_after};
  case Trouble::no_credit:
    return {.code = "quota_exhausted", .reason = reply.reason, .remedy = Remedy::stop};
  case Trouble::unauthorized:
    return {.code = "auth_required", .reason = reply.reason, .remedy = Remedy::stop};
  case Trouble::unavailable:
    return {.code = "network_unavailable", .reason = reply.reason};
  default:
    return result;
  }
}

/// Null unless the attempt is replayed.
const Outfit* next_recorded_outfit(const OngoingAttempt& attempt) {
  RecordedAttempt* const recorded = attempt.recorded;
  return recorded == nullptr ? nullptr : &recorded->trail.outfits.at(recorded->turns_taken++);
}

class Loop {
public:
  Loop(OngoingAttempt& attempt, const config::AgentProfile& profile, const models::Catalog& catalog, Boundary& boundary)
      : m_attempt(attempt), m_profile(profile), m_settings(*profile.builtin), m_catalog(catalog), m_boundary(boundary),
        m_recorded(next_recorded_outfit(attempt)),
        m_role(attempt.site.run.is_chat() ? "chat" : lower(name_of(attempt.card.role))),
        m_models(m_recorded != nullptr
                     ? recorded_models(m_recorded->window)
                     : catalog.choose(profile, m_role, attempt.site.run.settings.model, boundary.stop())),
        m_window(m_models.front().context_window) {
    for (models::Model& model : m_models) {
      model.run_id = attempt.key.run_id;
    }
  }

  AgentResult run(const Toolbox& toolbox, const fs::path& directory) {
    prepare_request(toolbox, directory);
    warn_if_unpriced();
    core::ProgressWatch progress;
    for (int step = 1; step <= m_settings.max_steps; ++step) {
      if (const std::string notes = take_notes(m_attempt.engine, m_attempt.key); !notes.empty()) {
        m_boundary.add({.text = notes});
      }
      if (core::is_answered(m_boundary.history())) {
        return {}; // It was interrupted only after its answer.
      }
      const models::Reply reply = ask_within_window();
      if (reply.trouble != Trouble::none) {
        return failure_of(reply);
      }
      if (reply.message.tool_calls.empty()) {
        return conclude(reply.message);
      }
      call_tools(reply.message.tool_calls, toolbox, progress);
      if (const std::string stuck = progress.end_round(); !stuck.empty()) {
        return give_up("loop_detected", stuck);
      }
    }
    return give_up("step_limit",
                   fmt::format("it did not finish in {} (max_steps)", count_of(m_settings.max_steps, "step")));
  }

private:
  std::vector<models::Model> recorded_models(std::int64_t window) const {
    return {{.id = m_recorded->model, .context_window = window}};
  }

  Outfit present_outfit(const Toolbox& toolbox, const fs::path& directory) const {
    const fs::path folder = config::agent_folder(m_attempt.site.run.place.user_config, m_profile.name);
    Outfit outfit{.guidance = m_boundary.secrets().mask(toolbox.guidance),
                  .memory = memory::for_prompt(folder, m_boundary.secrets()),
                  .date = platform::timestamp().substr(0, 10),
                  .directory = directory,
                  .model = m_models.front().id,
                  .window = m_window,
                  .max_steps = m_settings.max_steps,
                  .max_result_bytes = m_settings.max_result_bytes};
    for (const tools::AgentTool& tool : toolbox.tools) {
      outfit.tools.push_back(tool.name);
      outfit.tool_tokens += core::estimate_tokens(tool.description) + core::estimate_tokens(tool.schema);
    }
    return outfit;
  }

  void prepare_request(const Toolbox& toolbox, const fs::path& directory) {
    Outfit& outfit =
        m_attempt.trail.outfits.emplace_back(m_recorded != nullptr ? *m_recorded : present_outfit(toolbox, directory));
    outfit.instructions = m_boundary.secrets().mask(m_settings.instructions);
    m_attempt.leave_trail();

    m_request.sampling = m_settings.sampling;
    m_request.system = m_boundary.secrets().mask(std::string(trim(fill_template(
        prompt_template("builtin"),
        {{"setting", prompt_template(m_attempt.site.run.is_chat() ? "builtin-chat" : "builtin-task")},
         {"date", outfit.date},
         {"instructions",
          outfit.instructions.empty() ? "" : fmt::format("## Your instructions\n\n{}\n\n", outfit.instructions)},
         {"tools", outfit.guidance},
         {"memory", outfit.memory}}))));
    platform::write_file(m_attempt.folder / "system.md", m_request.system);

    m_fixed_tokens = core::estimate_tokens(m_request.system) + outfit.tool_tokens;
    for (const std::string& name : outfit.tools) {
      const auto tool = std::ranges::find(toolbox.tools, name, &tools::AgentTool::name);
      m_request.tools.push_back(tool == toolbox.tools.end() ? models::ToolSpec{name}
                                                            : models::ToolSpec{name, tool->description, tool->schema});
    }
    if (m_fixed_tokens > m_window / 2 && m_boundary.history().size() == 1) {
      m_boundary.notify(
          fmt::format("its instructions and tools fill more than half of the window of {} ({} tokens); switch "
                      "tools off, or set the model's context_window if it is larger",
                      m_models.front().id, m_window));
    }
  }

  void warn_if_unpriced() {
    const core::RunSettings& settings = m_attempt.site.run.settings;
    if (settings.budget.overlaid(settings.task_budget).overlaid(m_attempt.card.budget).cost_usd > 0 &&
        !m_models.front().prices && m_recorded == nullptr) {
      m_boundary.notify(
          fmt::format("{} has no `prices` in models.settings, so the cost budget cannot stop it", m_models.front().id));
    }
  }

  std::vector<models::Model> summary_models() const {
    if (m_recorded != nullptr && m_recorded->summary_window == 0) {
      throw conflict("no_model", "the original had no model to summarise with");
    }
    if (m_recorded != nullptr) {
      return recorded_models(m_recorded->summary_window);
    }
    const std::string& named = m_attempt.site.run.settings.model;
    return m_catalog.choose(m_profile, "summary", named.empty() ? m_models.front().id : named, m_boundary.stop());
  }

  memory::Ask ask_aside() {
    return [this](const std::string& purpose, const std::string& system, const std::string& text) {
      const models::Reply reply =
          m_boundary.ask(purpose, summary_models(), {.system = system, .messages = {{.text = text}}});
      if (reply.trouble != Trouble::none) {
        throw Error(ErrorKind::unavailable, name_of(reply.trouble), reply.reason);
      }
      return reply.message.text;
    };
  }

  bool make_room(bool refused) {
    const core::Compaction plan = core::plan_compaction(m_boundary.history(), m_fixed_tokens, m_window, refused);
    if (plan.older.empty()) {
      return false;
    }
    const auto summary_window = [this] {
      m_attempt.trail.outfits.back().summary_window = summary_models().front().context_window;
      m_attempt.leave_trail();
      return m_attempt.trail.outfits.back().summary_window;
    };
    compact(plan, summary_window, ask_aside(), m_boundary);
    return true;
  }

  models::Reply ask_within_window() {
    const auto ask = [&] {
      m_request.messages = core::context_of(m_boundary.history());
      return m_boundary.ask(k_turn_purpose, m_models, m_request);
    };
    make_room(false);
    models::Reply reply = ask();
    return reply.trouble == Trouble::too_long && make_room(true) ? ask() : reply;
  }

  void call_tools(const std::vector<core::ToolRequest>& calls, const Toolbox& toolbox, core::ProgressWatch& progress) {
    // As many bytes as the window has tokens fill about a quarter of it.
    const auto max_bytes = static_cast<std::size_t>(std::min<std::int64_t>(m_settings.max_result_bytes, m_window));
    for (const core::ToolRequest& call : calls) {
      const auto [succeeded, duration] = m_boundary.call(call, toolbox, m_settings.tool_timeout, max_bytes);
      progress.see(call, !succeeded, duration >= k_long_call);
    }
  }

  AgentResult conclude(const core::Message& answer) {
    if (!answer.error.empty()) {
      return {.code = answer.error, .reason = answer.model + " answered with nothing"};
    }
    if (m_attempt.site.run.is_chat()) {
      learn_from_turn(m_attempt, m_profile, ask_aside(), m_boundary);
    }
    return {};
  }

  /// It may still say how far it got, but has failed.
  AgentResult give_up(const std::string& code, const std::string& reason) {
    if (!m_boundary.is_open()) {
      return {.ending = platform::Ending::stopped};
    }
    m_request.may_call_tools = false;
    m_request.system +=
        fmt::format("\n\nagentd has withdrawn your tools: {}. Say briefly what is done and what is left.", reason);
    m_boundary.withdraw_tools(code);
    ask_within_window();
    return {.code = code, .reason = fmt::format("{} was stopped: {}", m_profile.name, reason)};
  }

  OngoingAttempt& m_attempt;
  const config::AgentProfile& m_profile;
  const config::BuiltinSettings& m_settings;
  const models::Catalog& m_catalog;
  Boundary& m_boundary;
  const Outfit* const m_recorded;
  const std::string m_role;
  std::vector<models::Model> m_models;
  const std::int64_t m_window;
  models::Request m_request;
  std::int64_t m_fixed_tokens = 0;
};

} // namespace

AgentResult run_builtin_agent(OngoingAttempt& attempt, const config::AgentProfile& profile, TurnWatch& watch,
                              const runtimes::Turn& turn) {
  const fs::path user_config = attempt.site.run.place.user_config;
  const auto user = config::user_config_in_force(user_config);
  const platform::Environment environment = config::with_key_file(attempt.site.environment, user_config);
  Secrets secrets = known_secrets(*user, environment);
  secrets.add(turn.command.environment.get(runtimes::k_token_variable));

  // A replay ends where the original did, whatever time it takes and whatever its budget says.
  const bool is_live = attempt.recorded == nullptr;
  const Deadline deadline(is_live ? turn.command.stop : attempt.stop, is_live ? turn.command.timeout : std::nullopt);
  Boundary boundary(attempt, watch, turn, std::move(secrets), deadline.stop());
  AgentResult result;
  try {
    const models::Catalog catalog(*user, environment);
    Loop loop(attempt, profile, catalog, boundary);
    if (!turn.command.input.empty()) {
      boundary.add({.text = turn.command.input});
    }
    result = loop.run(open_toolbox(attempt, profile, *user, environment, turn, boundary), turn.command.directory);
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    const bool needs_user = error.code() == "no_model" || error.code() == "unknown_provider";
    result = {.ending = deadline.stop().stop_requested() ? platform::Ending::stopped : platform::Ending::exited,
              .code = error.code(),
              .reason = boundary.secrets().mask(error.what()),
              .remedy = needs_user ? Remedy::stop : Remedy::retry};
  }
  if (result.ending == platform::Ending::stopped && deadline.has_passed()) {
    result = {
        platform::Ending::timed_out, "timeout",
        fmt::format("{} timed out after {}", profile.name, format_duration(turn.command.timeout.value_or(Millis(0))))};
  }
  result.conclusion = boundary.conclusion();
  result.conclusion.final_message = core::is_answered(boundary.history()) ? boundary.history().back().text : "";
  return result;
}

std::string builtin_obstacle(const config::AgentProfile& profile, const fs::path& user_config,
                             const platform::Environment& environment, const std::string& role,
                             const std::string& model) {
  try {
    return models::Catalog(*config::user_config_in_force(user_config), config::with_key_file(environment, user_config))
        .obstacle(profile, role, model);
  } catch (const Error& error) {
    return error.what(); // A slip in the key file must not keep other agents from working.
  }
}

} // namespace agentd::engine
