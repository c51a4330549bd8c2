#include "agentd/attachments/uploads.hpp"
#include "agentd/config/reports.hpp"
#include "agentd/core/report_rules.hpp"
#include "agentd/engine/agent_desk.hpp"
#include "agentd/engine/attempt_replay.hpp"
#include "agentd/engine/decisions.hpp"
#include "agentd/engine/guard.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/run_jobs.hpp"
#include "agentd/engine/steering.hpp"
#include "agentd/engine/turn_watch.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

/// The conversation of the task's last attempt by this agent, which may be this one.
std::optional<runtimes::Conversation> conversation_of(const OngoingAttempt& attempt) {
  std::optional<runtimes::Conversation> conversation;
  const auto add = [&](const core::Attempt& turn) {
    if (turn.session_id.empty() || turn.agent != attempt.record.agent) {
      return;
    }
    if (!conversation || conversation->session_id != turn.session_id) {
      conversation = {.session_id = turn.session_id, .used = {.cost_usd = 0}};
    }
    conversation->used = turn.usage ? conversation->used + *turn.usage : conversation->used;
    conversation->directory = turn.worktree;
  };
  std::ranges::for_each(attempt.earlier, add);
  add(attempt.record);
  return conversation;
}

/// Notes hold until an attempt completes.
std::string feedback_for(OngoingAttempt& attempt) {
  Strings seen = attempt.record.notes;
  for (auto earlier = attempt.earlier.rbegin();
       earlier != attempt.earlier.rend() && earlier->status != core::AttemptStatus::completed; ++earlier) {
    append_new(seen, earlier->notes);
  }
  return fmt::format("{}\n\n{}\n\n{}{}", attempt.record.feedback, attempt.note,
                     seen.empty() ? "" : "The owner has noted before: " + join(seen, "\n") + "\n\n",
                     take_notes(attempt.engine, attempt.key));
}

/// A Reviewer sees the run's change, and a Leader what its Worker changed last.
std::string change_to_review(const OngoingAttempt& attempt) {
  if (attempt.card.role == core::Role::reviewer) {
    return describe_change(attempt.site, attempt.site.run.base, attempt.record.start_tree);
  }
  if (attempt.card.reviews.empty()) {
    return "";
  }
  const core::Attempt work = attempt.engine.store().read(
      [&](store::Reader& reader) { return reader.attempts(attempt.key.run_id, attempt.card.reviews).back(); });
  return work.audit ? describe_change(attempt.site, work.start_commit, work.audit->tree) : "";
}

/// What a prompt says of other tasks depends on when it is made, so the trail has that moment.
std::string write_prompt(OngoingAttempt& attempt) {
  const std::string feedback = feedback_for(attempt);
  const core::Run& run = attempt.site.run;
  const Exhibits exhibits{
      change_to_review(attempt),
      attachments::describe_attachments(attachments_folder(attempt.site.repository, run.id), run.attachments)};
  const Playback::Floor floor = attempt.recorded != nullptr ? take_floor(attempt) : nullptr;
  std::string prompt = attempt.engine.store().read([&](store::Reader& reader) {
    attempt.trail.prompted_at.push_back(reader.last_seq());
    attempt.note_studio(reader, run.studio);
    return make_prompt(reader, run, attempt.card, feedback, Place::worktree, exhibits);
  });
  platform::write_file(attempt.folder / "prompt.md", prompt);
  attempt.leave_trail();
  return prompt;
}

runtimes::AgentResult run_agent(OngoingAttempt& attempt, const Worktree& worktree, const config::AgentProfile& profile,
                                TurnWatch& watch) {
  const core::Card& card = attempt.card;
  const TaskTokens::Issued token(attempt.engine.tokens(), attempt.key, card.role);
  platform::Command command = attempt.command(card.command.empty() && !profile.builtin ? &profile : nullptr);
  command.input = write_prompt(attempt);
  command.environment.set("AGENTD_RESULT", worktree.result_file());
  command.environment.set(runtimes::k_url_variable, attempt.engine.url());
  command.environment.set(runtimes::k_token_variable, token.text());

  attempt.log().heading(card.command.empty() ? "agent: " + profile.name : "command: " + card.command);
  return watch.run(
      {.command = std::move(command),
       .resume = conversation_of(attempt),
       .objection_to = [&](const core::Action& action) { return objection_to(attempt.engine, attempt.key, action); }});
}

