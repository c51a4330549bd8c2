#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/util/names.hpp"

namespace agentd::skills {

/// Of two skills with one name, the later origin wins.
enum class Origin { bundled, global, project, agent };
constexpr auto enum_names(Origin /*unused*/) {
  return std::array{"bundled", "global", "project", "agent"};
}

struct Skill {
  std::string name;
  std::string description;
  Origin origin = Origin::global;
  fs::path folder; ///< Empty for one that is built into the binary.
  Strings warnings;
};

/// Whose skills to look for.
struct Shelves {
  fs::path home;
  fs::path user_config;
  fs::path checkout; ///< Or empty.
  std::string agent; ///< Or "".
};

/// The skills in force, by name. One that cannot be read is passed over.
std::vector<Skill> find_skills(const Shelves& shelves);

/// What `load_skill` gives a model: the instructions, with where the skill's other files are; or one of those files.
std::string load_skill(const Skill& skill, const std::string& file = "");

} // namespace agentd::skills
