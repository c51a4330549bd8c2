#include "agentd/engine/agent_desk.hpp"

#include "agentd/core/agent_choice.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {

AGENTD_JSON_FIELDS(AgentPause, until, reason, strikes) // NOLINT(misc-use-internal-linkage): found by ADL

namespace {

using namespace std::chrono_literals;
using Pauses = std::map<std::string, AgentPause>;

constexpr const char* k_pauses_setting = "agent_pauses";
constexpr int k_most_strikes = 10;
constexpr std::chrono::seconds k_first_backoff = 5s;
constexpr std::chrono::seconds k_longest_backoff = 15min;
constexpr std::chrono::seconds k_longest_pause = std::chrono::days(8);

Pauses stored_pauses(store::Reader& reader) {
  const std::string text = reader.setting(k_pauses_setting);
  return text.empty() ? Pauses() : Json::parse(text).get<Pauses>();
}

/// The scheduler chooses the task, but only when an agent was free in the original, and only for that agent.
void brief_replay(core::RunState& state) {
  const auto playback = playback_of(state.run.id);
  Strings agents = playback ? playback->recording().agents : Strings();
  append_new(agents, state.tasks.wanted_agents());
  append_new(agents, {"", core::k_owner});
  for (const std::string& agent : agents) {
    state.agents[agent].slots = 0;
  }
  if (state.run.settings.budget.time_ms > 0) {
    state.run.spent.time_ms = playback ? playback->time_spent_ms : 0;
  }
  // Only an edit can start then, and if it had to wait, the rules would ask for a higher budget.
  if (!state.run.settings.budget.reached_by(state.run.spent).empty()) {
    state.agents.erase(core::k_owner);
  }
  if (playback && playback->free_agent) {
    const std::string agent = *std::exchange(playback->free_agent, std::nullopt);
    state.agents[agent].slots =
        1 + static_cast<int>(std::ranges::count_if(state.tasks.running(), [&](core::Position at) {
          return core::agent_at_work(state.run, state.tasks[at]) == agent;
        }));
  }
}

/// A plan in a recording may name agents that this machine lacks.
std::shared_ptr<const config::UserConfig> with_recorded_agents(const config::UserConfig& user, const Strings& names) {
  auto extended = std::make_shared<config::UserConfig>(user);
  for (const std::string& name : names) {
    if (!contains(user.agent_names(), name)) {
      extended->agents.push_back({.name = name});
    }
  }
  return extended;
}

} // namespace

Pauses agent_pauses(store::Reader& reader) {
  Pauses pauses = stored_pauses(reader);
  std::erase_if(pauses, [](const auto& entry) { return entry.second.until <= platform::timestamp(); });
  return pauses;
}

void AgentDesk::pause(RunEdit& edit, const std::string& agent, const LimitHit& hit) {
  Pauses pauses = stored_pauses(edit.transaction);
  AgentPause& pause = pauses[agent];
  if (pause.until <= platform::timestamp()) {
    const bool in_a_row = !hit.after_work && pause.until > platform::timestamp_before(k_longest_backoff.count());
    pause.strikes = in_a_row ? std::min(pause.strikes + 1, k_most_strikes) : 0;
  }
  const auto backoff = std::min(k_first_backoff * (1 << pause.strikes), k_longest_backoff);
  const auto stated = std::chrono::ceil<std::chrono::seconds>(hit.resets_in.value_or(backoff));
  const auto seconds = std::clamp(stated, pause.strikes > 0 ? backoff : 1s, k_longest_pause);
  pause.until = std::max(pause.until, platform::timestamp_before(-seconds.count()));
  pause.reason = hit.reason;
  edit.transaction.save_setting(k_pauses_setting, dump_json(pauses));
  edit.emit("agent.paused", "", {{"agent", agent}, {"until", pause.until}, {"reason", hit.reason}});
  if (pause.strikes == k_most_strikes && edit.state.agents[agent].fallback.empty()) {
    edit.run.stopped_agents[agent] =
        fmt::format("{} was turned away more than {} times in a row: {}", agent, k_most_strikes, hit.reason);
  }
}

void AgentDesk::end_pause(store::Transaction& transaction, const std::string& agent) {
  Pauses pauses = stored_pauses(transaction);
  if (pauses.erase(agent) > 0) {
    transaction.save_setting(k_pauses_setting, dump_json(pauses));
    transaction.emit("agent.resumed", "", "", {{"agent", agent}});
    wake(transaction, "");
  }
}

