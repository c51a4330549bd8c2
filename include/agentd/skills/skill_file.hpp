#pragma once

#include "agentd/skills/library.hpp"

// SKILL.md: YAML front matter between two "---" lines, and then the instructions.
namespace agentd::skills {

constexpr const char* k_skill_file = "SKILL.md";

/// Sets the name, the description and the warnings; `skill.name` comes as that of its folder. Throws if the skill
/// cannot be used.
void read_front_matter(std::string_view text, Skill& skill);

/// What follows the front matter.
std::string instructions_in(std::string_view text);

} // namespace agentd::skills
