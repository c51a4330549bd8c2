#include "agentd/engine/run_endings.hpp"

#include "agentd/engine/engine.hpp"
#include "agentd/engine/memory.hpp"
#include "agentd/engine/studios.hpp"

namespace agentd::engine {

void on_run_ended(Engine& engine, RunEdit& edit) {
  note_outcome(edit);
  if (edit.run.settings.write_memory) {
    edit.transaction.after_commit(
        [&engine] { engine.jobs().start("memory", [&engine](const auto& /*stop*/) { write_memory_file(engine); }); });
  }
  if (edit.run.status == core::RunStatus::completed && !edit.run.studio.empty()) {
    learn_from_run(engine, edit);
  }
}

void on_run_reopened(RunEdit& /*edit*/) {}

void resume_queues(Engine& /*engine*/) {}

} // namespace agentd::engine