std::shared_ptr<const config::UserConfig> user_config_of(const core::Run& run) {
  try {
    const auto user = config::user_config_in_force(run.place.user_config);
    const auto playback = playback_of(run.id);
    return playback ? with_recorded_agents(*user, playback->recording().agents) : user;
  } catch (const Error& error) {
    return std::make_shared<config::UserConfig>(config::UserConfig{.problem = error.what()});
  }
}

void AgentDesk::brief(RunEdit& edit) {
  auto& agents = edit.state.agents;
  agents.clear();
  if (edit.run.is_replaying()) {
    if (edit.run.replay->status == core::ReplayStatus::replaying) {
      brief_replay(edit.state);
    }
    return;
  }
  if (edit.state.tasks.launched_tally().total() == 0) {
    return;
  }
  const auto user = user_config_of(edit.run);
  if (!user->problem.empty() && !edit.run.has_ended()) {
    append_new(edit.run.warnings, {"a change to your settings was not taken up: " + user->problem});
  }
  // Someone who chats would rather hear of a limit than wait for its end.
  for (const auto& [name, pause] : edit.run.is_chat() ? Pauses() : agent_pauses(edit.transaction)) {
    agents[name].paused_until = pause.until;
  }
  for (const config::AgentProfile& profile : user->agents) {
    core::AgentState& agent = agents[profile.name];
    agent.fallback = profile.fallback;
    agent.slots = profile.max_parallel > 0 ? profile.max_parallel : agent.slots;
    for (auto& [run_id, counts] : m_working) {
      agent.slots -= run_id != edit.run.id && counts.contains(profile.name) ? counts[profile.name] : 0;
    }
  }
}

void AgentDesk::follow_up(RunEdit& edit) {
  if (edit.run.is_replaying()) {
    return; // It uses no agent.
  }
  const core::RunState& state = edit.state;
  const std::string& id = edit.run.id;
  Counts now;
  for (const core::Position position : state.tasks.running()) {
    if (const std::string& agent = core::agent_at_work(edit.run, state.tasks[position]); !agent.empty()) {
      ++now[agent];
    }
  }
  const Counts before = std::exchange(m_working[id], now);
  edit.transaction.on_rollback([this, id, before] {
    m_working[id] = before;
    m_alarms.erase(id);
  });
  if (now.empty()) {
    m_working.erase(id);
  }
  if (std::ranges::any_of(before, [&](const auto& entry) { return now[entry.first] < entry.second; })) {
    wake(edit.transaction, id);
  }

  const bool waits = edit.run.status == core::RunStatus::running &&
                     std::ranges::any_of(state.tasks.wanted_agents(), [&](const std::string& agent) {
                       return !core::wait_for_agent(state, agent).empty();
                     });
  std::set<std::string> pause_ends;
  for (const auto& [name, agent] : state.agents) {
    if (waits && !agent.paused_until.empty()) {
      pause_ends.insert(agent.paused_until);
    }
  }
  set_alarm(edit, pause_ends.empty() ? "" : *pause_ends.begin());
  if (waits) {
    m_waiting.insert(id);
  } else if (m_waiting.erase(id) > 0) {
    edit.transaction.on_rollback([this, id] { m_waiting.insert(id); });
  }
}

void AgentDesk::wake(store::Transaction& transaction, const std::string& except_run) {
  for (const std::string& id : m_waiting) {
    if (id != except_run) {
      transaction.after_commit([this, id] {
        m_engine.jobs().start(id + " wake",
                              [this, id](const auto& /*stop*/) { m_engine.record_outcome(id, [](RunEdit&) {}); });
      });
    }
  }
}

void AgentDesk::set_alarm(RunEdit& edit, const std::string& time) {
  const std::string& id = edit.run.id;
  const bool unchanged = std::exchange(m_alarms[id], time) == time;
  if (time.empty()) {
    m_alarms.erase(id);
  }
  if (unchanged) {
    return;
  }
  const auto ring = [this, id, time](const std::stop_token& stop) {
    // By the wall clock, which also runs while the machine sleeps.
    while (platform::timestamp() < time) {
      if (!platform::pause_for(500ms, stop)) {
        return;
      }
    }
    m_engine.record_outcome(id, [&](RunEdit&) { m_alarms.erase(id); });
  };
  edit.transaction.after_commit([this, name = id + " alarm", time, ring] {
    m_engine.jobs().stop(name);
    if (!time.empty()) {
      m_engine.jobs().start(name, ring);
    }
  });
}

} // namespace agentd::engine