void judge_turn(OngoingAttempt& attempt, const runtimes::AgentResult& agent, TurnWatch& watch) {
  const bool stopped = agent.ending == platform::Ending::stopped;
  if (stopped) {
    watch.end_as_stopped();
  }
  if (stopped || agent.code.empty() || (agent.code == "budget_exceeded" && watch.end_if_over_budget())) {
    return;
  }
  const std::string name = attempt.record.agent;
  if (agent.remedy == runtimes::Remedy::wait) {
    attempt.end(core::AttemptStatus::interrupted, agent.code, agent.reason);
    attempt.on_finish = [name, agent](RunEdit& edit) {
      AgentDesk::pause(
          edit, name,
          {agent.reason, agent.resets_in, agent.conclusion.usage.value_or(core::Usage()).output_tokens > 0});
    };
    return;
  }
  if (agent.remedy == runtimes::Remedy::stop && name != attempt.card.agent) {
    // Its own agent can still do the task, once that has rested.
    attempt.end(core::AttemptStatus::interrupted, agent.code, agent.reason);
    attempt.stops_agent = agent.reason;
    attempt.on_finish = [agent](RunEdit& edit) {
      append_new(edit.run.warnings, {"a fallback cannot be used: " + agent.reason});
    };
    return;
  }
  attempt.fail(agent.code, agent.reason, agent.output);
  if (agent.remedy == runtimes::Remedy::stop) {
    attempt.outcome.worth_retrying = false;
    attempt.stops_agent = agent.reason;
  }
}

