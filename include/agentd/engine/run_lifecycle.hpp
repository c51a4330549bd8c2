#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::engine {

/// The last step of opening a run. Whoever runs it can add to the same transaction.
using StoreRun = std::function<core::Run(store::Transaction&)>;

/// Gives a planned run its id, git directory and branch, and then has `commit` store it.
void open_run(Engine& engine, RunPlan plan, const platform::Environment& environment,
              const std::function<void(const StoreRun&)>& commit);

/// A run that has not begun, with `base` looked up again. Its ref is moved; storing the run is the caller's part.
core::Run with_present_base(Engine& engine, core::Run run, const std::string& base);

/// Gives a planned conversation its id, and stores it. It has no git directory, branch or ref.
core::Run open_chat(Engine& engine, core::Run run, const platform::Environment& environment,
                    const std::function<void(store::Transaction&, const core::Run&)>& also);

/// Removes the refs and worktrees of a run that has no job. Opening a run with the same id then takes its place.
void discard_work(Engine& engine, const core::Run& run);

/// Removes a run that is not running, with its threads. Returns the refs that were kept because they hold work that was
/// not landed; with `force` there are none.
Strings delete_run(Engine& engine, const std::string& run_id, bool force);

} // namespace agentd::engine
