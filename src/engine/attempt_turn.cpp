#include "agentd/config/reports.hpp"
#include "agentd/core/report_rules.hpp"
#include "agentd/engine/ongoing_attempt.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/run_jobs.hpp"
#include "agentd/runtimes/agent_process.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

runtimes::AgentResult run_agent(OngoingAttempt& attempt, const Worktree& worktree,
                                const config::AgentProfile& profile) {
  const core::Card& card = attempt.card;
  const TaskTokens::Issued token(attempt.engine.tokens(), attempt.key, card.role);
  platform::Command command = attempt.command(&profile);
  command.input = attempt.engine.store().read([&](store::Reader& reader) {
    return make_prompt(reader, attempt.site.run, card, attempt.record.feedback + "\n\n" + attempt.note);
  });
  command.environment.set("AGENTD_RESULT", worktree.result_file());
  command.environment.set(runtimes::k_url_variable, attempt.engine.url());
  command.environment.set(runtimes::k_token_variable, token.text());
  platform::write_file(attempt.folder / "prompt.md", command.input);
  OutputLog& log = attempt.log();
  log.heading(card.command.empty() ? "agent: " + card.agent : "command: " + card.command);
  return runtimes::run_agent(
      profile, {.command = std::move(command), .on_output = [&](std::string_view chunk) { log.write(chunk); }});
}

/// From its file, else from record_result, else from its last message.
void collect_result(OngoingAttempt& attempt, const Worktree& worktree, const std::string& final_message,
                    bool is_command) {
  std::optional<core::ResultReport>& result = attempt.record.result;
  const bool has_file = fs::exists(fs::symlink_status(worktree.result_file()));
  attempt.may_change_nothing =
      is_command || has_file || result ||
      std::ranges::count(attempt.earlier, core::AttemptStatus::completed, &core::Attempt::status) > 0;
  try {
    if (has_file && !fs::is_regular_file(worktree.result_file())) {
      throw bad_input("invalid_result", "$AGENTD_RESULT is not a plain file");
    }
    if (has_file) {
      const auto document = config::Document::parse(
          platform::read_file(worktree.result_file(), config::k_max_report_bytes).value_or(""), "$AGENTD_RESULT");
      result = config::read_result(config::Field(document), worktree.folder());
    } else if (!result && attempt.going()) {
      result = config::read_final_message(final_message, worktree.folder());
    }
  } catch (const Error& error) {
    attempt.fail("invalid_result", fmt::format("its result report cannot be read: {}", error.what()));
  }
  if (const std::string contradiction = result ? core::contradiction_in(attempt.card, *result) : "";
      !contradiction.empty()) {
    attempt.fail(core::code_of(contradiction), contradiction);
  }
  attempt.judge_report();
}

} // namespace

void run_turn(OngoingAttempt& attempt) {
  if (!attempt.going() || !attempt.worktree) {
    return;
  }
  const core::Card& card = attempt.card;
  const AttemptKey& key = attempt.key;
  const config::AgentProfile profile =
      card.command.empty() ? config::load_user_config(attempt.site.run.place.user_config).agent(card.agent)
                           : runtimes::shell_profile(card.command);
  const std::string hooks_before = hooks_mark(attempt.site.repository);
  attempt.enter(core::Phase::working,
                [&](RunEdit& edit) { edit.transaction.save_attempt(key.run_id, attempt.record); });
  const runtimes::AgentResult agent = run_agent(attempt, *attempt.worktree, profile);
  // Once the phase has moved on, no result is accepted; so this read sees every one that was acknowledged.
  attempt.enter(core::Phase::auditing, [&](RunEdit& edit) {
    attempt.record.result = edit.transaction.attempt(key.run_id, key.task_id, key.number).result;
  });

  if (hooks_before != hooks_mark(attempt.site.repository)) {
    attempt.warnings.push_back(
        {"The repository's git hooks changed while it ran; inspect them before landing", "", card.id});
  }
  attempt.record.session_id = agent.conclusion.session_id;
  attempt.record.usage = agent.conclusion.usage;
  if (agent.ending == platform::Ending::stopped) {
    attempt.note_stop();
  } else if (!agent.code.empty()) {
    attempt.outcome.worth_retrying = agent.remedy == runtimes::Remedy::retry;
    attempt.fail(agent.code, agent.reason, agent.output);
  }
  collect_result(attempt, *attempt.worktree, agent.conclusion.final_message,
                 profile.runtime == config::RuntimeKind::command);
}

} // namespace agentd::engine
