#pragma once

#include "agentd/engine/plan.hpp"

// What a research run is to search for: its plan, and what an assessment adds to that.
namespace agentd::engine {

/// Throws for the first fault, naming its place.
Plan read_research_plan(const core::Run& run, const config::Field& field);

/// Null until the owner has approved one.
Json approved_research_plan(store::Reader& reader, const std::string& run_id);

/// {enough, reason, tasks, summary} from a call by the assessment `task_id`. Throws, saying what to mend.
Json checked_assessment(store::Reader& reader, const core::Run& run, const std::string& task_id,
                        const config::Field& call);

/// A Researcher for each of these checked tasks.
std::vector<core::Card> researcher_cards(const core::Run& run, const Json& tasks, const Strings& dependencies);

/// The one of `known` that is meant, in any letter case. Throws `unknown_source`.
std::string source_named(const std::string& name, const Strings& known);

} // namespace agentd::engine
