#pragma once

#include "agentd/config/field.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::planning {

/// The request's `text`. Throws unless it has one, and no key but these.
std::string checked_text(const config::Field& root, const Strings& keys);

/// The request's title and settings, on top of the project's. It has no cards yet.
config::RunFile run_file_of(const config::Field& root, const git::Repository& repository, core::Workspace workspace,
                            const platform::Environment& environment);

/// A request (the body of POST /ask) as a run whose one task is a Router or a Planner, for `engine::open_run`. It
/// changes nothing, and must not be called inside a transaction. Throws for a bad request, naming the key.
engine::RunPlan plan_request(engine::Engine& engine, const git::Repository& repository, const config::Document& request,
                             const platform::Environment& environment);

} // namespace agentd::planning
