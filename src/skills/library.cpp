#include "agentd/skills/library.hpp"

#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/skills/skill_file.hpp"
#include "agentd/skills/skill_folder.hpp"

#include <algorithm>

namespace agentd::skills {
namespace {

constexpr std::size_t k_most_on_a_shelf = 500;

/// The other skill in the binary is for a main agent, which hands out cards.
constexpr const char* k_bundled_skill = "agentd-review";

/// A repository's links are its author's. They may share skills between clients' folders, but not make a skill of any
/// other folder, whose files load_skill would then give out.
bool is_fit_for_project(const fs::path& real, const fs::path& checkout) {
  const auto inside = platform::path_below(real.parent_path(), platform::real_path(checkout));
  return inside && contains(split(*inside, '/'), "skills");
}

Skill skill_at(const fs::path& entry, Origin origin, const Shelves& shelves) {
  Skill skill{.name = entry.filename(), .origin = origin, .folder = platform::real_path(entry), .entry = entry};
  if (origin != Origin::project) {
    // GNU Stow links each file rather than the folder.
    const fs::path linked = platform::real_path(entry / k_skill_file).parent_path();
    skill.folder = linked.filename() == entry.filename() ? linked : skill.folder;
  } else if (!is_fit_for_project(skill.folder, shelves.checkout)) {
    skill.folder.clear();
    skill.problem = R"(it is a link that leads out of the repository's "skills" folders)";
    return skill;
  }
  return examined(std::move(skill));
}

std::vector<std::pair<fs::path, Origin>> all_shelves(const Shelves& shelves) {
  std::vector<std::pair<fs::path, Origin>> all = {{shelves.home / ".agents" / "skills", Origin::global},
                                                  {shelf_for(shelves, Origin::global), Origin::global}};
  if (!shelves.checkout.empty()) {
    all.emplace_back(shelf_for(shelves, Origin::project), Origin::project);
  }
  if (!shelves.agent.empty()) {
    all.emplace_back(shelf_for(shelves, Origin::agent), Origin::agent);
  }
  return all;
}

} // namespace

Shelves shelves_of(const platform::Environment& environment, const fs::path& checkout, const std::string& agent) {
  const Shelves shelves{environment.home(), config::user_config_file(environment), checkout,
                        agent.empty() ? config::k_builtin_agent : lower(agent)};
  if (!agent.empty() && !config::load_user_config(shelves.user_config).agent(shelves.agent).builtin) {
    throw bad_input("unknown_agent",
                    fmt::format(R"("{}" is not a built-in agent, and finds its skills itself)", agent));
  }
  return shelves;
}

fs::path shelf_for(const Shelves& shelves, Origin origin) {
  if (origin == Origin::global) {
    return shelves.user_config.parent_path() / "skills";
  }
  if (origin == Origin::project && !shelves.checkout.empty()) {
    return shelves.checkout / ".agents" / "skills";
  }
  if (origin == Origin::agent && !shelves.agent.empty()) {
    return config::agent_folder(shelves.user_config, shelves.agent) / "skills";
  }
  throw bad_input("invalid_argument", fmt::format("there is no folder for {} skills here", name_of(origin)));
}

std::vector<Skill> skills_on(const fs::path& shelf, Origin origin, const Shelves& shelves) {
  std::vector<fs::path> entries = platform::files_matching(fs::absolute(shelf) / "*");
  std::ranges::sort(entries);
  std::vector<Skill> skills;
  for (const fs::path& entry : entries) {
    if (!holds_skill(entry)) {
      continue;
    }
    if (skills.size() == k_most_on_a_shelf) {
      skills.push_back({.name = entry.filename(),
                        .origin = origin,
                        .problem = fmt::format("only the first {} skills of a folder are read", k_most_on_a_shelf),
                        .entry = entry});
      break;
    }
    skills.push_back(skill_at(entry, origin, shelves));
  }
  return skills;
}

std::vector<Skill> survey_skills(const Shelves& shelves) {
  std::vector<Skill> skills = {examined({.name = k_bundled_skill, .origin = Origin::bundled})};
  for (const auto& [shelf, origin] : all_shelves(shelves)) {
    for (Skill& skill : skills_on(shelf, origin, shelves)) {
      std::erase_if(skills, [&](const Skill& earlier) {
        return earlier.name == skill.name && earlier.problem.empty() && skill.problem.empty();
      });
      skills.push_back(std::move(skill));
    }
  }
  std::ranges::stable_sort(skills, {}, [](const Skill& skill) { return std::tie(skill.name, skill.problem); });
  return skills;
}

Skill skill_named(const Shelves& shelves, const std::string& name) {
  Strings known;
  for (const Skill& skill : survey_skills(shelves)) {
    if (skill.name == name) {
      return skill;
    }
    known.push_back(skill.name);
  }
  throw not_found("unknown_skill", unknown_name("skill", name, known));
}

std::vector<Skill> find_skills(const Shelves& shelves) {
  std::vector<Skill> skills = survey_skills(shelves);
  std::erase_if(skills, [](const Skill& skill) { return !skill.problem.empty(); });
  return skills;
}

} // namespace agentd::skills
