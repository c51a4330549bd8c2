#pragma once

#include "agentd/skills/library.hpp"

// Reading one skill, from its folder or from the binary.
namespace agentd::skills {

bool holds_skill(const fs::path& folder);

/// Reads the skill's SKILL.md into it. What goes wrong becomes its `problem`.
Skill examined(Skill skill);

/// The skills in a folder: itself, or those up to four levels below it. The shallowest come first.
std::vector<Skill> skills_below(const fs::path& folder);

/// SKILL.md as it is written.
std::string skill_text(const Skill& skill);

/// The paths of its files and links, in order. It stops looking once there are more than `most`.
Strings skill_files(const Skill& skill, std::size_t most);

/// Throws `path_forbidden` for what is outside the skill, `file_not_found` or `file_too_large`.
std::string read_skill_file(const Skill& skill, const std::string& file, std::size_t limit);

} // namespace agentd::skills
