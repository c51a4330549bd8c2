#include "agentd/evals/runner.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/engine/agent_home.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/models/catalog.hpp"
#include "agentd/models/script.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/evals.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

#include <atomic>
#include <set>

namespace agentd::evals {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t k_longest_reason = 2000;

std::string job_name(const std::string& id) {
  return "eval " + id;
}

fs::path eval_folder(const engine::Engine& engine, const std::string& id) {
  return engine.repository().state_folder() / "evals" / id;
}

std::vector<core::Run> runs_of(engine::Engine& engine, const std::string& id) {
  return engine.store().read([&](store::Reader& reader) {
    return store::runs_by_origin(reader, {.eval = id}, store::k_newest, store::k_no_limit);
  });
}

void save(store::Transaction& transaction, const Evaluation& evaluation, const std::string& event, Json data) {
  store::save_eval(transaction, evaluation);
  data["eval"] = evaluation.id;
  transaction.emit(event, "", "", data);
}

void save_ending(engine::Engine& engine, Evaluation& evaluation) {
  evaluation.ended_at = platform::timestamp();
  engine.store().write([&](store::Transaction& transaction) {
    save(transaction, evaluation, "eval.ended", {{"status", evaluation.status}});
  });
}

/// Settles the agent, and returns the model that it will ask if agentd knows that.
std::string settle_agent(Setting& setting) {
  const fs::path file = config::user_config_file(setting.environment);
  const config::UserConfig user = config::load_user_config(file);
  if (!setting.live) {
    setting.agent = config::k_builtin_agent;
    return k_script_model;
  }
  const config::AgentProfile& profile =
      setting.agent.empty() ? engine::builtin_profile(user, "") : user.agent(lower(setting.agent));
  setting.agent = profile.name;
  if (profile.builtin) {
    const models::Catalog catalog(user, config::with_key_file(setting.environment, file));
    return catalog.choose(profile, "chat", setting.model, {}).front().id;
  }
  if (!setting.model.empty()) {
    throw bad_input("not_builtin",
                    fmt::format("--model is for a built-in agent; set the model of {} in its profile", profile.name));
  }
  platform::Environment environment = setting.environment;
  environment.overlay(profile.env);
  if (!environment.find_program(profile.program)) {
    throw bad_input("tool_missing", fmt::format(R"(the agent "{}" needs the program "{}", which is not in PATH)",
                                                profile.name, profile.program));
  }
  return profile.model;
}

void check_script(const models::ScriptPlayer& player, std::vector<Check>& checks) {
  checks.insert(checks.begin(), check_of("script.complete", player.problems(), Verdict::error));
  if (player.injects_failures()) {
    checks.push_back(check_of("script.failures", player.unfired_failures(), Verdict::error));
  }
}

Secrets secrets_in(const platform::Environment& environment) {
  const fs::path file = config::user_config_file(environment);
  return engine::known_secrets(config::load_user_config(file), config::with_key_file(environment, file));
}

/// Works through the trials of one evaluation, several at a time.
class Runner {
public:
  Runner(engine::Engine& engine, Order order, Secrets secrets, Evaluation evaluation, std::stop_token stop)
      : m_engine(engine), m_order(std::move(order)), m_secrets(std::move(secrets)), m_stop(std::move(stop)),
        m_evaluation(std::move(evaluation)) {}

  void run() {
    {
      std::vector<std::jthread> workers;
      workers.reserve(m_order.parallel);
      while (std::ssize(workers) < m_order.parallel) {
        workers.emplace_back([this] { work(); });
      }
    }
    if (std::ranges::all_of(m_evaluation.cases, [](const CaseResult& result) { return result.status.has_value(); })) {
      m_order.gate.settle(m_evaluation);
    } else {
      m_evaluation.status =
          m_stop.stop_requested() && !m_engine.is_shutting_down() ? Status::cancelled : Status::interrupted;
    }
    save_ending(m_engine, m_evaluation);
  }

private:
  void work() {
    const auto repeats = static_cast<std::size_t>(m_order.repeats);
    for (std::size_t next = m_next++; next < m_order.suite.size() * repeats && !m_stop.stop_requested();
         next = m_next++) {
      try {
        TrialResult result = try_case(*m_order.suite[next / repeats], next + 1);
        if (!m_stop.stop_requested()) {
          record(next / repeats, std::move(result));
        }
      } catch (const std::exception& error) {
        log::error(fmt::format("{}: {}", m_evaluation.id, error.what()));
      }
    }
  }

  Grade grade_of(const Case& subject, Trial& trial) const {
    const auto started = Clock::now();
    Grade grade = subject.run(trial);
    grade.metrics.emplace("latency_ms", std::chrono::duration_cast<Millis>(Clock::now() - started).count());
    if (const auto tokens = trial.tokens()) {
      grade.metrics.emplace("total_tokens", *tokens);
    }
    if (const auto cost = trial.cost_usd()) {
      grade.metrics.emplace("cost_usd", *cost);
    }
    if (trial.player() != nullptr) {
      check_script(*trial.player(), grade.checks);
    }
    grade.score = grade.metrics["score"] = verdict_of(grade.checks) == Verdict::error ? 0 : grade.score;
    std::ranges::move(m_order.gate.check_metrics(subject, grade.metrics), std::back_inserter(grade.checks));
    return grade;
  }

