#pragma once

#include "agentd/core/research_report.hpp"
#include "agentd/engine/ongoing_attempt.hpp"

// How a research run moves from one round to the next, and on to its report.
namespace agentd::engine {

// Each of these three throws if the attempt has not done its part, and else gives what follows once it counts.

/// The last Researcher of a round turns the searches into evidence, and adds the assessment or the writer.
Engine::Edit end_searching(OngoingAttempt& attempt);

/// Adds the next round, or the writer.
Engine::Edit follow_assessment(OngoingAttempt& attempt, const Json& assessment);

/// Puts the report beside the writer's draft.
Engine::Edit assemble_report(OngoingAttempt& attempt);

/// The citation check on the draft in that commit. Its problems go to the log in `records`.
core::Check check_report(Engine& engine, const RunSite& site, const std::string& commit, const fs::path& records);

/// What the run's report is made of, so far. `body` is "" until a draft has been merged.
core::ReportParts research_record(Engine& engine, const core::Run& run);

} // namespace agentd::engine
