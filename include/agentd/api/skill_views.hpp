#pragma once

#include "agentd/skills/library.hpp"
#include "agentd/util/json_fwd.hpp"

// Skills as the API and the command line show them.
namespace agentd::api {

Json skill_list_view(const std::vector<skills::Skill>& found, const skills::Shelves& shelves);

/// With its text and its files.
Json skill_view(const skills::Skill& skill, const skills::Shelves& shelves);

} // namespace agentd::api
