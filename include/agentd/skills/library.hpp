#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/util/names.hpp"

#include <array>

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
  fs::path folder;     ///< Empty for one that is built into the binary.
  Strings warnings;    ///< Where it departs from the format, but can be read.
  std::string problem; ///< Why it cannot be used, or "".
  fs::path entry;      ///< How it was reached: `folder`, before links are followed.
};

/// Whose skills to look for.
struct Shelves {
  fs::path home;
  fs::path user_config;
  fs::path checkout; ///< Or empty.
  std::string agent; ///< Or "".
};

/// An agent's, by default `builtin`'s. Throws `unknown_agent`.
Shelves shelves_of(const platform::Environment& environment, const fs::path& checkout, const std::string& agent);

/// The folder to which skills of this origin are added. Throws `invalid_argument` if there is none.
fs::path shelf_for(const Shelves& shelves, Origin origin);

/// Every skill in a folder of skills, broken ones too.
std::vector<Skill> skills_on(const fs::path& shelf, Origin origin, const Shelves& shelves);

/// The skills in force and the broken ones, by name.
std::vector<Skill> survey_skills(const Shelves& shelves);

/// One of those. Throws `unknown_skill`.
Skill skill_named(const Shelves& shelves, const std::string& name);

/// The skills in force, by name. One that cannot be read is passed over.
std::vector<Skill> find_skills(const Shelves& shelves);

/// What `load_skill` gives a model: the instructions, with where the skill's other files are; or one of those files.
std::string load_skill(const Skill& skill, const std::string& file = "");

} // namespace agentd::skills
