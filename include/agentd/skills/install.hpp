#pragma once

#include "agentd/skills/library.hpp"

#include <stop_token>

namespace agentd::skills {

struct Addition {
  std::string source; ///< A folder, a zip file or a git URL.
  Strings names;      ///< Which of its skills; all of them if this is empty.
  Origin scope = Origin::global;
  bool replace = false;
  platform::Environment environment; ///< For git.
  std::stop_token stop;
};

/// Adds all of them, or else changes nothing.
std::vector<Skill> add_skills(const Shelves& shelves, const Addition& addition);

/// Returns what was removed. Of a link, only the link is.
Skill remove_skill(const Shelves& shelves, Origin scope, const std::string& name);

} // namespace agentd::skills
