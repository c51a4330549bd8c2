#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/studio.hpp"

// Studios as people and Planners write them. A key that is given replaces the old value, and the others stay. Errors
// name the field.
namespace agentd::config {

/// A studio's, member's or skill's. `what` says which.
std::string read_studio_name(const Field& field, std::string_view what);

/// All but its name.
void edit_studio(core::Studio& studio, const Field& root, const Strings& agent_names);

/// All but its name.
void edit_member(core::Member& member, const Field& field, const Strings& agent_names);

void add_member(core::Studio& studio, const Field& field, const Strings& agent_names);

/// Returns its name.
std::string add_skill(core::Studio& studio, const Field& field);

/// Whether the edit of a studio or of a member replaces something that runs add to.
bool replaces_what_runs_add(const Field& edit);

/// A file that `edit_studio` reads back as the same studio.
std::string studio_as_yaml(const core::Studio& studio);

} // namespace agentd::config
