#pragma once

#include "agentd/engine/environments.hpp"
#include "agentd/engine/holders.hpp"
#include "agentd/engine/jobs.hpp"
#include "agentd/engine/run_edit.hpp"
#include "agentd/engine/task_tokens.hpp"
#include "agentd/git/repository.hpp"
#include "agentd/store/store.hpp"

namespace agentd::engine {

class AgentDesk;
class Drafts;
class Meter;

/// For steps that span git and the store. Never taken on the writer's thread.
struct Locks {
  std::mutex default_run; ///< From finding that there is no default run until one is open.
  std::mutex opening;     ///< From choosing a new run's id until the run is stored.
  std::mutex tip;         ///< From reading a run's tip until its new tip is stored.
  std::mutex landing;     ///< While a run is landed or deleted.
};

/// Carries out the scheduler's decisions. Every change to a run goes through `change_run`, on the store's writer
/// thread, so rules never race; the work that a change calls for starts only once the change is on disk.
class Engine {
public:
  using Edit = std::function<void(RunEdit&)>;

  Engine(git::Repository repository, store::Store& store, std::string url);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine() { shut_down(); }

  /// Applies `edit`, lets the scheduler advance, and stores the result with its events. Returns the run.
  core::Run change_run(store::Transaction& transaction, const std::string& run_id, const Edit& edit);

  /// The same in a transaction of its own. Blocks until it is on disk.
  core::Run change_run(const std::string& run_id, const Edit& edit);

  /// For a job's outcome, which must not be lost: tries again while the store fails, until the daemon stops.
  void record_outcome(const std::string& run_id, const Edit& edit);

  /// The run as last committed. Throws `unknown_run`.
  core::Run read_run(const std::string& run_id);

  /// The run if it is in memory, else null. Only for use inside a transaction.
  const core::Run* run_at_hand(const std::string& run_id) const;

  /// Looks at a run's whole state.
  void inspect_run(store::Transaction& transaction, const std::string& run_id,
                   const std::function<void(const core::RunState&)>& look);

  void delete_run(store::Transaction& transaction, const std::string& run_id);

  /// Resumes the runs that the last daemon left unfinished.
  void recover();

  /// Interrupts attempts, keeping their files, and waits for them. The next daemon goes on from there.
  void shut_down();
  bool is_shutting_down() const { return m_jobs.closing().stop_requested(); }
  Millis idle_for() const { return m_jobs.idle_for(); }

  const git::Repository& repository() const { return m_repository; }
  store::Store& store() { return m_store; }
  Environments& environments() { return m_environments; }
  TaskTokens& tokens() { return m_tokens; }
  const std::string& url() const { return m_url; }

  Holders& holders() { return m_holders; }
  Locks& locks() { return m_locks; }
  Jobs& jobs() { return m_jobs; }
  Meter& meter() { return *m_meter; }
  Drafts& drafts() { return *m_drafts; }

  /// Only for use inside a transaction.
  AgentDesk& agents() { return *m_agents; }

  /// Stops the run's launched attempts once the change is stored. They keep their files and use up nothing.
  void interrupt_attempts(RunEdit& edit);

  /// Replaces any watch on the same task, which renews a lease that has no holder.
  void start_lease_watch(const AttemptKey& key);

private:
  core::RunState& state_of(store::Transaction& transaction, const std::string& run_id);
  void advance(RunEdit& edit);
  void carry_out(RunEdit& edit, const core::Decisions& decisions);
  void stop_jobs_not_wanted(RunEdit& edit, const std::set<core::Position>& changed);
  void resume(RunEdit& edit);

  const git::Repository m_repository;
  store::Store& m_store;
  const std::string m_url;
  Environments m_environments;
  TaskTokens m_tokens;
  Holders m_holders;
  Locks m_locks;
  std::shared_ptr<AgentDesk> m_agents;
  std::shared_ptr<Meter> m_meter;
  std::shared_ptr<Drafts> m_drafts;
  std::map<std::string, core::RunState> m_states; ///< Of runs that have not ended. Only the writer's thread uses it.
  Jobs m_jobs;
};

} // namespace agentd::engine
