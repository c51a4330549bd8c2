#include "agentd/evals/trial.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/engine/chat.hpp"
#include "agentd/engine/chat_workspace.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/models/script.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::evals {
namespace {

using Clock = std::chrono::steady_clock;

/// Those of an agent that could not be asked at all, which says nothing of its quality.
const Strings& codes_of_obstacles() {
  static const Strings codes = {"auth_required",    "network_unavailable", "quota_exhausted", "no_model",
                                "unknown_provider", "request_refused",     "tool_missing",    "sandbox_failed",
                                "setup_failed",     "system_error",        "git_failed",      "internal"};
  return codes;
}

std::vector<core::Attempt> attempts_in(store::Reader& reader, const std::string& run_id) {
  std::vector<core::Attempt> all;
  for (const core::Task& task : reader.task_states(run_id)) {
    std::ranges::move(reader.attempts(run_id, task.id), std::back_inserter(all));
  }
  return all;
}

bool is_agents(const core::Attempt& attempt) {
  return !contains({"", "command", core::k_owner}, attempt.agent);
}

} // namespace

Error no_script() {
  return bad_input("no_script",
                   "it has no script (extensions.script) to play the model offline; pass --live or --agent");
}

Trial::Trial(engine::Engine& engine, const Setting& setting, const Case& subject, fs::path folder, std::stop_token stop)
    : m_engine(engine), m_setting(setting), m_case(subject), m_folder(std::move(folder)), m_stop(std::move(stop)),
      m_deadline(Clock::now() + setting.timeout),
      m_player(setting.live || !subject.script ? nullptr : models::ScriptPlayer::start(subject.script)) {
  write_user_config();
}

fs::path Trial::user_config() const {
  return config::user_config_file(planning_environment());
}

platform::Environment Trial::planning_environment() const {
  platform::Environment environment = m_setting.environment;
  environment.set("XDG_CONFIG_HOME", m_folder / "config");
  if (!m_setting.model.empty()) {
    environment.set("AGENTD_MODEL", m_setting.model); // Planning asks whether the agent has any.
  }
  return environment;
}

void Trial::write_user_config() {
  const fs::path usual = config::user_config_file(m_setting.environment);
  fs::create_directories(user_config().parent_path());
  if (m_setting.live) {
    // Links, as both may hold keys.
    fs::create_symlink(usual, user_config());
    fs::create_symlink(config::key_file(usual), config::key_file(user_config()));
    return;
  }
  const auto user = config::user_config_in_force(usual);
  Json settings = {{"default_agent", config::k_builtin_agent}, {"pass_env", user->pass_env}, {"pool_size", 0}};
  settings["sandbox"] = {
      {"level", user->sandbox.level}, {"writable", user->sandbox.writable}, {"readable", user->sandbox.readable}};
  settings["agents"][config::k_builtin_agent]["model"] = k_script_model;
  settings["providers"]["script"]["script"] = m_player ? m_player->id() : "none";
  platform::write_file(user_config(), dump_json(settings, 2));
}

bool Trial::is_builtin() const {
  return config::user_config_in_force(user_config())->agent(m_setting.agent).builtin != nullptr;
}

std::string Trial::commit(const Files& files) const {
  const platform::TemporaryFolder scratch(m_folder);
  const git::Shadow shadow = git::Shadow::create(scratch.path() / "git", m_engine.repository(), m_setting.environment);
  const git::Git git = shadow.git().with_variable("GIT_INDEX_FILE", scratch.path() / "index");
  std::string names;
  std::size_t count = 0;
  for (const auto& [path, content] : files) {
    const std::string name = fmt::format("../{}", ++count);
    platform::write_file(shadow.folder() / name, content);
    names += name + "\n";
  }
  const Strings blobs = split(git.run({"hash-object", "-w", "--no-filters", "--stdin-paths"}, names), '\n');
  Strings entries;
  for (const auto& [path, content] : files) {
    entries.push_back(
        fmt::format("{} {}\t{}", content.starts_with("#!") ? "100755" : "100644", blobs.at(entries.size()), path));
  }
  git.run({"update-index", "--add", "--replace", "-z", "--index-info"}, git::nul_separated(entries));
  return shadow.commit(git.value({"write-tree"}), {}, "The files of a case");
}

engine::RunPlan Trial::plan(const Files& files, std::vector<core::Card> cards) const {
  config::RunFile file{.title = m_case.id, .workspace = core::Workspace::folder, .cards = std::move(cards)};
  file.config.settings = {.agent = m_setting.agent, .max_attempts = 1, .timeout_ms = m_setting.timeout.count()};
  engine::RunPlan plan = engine::plan_run(m_engine.repository(), std::move(file), "", planning_environment());
  plan.run.base = files.empty() ? "" : commit(files);
  return plan;
}

void Trial::mark(core::Run& run) const {
  run.eval = m_setting.eval;
  run.title = fmt::format("{}: {}", m_setting.eval, m_case.id);
  run.place.user_config = user_config();
  run.settings.model = m_setting.model;
}

