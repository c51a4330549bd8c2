#include "agentd/engine/engine.hpp"

#include "agentd/engine/agent_desk.hpp"
#include "agentd/engine/approvals.hpp"
#include "agentd/engine/attempt_job.hpp"
#include "agentd/engine/claims.hpp"
#include "agentd/engine/drafts.hpp"
#include "agentd/engine/meter.hpp"
#include "agentd/engine/notices.hpp"
#include "agentd/engine/outage.hpp"
#include "agentd/engine/run_endings.hpp"
#include "agentd/engine/run_jobs.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

#include <future>

namespace agentd::engine {
namespace {

std::string attempt_job_name(const std::string& run_id, const std::string& task_id) {
  return run_id + "/" + task_id;
}
std::string lease_job_name(const std::string& run_id, const std::string& task_id) {
  return run_id + "/" + task_id + " lease";
}
std::string verification_job_name(const std::string& run_id) {
  return run_id + " checks";
}

} // namespace

Engine::Engine(git::Repository repository, store::Store& store, std::string url)
    : m_repository(std::move(repository)), m_store(store), m_url(std::move(url)),
      m_agents(std::make_shared<AgentDesk>(*this)), m_meter(std::make_shared<Meter>()),
      m_drafts(std::make_shared<Drafts>()) {}

core::RunState& Engine::state_of(store::Transaction& transaction, const std::string& run_id) {
  const auto found = m_states.find(run_id);
  return found != m_states.end() ? found->second
                                 : m_states.emplace(run_id, load_run_state(transaction, run_id)).first->second;
}

core::Run Engine::change_run(store::Transaction& transaction, const std::string& run_id, const Edit& edit) {
  core::RunState& state = state_of(transaction, run_id);
  const core::Run before = state.run;
  const std::vector<core::Finding> findings_before = state.serious_findings;
  const std::vector<core::Approval> approvals_before = state.approvals;
  RunEdit editing(transaction, state);
  try {
    edit(editing);
  } catch (const std::exception&) {
    // Most refusals come before any task has changed, and must not cost a large run its place in memory.
    state.run = before;
    state.serious_findings = findings_before;
    state.approvals = approvals_before;
    if (state.tasks.has_changes() || before.has_ended()) {
      m_states.erase(run_id);
    }
    throw;
  }
  transaction.on_rollback([this, run_id] { m_states.erase(run_id); });

  if (before.has_ended() && !state.run.has_ended()) {
    on_run_reopened(editing);
  }
  if (!is_shutting_down()) {
    advance(editing);
  } else if (!state.run.has_ended()) {
    state.run.status = core::RunStatus::running; // So that the next daemon advances it.
  }
  m_agents->follow_up(editing);
  stop_jobs_not_wanted(editing, editing.save_tasks());
  if (state.run.has_ended() && state.run.status != before.status && state.run.kind == core::RunKind::work) {
    on_run_ended(*this, editing);
  }
  queue_notice(*this, editing, before, approvals_before);
  editing.save_run(before);

  core::Run run = state.run;
  if (run.has_ended()) {
    m_states.erase(run_id);
  }
  return run;
}

core::Run Engine::change_run(const std::string& run_id, const Edit& edit) {
  core::Run run;
  m_store.write([&](store::Transaction& transaction) { run = change_run(transaction, run_id, edit); });
  return run;
}

void Engine::record_outcome(const std::string& run_id, const Edit& edit) {
  outlast_store_failure(m_jobs.closing(), [&] { change_run(run_id, edit); });
}

core::Run Engine::read_run(const std::string& run_id) {
  return m_store.read([&](store::Reader& reader) { return reader.run(run_id); });
}

const core::Run* Engine::run_at_hand(const std::string& run_id) const {
  const auto found = m_states.find(run_id);
  return found == m_states.end() ? nullptr : &found->second.run;
}

void Engine::inspect_run(store::Transaction& transaction, const std::string& run_id,
                         const std::function<void(const core::RunState&)>& look) {
  if (const auto found = m_states.find(run_id); found != m_states.end()) {
    look(found->second);
  } else {
    look(load_run_state(transaction, run_id));
  }
}

void Engine::delete_run(store::Transaction& transaction, const std::string& run_id) {
  m_states.erase(run_id);
  transaction.delete_run(run_id);
  transaction.after_commit([this, run_id] { m_environments.forget(run_id); });
}

void Engine::advance(RunEdit& edit) {
  m_agents->brief(edit);
  for (;;) {
    const core::Decisions decisions = core::advance(edit.state);
    carry_out(edit, decisions);
    for (const core::Approval& moot : decisions.withdrawn) {
      store_decision(edit, moot);
    }
    if (!decisions.ask) {
      return;
    }
    request_approval(edit, *decisions.ask);
  }
}

void Engine::carry_out(RunEdit& edit, const core::Decisions& decisions) {
  const core::Run& run = edit.run;
  const auto start = [&](const std::string& name, const std::function<void(const std::stop_token&)>& work) {
    edit.transaction.after_commit([this, name, work] { m_jobs.start(name, work); });
  };
  for (const core::Position position : decisions.launch) {
    const core::Task& task = edit.state.tasks[position];
    edit.start_attempt(position);
    const AttemptKey key{run.id, task.id, task.attempts};
    start(attempt_job_name(run.id, task.id), [this, key](const auto& stop) { run_attempt(*this, key, stop); });
  }
  for (const core::Position position : decisions.continue_claims) {
    const AttemptKey key{run.id, edit.state.tasks[position].id, edit.state.tasks[position].attempts};
    start(attempt_job_name(run.id, key.task_id), [this, key](const auto& stop) { continue_claim(*this, key, stop); });
  }
  if (decisions.verify) {
    edit.emit("checks.started", "", {{"tree", run.tree}, {"commands", run.settings.verify}});
    start(verification_job_name(run.id),
          [this, id = run.id, tip = run.tip](const auto& stop) { run_verification(*this, id, tip, stop); });
  }
  if (!decisions.try_on_base.empty()) {
    start(verification_job_name(run.id), [this, id = run.id, command = decisions.try_on_base](const auto& stop) {
      try_on_base(*this, id, command, stop);
    });
  }
  if (decisions.update_branch) {
    start(run.id + " branch", [this, id = run.id](const auto& /*stop*/) { update_branch(*this, id); });
  }
}

void Engine::stop_jobs_not_wanted(RunEdit& edit, const std::set<core::Position>& changed) {
  const auto stop = [&](const std::string& name) {
    edit.transaction.after_commit([this, name] { m_jobs.stop(name); });
  };
  for (const core::Position position : changed) {
    const core::Task& task = edit.state.tasks[position];
    if (task.phase == core::Phase::cancelling) {
      stop(attempt_job_name(edit.run.id, task.id));
    } else if (!task.launched && task.attempts > 0 && task.lease.empty()) {
      stop(lease_job_name(edit.run.id, task.id));
    }
  }
  if (edit.run.cancelling) {
    stop(verification_job_name(edit.run.id));
  }
}

void Engine::interrupt_attempts(RunEdit& edit) {
  edit.transaction.after_commit([this, name = verification_job_name(edit.run.id)] { m_jobs.stop(name); });
  for (const core::Position position : edit.state.tasks.running()) {
    if (const core::Task& task = edit.state.tasks[position]; task.launched) {
      edit.transaction.after_commit([this, name = attempt_job_name(edit.run.id, task.id)] { m_jobs.stop(name); });
    }
  }
}

void Engine::start_lease_watch(const AttemptKey& key) {
  const std::string name = lease_job_name(key.run_id, key.task_id);
  m_jobs.stop(name);
  m_jobs.start(name, [this, key](const auto& stop) { watch_lease(*this, key, stop); });
}

/// Pending effects need no table of their own: whatever the state shows as started is started again.
void Engine::resume(RunEdit& edit) {
  core::Run& run = edit.run;
  for (const core::Position position : std::set(edit.state.tasks.running())) {
    if (const core::Task& task = edit.state.tasks[position]; !task.launched) {
      edit.state.tasks.update(position, [](core::Task& claimed) { claimed.in_hand = false; });
    } else {
      edit.transaction.after_commit([this, key = AttemptKey{run.id, task.id, task.attempts}] {
        m_jobs.start(attempt_job_name(key.run_id, key.task_id),
                     [this, key](const auto& /*stop*/) { salvage_attempt(*this, key); });
      });
    }
  }
  if (run.verification.status == core::GateStatus::running) {
    run.verification.status = core::GateStatus::pending;
    run.checks_requested = run.in_checkout();
  }
  run.branch_stale = true;
  run.branch_updating = run.trying_base = false;
}

void Engine::recover() {
  start_sending_notices(*this);
  m_store.read([&](store::Reader& reader) {
    for (const core::RunStatus status : {core::RunStatus::running, core::RunStatus::waiting}) {
      for (const core::Run& run : reader.runs(store::k_newest, store::k_no_limit, status)) {
        if (run.replay && run.replay->status == core::ReplayStatus::replaying) {
          continue; // It is started afresh.
        }
        if (status == core::RunStatus::running) {
          log::info("resuming " + run.id);
          change_run(run.id, [&](RunEdit& edit) { resume(edit); });
        }
        for (const store::TaskRecord& record : reader.tasks(run.id, {.status = core::TaskStatus::running})) {
          if (!record.task.lease.empty()) {
            start_lease_watch({run.id, record.task.id, record.task.attempts});
          }
        }
      }
    }
  });
  resume_queues(*this);
}

void Engine::shut_down() {
  m_jobs.stop_all();
  // Changes still queued refer to this object, and may have started a job.
  std::promise<void> flushed;
  m_store.submit([](store::Transaction&) {}, [&](const std::exception_ptr&) { flushed.set_value(); });
  flushed.get_future().wait();
  m_jobs.stop_all();
}

} // namespace agentd::engine