  TrialResult try_case(const Case& subject, std::size_t number) const {
    const auto started = Clock::now();
    std::optional<Trial> trial;
    Grade grade;
    try {
      trial.emplace(m_engine, m_order.setting, subject,
                    eval_folder(m_engine, m_order.setting.eval) / std::to_string(number), m_stop);
      grade = grade_of(subject, *trial);
    } catch (const std::exception&) {
      const Error error = to_error(std::current_exception());
      grade = {.checks = {{error.code(), Verdict::error, error.what()}}, .metrics = {{"score", 0}}};
    }
    TrialResult result{.status = verdict_of(grade.checks),
                       .score = grade.score,
                       .runs = trial ? trial->runs() : Strings(),
                       .checks = without_keys(std::move(grade.checks)),
                       .metrics = std::move(grade.metrics),
                       .duration_ms = std::chrono::duration_cast<Millis>(Clock::now() - started).count()};
    for (const auto& [name, content] : grade.content) {
      result.digests[name] = sha256_hex(content);
    }
    for (const std::string& run_id : result.runs) {
      abandon_run(m_engine, run_id, "its case has ended");
    }
    return result;
  }

  /// Results are meant to be published by CI, and an outside agent's words have passed no mask.
  std::vector<Check> without_keys(std::vector<Check> checks) const {
    for (Check& check : checks) {
      check.reason = head(m_secrets.mask(check.reason), k_longest_reason);
      for (std::string& evidence : check.evidence) {
        evidence = head(m_secrets.mask(evidence), k_longest_reason);
      }
    }
    return checks;
  }

  void record(std::size_t index, TrialResult trial) {
    const Strings models = models_in(m_engine, trial.runs);
    const std::lock_guard lock(m_mutex);
    m_models.insert(models.begin(), models.end());
    m_evaluation.model = m_models.empty() ? m_evaluation.model : join({m_models.begin(), m_models.end()});
    CaseResult& result = m_evaluation.cases[index];
    result.trials.push_back(std::move(trial));
    if (std::ssize(result.trials) == m_order.repeats) {
      Gate::settle(result, m_evaluation.mode);
      m_engine.store().write([&](store::Transaction& transaction) {
        save(transaction, m_evaluation, "eval.progressed", {{"case", result.id}, {"status", result.status}});
      });
    }
  }

  engine::Engine& m_engine;
  const Order m_order;
  const Secrets m_secrets;
  const std::stop_token m_stop;
  std::atomic<std::size_t> m_next = 0;
  std::mutex m_mutex;
  std::set<std::string> m_models;
  Evaluation m_evaluation;
};

} // namespace

Evaluation start_evaluation(engine::Engine& engine, Order order,
                            const std::function<void(store::Transaction&, const Evaluation&)>& also) {
  const std::string model = settle_agent(order.setting);
  const Secrets secrets = secrets_in(order.setting.environment);
  Evaluation evaluation{.title = order.title,
                        .mode = order.setting.live ? Mode::live : Mode::offline,
                        .agent = order.setting.agent,
                        .model = model,
                        .live_search = order.setting.live_search,
                        .repeats = order.repeats,
                        .created_at = platform::timestamp()};
  for (const auto& subject : order.suite) {
    evaluation.cases.push_back(
        {subject->id, subject->kind, subject->name, subject->category, subject->priority, subject->file});
  }
  order.gate.align(evaluation);
  engine.store().write([&](store::Transaction& transaction) {
    order.setting.eval = evaluation.id = store::take_eval_id(transaction);
    save(transaction, evaluation, "eval.started", {{"title", evaluation.title}});
    also(transaction, evaluation);
    transaction.after_commit([&engine, order, secrets, evaluation] {
      engine.jobs().start(job_name(evaluation.id), [&engine, order, secrets, evaluation](const std::stop_token& stop) {
        platform::remove_tree(eval_folder(engine, evaluation.id));
        Runner(engine, order, secrets, evaluation, stop).run();
      });
    });
  });
  return evaluation;
}

void cancel_evaluation(engine::Engine& engine, const std::string& id) {
  engine.jobs().stop(job_name(id));
}

void delete_evaluation(engine::Engine& engine, const std::string& id) {
  if (engine.store().read([&](store::Reader& reader) { return contains(store::running_evals(reader), id); })) {
    throw conflict("eval_running", id + " is running; cancel it first");
  }
  for (const core::Run& run : runs_of(engine, id)) {
    engine::delete_run(engine, run.id, true);
  }
  engine.store().write([&](store::Transaction& transaction) { store::delete_eval(transaction, id); });
  platform::remove_tree(eval_folder(engine, id));
}

void end_interrupted(engine::Engine& engine) {
  for (const std::string& id : engine.store().read(store::running_evals)) {
    for (const core::Run& run : runs_of(engine, id)) {
      abandon_run(engine, run.id, "its evaluation was interrupted");
    }
    auto evaluation =
        engine.store().read([&](store::Reader& reader) { return store::eval_named(reader, id); }).get<Evaluation>();
    evaluation.status = Status::interrupted;
    save_ending(engine, evaluation);
  }
}

} // namespace agentd::evals
