#include "agentd/engine/run_endings.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/memory.hpp"
#include "agentd/engine/run_queue.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/store/schedules.hpp"
#include "agentd/store/turns.hpp"

namespace agentd::engine {

void on_run_ended(Engine& engine, RunEdit& edit) {
  edit.run.queued_behind.clear();
  leave_queue(engine, edit.transaction, edit.run);
  if (!edit.run.schedule.empty()) {
    store::settle_firing(edit.transaction, edit.run);
  }
  if (edit.run.is_replaying() || !edit.run.eval.empty()) {
    return; // Nothing is to be remembered of a rehearsal.
  }
  if (core::is_change_review(edit.run)) {
    return; // Its findings may echo a stranger's text, which notes would pass to every later prompt.
  }
  // Answers and idle firings are many, and would push all else out of the notes that prompts get.
  if (edit.run.changed_files() || (edit.run.schedule.empty() && !edit.run.request)) {
    note_outcome(edit);
  }
  if (edit.run.settings.write_memory) {
    edit.transaction.after_commit(
        [&engine] { engine.jobs().start("memory", [&engine](const auto& /*stop*/) { write_memory_file(engine); }); });
  }
  if (edit.run.status == core::RunStatus::completed && !edit.run.studio.empty()) {
    learn_from_run(engine, edit);
  }
}

void on_run_reopened(RunEdit& edit) {
  join_queue(edit.transaction, edit.run, "");
  if (!edit.run.settings.concurrency_key.empty()) {
    // If it failed again within this change, its end would go unseen and it would keep the key.
    edit.run.branch_stale = true;
  }
}

void resume_queues(Engine& engine) {
  for (const store::Turn& turn : engine.store().read(store::present_turns)) {
    start_turn(engine, turn.key);
  }
}

} // namespace agentd::engine