/// From its file, else from record_result, else from its last message.
void collect_result(OngoingAttempt& attempt, const Worktree& worktree, const std::string& final_message,
                    bool is_command) {
  std::optional<core::ResultReport>& result = attempt.record.result;
  const bool has_file = fs::exists(fs::symlink_status(worktree.result_file()));
  const core::Run& run = attempt.site.run;
  const bool is_agent_case = !run.eval.empty() && !run.research && attempt.card.mode != core::Mode::fix;
  attempt.may_change_nothing =
      is_command || is_agent_case || has_file || result ||
      std::ranges::count(attempt.earlier, core::AttemptStatus::completed, &core::Attempt::status) > 0;
  try {
    if (has_file &&
        !fs::is_regular_file(fs::symlink_status(worktree.result_file()))) { // A link could name a hidden file.
      throw bad_input("invalid_result", "$AGENTD_RESULT is not a plain file");
    }
    if (has_file) {
      const auto document = config::Document::parse(
          platform::read_file(worktree.result_file(), config::k_max_report_bytes).value_or(""), "$AGENTD_RESULT");
      result = config::read_result(config::Field(document), worktree.folder());
    } else if (!result && attempt.going() && (decides(attempt.card.role) || attempt.site.run.is_thread())) {
      result = {.summary = head(trim(final_message), config::k_max_report_bytes)}; // It is for a person, as it stands.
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
  if (attempt.going() && attempt.site.run.is_thread() && result && result->summary.empty()) {
    attempt.fail("no_answer", "it gave no answer");
  }
}

/// For an attempt with no agent to run. A daemon that takes over must find its worktree.
void pass_to_audit(OngoingAttempt& attempt) {
  attempt.save_and_enter(core::Phase::auditing);
}

/// The owner's edit takes the agent's place, and is then audited and checked like its work.
void apply_edit(OngoingAttempt& attempt) {
  const core::ResultEdit changes = attempt.engine.store().read(
      [&](store::Reader& reader) { return reader.steering(attempt.key.run_id, attempt.key.task_id).edit; });
  core::ResultReport before;
  for (const core::Attempt& earlier : attempt.earlier) {
    before = earlier.result.value_or(before);
  }
  attempt.record.result = {.summary = changes.summary.value_or(before.summary),
                           .handoff_notes = changes.handoff_notes.value_or(before.handoff_notes),
                           .risks = before.risks};
  pass_to_audit(attempt);
  attempt.log().heading("the owner's edit");
  if (!changes.patch.empty()) {
    platform::Command apply = attempt.command();
    apply.arguments = {"git", "apply", "--whitespace=nowarn", "-"};
    apply.input = changes.patch;
    const platform::ProcessResult applied = platform::run_process(apply);
    if (!applied.succeeded()) {
      attempt.fail("invalid_patch", "the owner's patch does not apply: " + std::string(trim(applied.err)));
    }
  }
}

/// An agent whose attempt was interrupted only after its turn is not paid to do that again.
bool take_over_finished_turn(OngoingAttempt& attempt) {
  if (attempt.earlier.empty() || !attempt.note.empty()) {
    return false;
  }
  const core::Attempt& last = attempt.earlier.back();
  const bool stands = last.status == core::AttemptStatus::interrupted && last.turn_finished && last.audit &&
                      last.audit->ok() && last.feedback == attempt.record.feedback &&
                      last.agent == attempt.record.agent &&
                      (attempt.is_worker() || last.start_tree == attempt.record.start_tree) &&
                      attempt.engine.store().read([&](store::Reader& reader) {
                        return reader.steering(attempt.key.run_id, attempt.key.task_id).notes.empty();
                      });
  if (stands) {
    attempt.record.result = last.result;
    attempt.record.decision = last.decision;
    attempt.record.refusal = last.refusal;

    attempt.record.sandbox = last.sandbox;
    attempt.record.turn_finished = true;
    attempt.log().heading(fmt::format("attempt {} had finished its work, which is only checked again", last.number));
    pass_to_audit(attempt);
  }
  return stands;
}

/// An outside agent or a command is not started, but must be asked what it was asked then.
void check_recorded_prompt(OngoingAttempt& attempt) {
  const RecordedAttempt& recorded = *attempt.recorded;
  attempt.log().heading("from the recording: " + attempt.record.agent);
  if (recorded.trail.prompted_at.empty()) {
    return;
  }
  // The owner's notes may have come in the prompt or through a hook.
  const auto comparable = [&](const std::string& prompt) {
    const std::string masked = without_keys(prompt, attempt.site.run.place.user_config, attempt.site.environment);
    return recorded.record.notes.empty() ? masked : without_section(masked, "Feedback on your earlier attempts");
  };
  require_same_prompt(attempt, comparable(recorded_file(attempt, "prompt.md")), comparable(write_prompt(attempt)));
}

void replay_turn(OngoingAttempt& attempt, const Worktree& worktree) {
  if (!attempt.recorded->was_built_in()) {
    check_recorded_prompt(attempt);
    return;
  }
  const config::AgentProfile profile = recorded_profile(attempt);
  TurnWatch watch(attempt, profile);
  runtimes::AgentResult agent;
  for (std::size_t turn = 0; turn < attempt.recorded->trail.outfits.size() && agent.code.empty(); ++turn) {
    attempt.save_and_enter(core::Phase::working);
    agent = run_agent(attempt, worktree, profile, watch);
    close_turn(attempt, watch, agent);
  }
  if (!agent.code.empty()) {
    attempt.fail(agent.code, agent.reason);
  }
  collect_result(attempt, worktree, agent.conclusion.final_message, false);
  attempt.record.turn_finished = attempt.going();
}

} // namespace

void run_turn(OngoingAttempt& attempt) {
  if (!attempt.going() || !attempt.worktree) {
    return;
  }
  const core::Card& card = attempt.card;
  attempt.record.sandbox = attempt.site.sandbox_level();
  if (attempt.task.task.by_owner) {
    apply_edit(attempt);
    return;
  }
  if (accept_owners_edit(attempt)) {
    pass_to_audit(attempt);
    return;
  }
  if (attempt.recorded != nullptr) {
    replay_turn(attempt, *attempt.worktree);
    return;
  }
  if (take_over_finished_turn(attempt)) {
    return;
  }
  if (require_member(attempt); !attempt.going()) {
    return;
  }
  const config::AgentProfile profile =
      card.command.empty()
          ? config::user_config_in_force(attempt.site.run.place.user_config)->agent(attempt.record.agent)
          : runtimes::shell_profile(card.command);
  const bool is_command = profile.runtime == config::RuntimeKind::command;
  const std::string hooks_before = hooks_mark(attempt.site.repository);
  TurnWatch watch(attempt, profile);
  attempt.save_and_enter(core::Phase::working, [&](RunEdit& edit) { watch.book(edit); });
  runtimes::AgentResult agent;
  do {
    agent = {};
    if (!watch.end_if_over_budget()) {
      attempt.guarded([&] { agent = run_agent(attempt, *attempt.worktree, profile, watch); });
    }
  } while (close_turn(attempt, watch, agent));

  if (hooks_before != hooks_mark(attempt.site.repository)) {
    attempt.warnings.push_back(
        {"The repository's git hooks changed while it ran; inspect them before landing", "", card.id});
  }
  judge_turn(attempt, agent, watch);
  collect_result(attempt, *attempt.worktree, agent.conclusion.final_message, is_command);
  attempt.record.turn_finished = attempt.going();
}

} // namespace agentd::engine