core::Run Trial::start(engine::RunPlan plan, const std::function<void(const core::Run&)>& prepare) {
  mark(plan.run);
  core::Run run;
  engine::open_run(m_engine, std::move(plan), m_setting.environment, [&](const engine::StoreRun& store_run) {
    m_engine.store().write([&](store::Transaction& transaction) {
      run = store_run(transaction);
      if (prepare) {
        prepare(run);
      }
    });
  });
  m_runs.push_back(run.id);
  return run;
}

core::Run Trial::start_chat(const std::string& message, const Files& files) {
  core::Run run = engine::plan_chat(m_engine.repository(), {m_setting.agent, m_setting.model}, planning_environment());
  mark(run);
  run = engine::open_chat(m_engine, run, m_setting.environment, [](store::Transaction&, const core::Run&) {});
  m_runs.push_back(run.id);
  const fs::path folder = engine::open_chat_workspace(engine::RunSite(m_engine, run));
  for (const auto& [path, content] : files) {
    platform::write_file(folder / path, content);
    fs::permissions(folder / path, content.starts_with("#!") ? fs::perms::owner_exec : fs::perms::none,
                    fs::perm_options::add);
  }
  return m_engine.change_run(run.id, [&](engine::RunEdit& edit) { engine::add_turn(edit, message); });
}

core::Run Trial::wait(const std::string& run_id) const {
  for (;;) {
    const std::int64_t seen = m_engine.store().last_seq();
    core::Run run = m_engine.read_run(run_id);
    if (m_stop.stop_requested()) {
      throw conflict("stopped", "the evaluation was stopped");
    }
    if (run.status != core::RunStatus::running) {
      return run;
    }
    if (Clock::now() >= m_deadline) {
      throw conflict("timeout", fmt::format("{} did not end within {}; --timeout gives it longer", run_id,
                                            format_duration(m_setting.timeout)));
    }
    m_engine.store().wait_past(seen, m_deadline, m_stop);
  }
}

std::optional<std::int64_t> Trial::tokens() const {
  return m_engine.store().read([&](store::Reader& reader) -> std::optional<std::int64_t> {
    const auto count = [](const std::optional<core::Usage>& usage) {
      return usage ? usage->input_tokens + usage->output_tokens : 0;
    };
    std::optional<std::int64_t> sum;
    for (const std::string& run_id : m_runs) {
      for (const core::Message& message : reader.messages(run_id, "", 0, store::k_no_limit)) {
        if (message.role == core::Speaker::assistant && count(message.usage) == 0) {
          return std::nullopt;
        }
      }
      for (const core::Attempt& attempt : attempts_in(reader, run_id)) {
        if (is_agents(attempt) && count(attempt.usage) == 0) {
          return std::nullopt;
        }
        sum = is_agents(attempt) ? sum.value_or(0) + count(attempt.usage) : sum;
      }
    }
    return sum;
  });
}

std::optional<double> Trial::cost_usd() const {
  core::Spending all;
  for (const std::string& run_id : m_runs) {
    const core::Spending spent = m_engine.read_run(run_id).spent;
    all.known_cost_usd += spent.known_cost_usd;
    all.priced += spent.priced;
    all.unpriced += spent.unpriced;
  }
  return all.cost_usd();
}

Check ending_check(engine::Engine& engine, const Setting& setting, const core::Run& run) {
  Check check{"run"};
  for (const core::Attempt& attempt : engine.store().read([&](auto& reader) { return attempts_in(reader, run.id); })) {
    if (is_agents(attempt) && attempt.agent != setting.agent) {
      return {"run", Verdict::error, fmt::format("{} stood in for {}", attempt.agent, setting.agent)};
    }
    if (run.status != core::RunStatus::completed && !attempt.code.empty() && check.status != Verdict::error) {
      check = {"run", contains(codes_of_obstacles(), attempt.code) ? Verdict::error : Verdict::failed,
               fmt::format("{}: {}", attempt.code, attempt.reason)};
    }
  }
  if (run.status == core::RunStatus::cancelled) {
    return {"run", Verdict::error, "it was cancelled"};
  }
  if (run.status != core::RunStatus::completed && check.status == Verdict::passed) {
    return {"run", Verdict::failed, fmt::format("it is {}: {}", name_of(run.status), run.reason)};
  }
  return check;
}

Strings models_in(engine::Engine& engine, const Strings& run_ids) {
  Strings models;
  engine.store().read([&](store::Reader& reader) {
    for (const std::string& run_id : run_ids) {
      for (const core::Attempt& attempt : attempts_in(reader, run_id)) {
        append_new(models, {attempt.model});
      }
      for (const core::Message& message : reader.messages(run_id, "", 0, store::k_no_limit)) {
        append_new(models, {message.model});
      }
    }
  });
  std::erase(models, "");
  return models;
}

void abandon_run(engine::Engine& engine, const std::string& run_id, const std::string& reason) {
  engine.store().write([&](store::Transaction& transaction) {
    if (const auto run = transaction.find_run(run_id); run && !run->has_ended()) {
      engine.change_run(transaction, run_id, [&](engine::RunEdit& edit) { core::cancel_run(edit.state, reason); });
    }
  });
}

} // namespace agentd::evals
