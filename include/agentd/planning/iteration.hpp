#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/run.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/store/reader.hpp"

namespace agentd::planning {

/// Throws unless the run has a result to go on from.
void require_result(const core::Run& parent);

/// Makes a planned request start from the files and attachments of `parent`, and tells its first task what
/// that run was asked and answered. `quote` is the request's, and may be absent.
void go_on_from(engine::RunPlan& plan, store::Reader& reader, const git::Repository& repository,
                const core::Run& parent, const config::Field& quote);

} // namespace agentd::planning
