#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/studio.hpp"
#include "agentd/engine/run_edit.hpp"

namespace agentd::engine {

class Engine;

/// Whether the user has any. The shipped ones count only once they have been used or added.
bool has_studios(store::Reader& reader);

/// The user's, and then the shipped ones whose names are free.
std::vector<core::Studio> all_studios(store::Reader& reader);

/// As it comes with agentd. Throws `unknown_studio`.
core::Studio shipped_studio(const std::string& name);

/// The user's own. For the id of a replay, that which the original's user had.
std::optional<core::Studio> own_studio(store::Reader& reader, const std::string& name, const std::string& run_id);

/// That, else a shipped one. Throws `unknown_studio`, naming the nearest.
core::Studio find_studio(store::Reader& reader, const std::string& name, const std::string& run_id = "");

/// The studio as it will be once a plan is approved, from the plan's `studio` (a name, or a map for a new one), `hire`
/// and `new_skills`. `chosen` is the run's so far, or "". Nothing is stored. Throws, naming the field.
std::optional<core::Studio> studio_of_plan(store::Reader& reader, const config::Field& plan, const std::string& chosen,
                                           const Strings& agent_names, const std::string& run_id = "");

/// It must have been read in the same transaction. Throws if it is one studio too many.
void save_studio(store::Transaction& transaction, core::Studio studio);

/// Throws `studio_in_use` while one of its runs is unfinished.
void delete_studio(store::Transaction& transaction, const std::string& name);

/// For a Router or Planner: the cards and members of the user's studios and the shipped ones.
std::string describe_studios(store::Reader& reader);

/// For a Planner that has one: its card, the Leader's instructions and soul, and the members with their skills.
std::string describe_studio(const core::Studio& studio);

/// For the prompt of a card with a `member`: its instructions, soul and skills, and the studio's user facts. "" if the
/// studio or the member has gone since.
std::string describe_member(store::Reader& reader, const std::string& studio, const std::string& member,
                            const std::string& run_id = "");

/// Puts what a completed run has taught into its studio's souls and card, in place of what that run taught before.
void learn_from_run(Engine& engine, RunEdit& edit);

} // namespace agentd::engine
