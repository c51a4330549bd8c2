#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/engine/trail.hpp"
#include "agentd/engine/worktree.hpp"

namespace agentd::engine {

class Playback;
struct RecordedAttempt;

/// An attempt while a job works on it. The first step that fails decides its outcome; later ones only add feedback.
class OngoingAttempt {
public:
  OngoingAttempt(Engine& engine, const AttemptKey& key, std::stop_token stop, store::Reader& reader);

  /// Whether nothing has gone wrong so far.
  bool going() const { return outcome.status == core::AttemptStatus::completed; }
  bool is_worker() const { return card.role == core::Role::worker; }
  bool has_work_to_merge() const { return is_worker() && record.audit && !record.audit->changes.empty(); }
  core::Scope scope() const { return {card.allowed_paths, card.blocked_paths, site.run.settings.exemptions}; }

  void end(core::AttemptStatus status, const std::string& code, const std::string& reason,
           const std::string& detail = "");
  void fail(const std::string& code, const std::string& reason, const std::string& detail = "");

  /// If it was the owner who stopped it, the scheduler knows and calls it cancelled.
  void note_stop();

  /// Runs a step; an exception fails the attempt.
  void guarded(const std::function<void()>& step);

  void judge_checks(const std::vector<core::Check>& checks, const std::string& code, std::string_view kind);

  /// Ends it as its agent reported, unless that was "completed".
  void judge_report();

  /// Stores the next phase, with whatever else `also` does. A task that is being cancelled keeps that phase.
  void enter(core::Phase phase, const Engine::Edit& also = nullptr);

  /// The same, storing `record` first.
  void save_and_enter(core::Phase phase, const Engine::Edit& also = nullptr);

  /// How to run a program for this task: in its worktree or its conversation's folder, or else in the checkout.
  platform::Command command_for(Occupant occupant) const;
  platform::Command command(const config::AgentProfile* agent = nullptr) const { return command_for({.agent = agent}); }
  OutputLog& log();

  /// Puts the studio into its trail as it is now, if the user has one of that name.
  void note_studio(store::Reader& reader, const std::string& name);

  /// Writes its trail, with how it has gone wrong if it has.
  void leave_trail();

  /// Stores the attempt as ended, with all that follows from that.
  void finish();

  Engine& engine;
  const AttemptKey key;
  const std::shared_ptr<Playback> playback;
  RecordedAttempt* const recorded; ///< Null unless it is replayed.
  const std::stop_token stop;      ///< In a replay the playback's, as what stopped the original is in the recording.
  const RunSite site;
  const fs::path folder;
  const store::TaskRecord task; ///< As it was when the job began.
  core::Card card;
  std::vector<core::Attempt> earlier;
  core::Attempt record;
  core::Outcome outcome;
  std::optional<Worktree> worktree;
  bool handed_over = false;       ///< The worktree may hold the agent's work.
  bool may_change_nothing = true; ///< Not so for a Worker that only talked.
  std::vector<core::AuditItem> warnings;
  std::string note; ///< For the agent, about its worktree.
  std::string merged_tree;
  std::optional<core::Approval> question; ///< To ask if the task is stuck afterwards.
  Engine::Edit on_finish;                 ///< Joins the transaction that ends it.
  std::string stops_agent;                ///< Why the run is not to start its agent again, or "".
  Trail trail;

private:
  std::optional<OutputLog> m_log;
};

// The steps, in the order in which they come.

/// Makes the worktree, with an earlier attempt's work in it.
void prepare_worktree(OngoingAttempt& attempt);

/// Takes up the worktree that an earlier job made, if it made one.
void reopen_worktree(OngoingAttempt& attempt);

/// Runs the agent or command, and collects its result.
void run_turn(OngoingAttempt& attempt);

/// Snapshots and audits the worktree, and keeps its files under a ref. It does so whatever has gone wrong before.
void audit_worktree(OngoingAttempt& attempt);

/// Merges into the run branch, or applies to the checkout. The caller holds the lock for that until `finish`.
void merge_work(OngoingAttempt& attempt);

} // namespace agentd::engine
