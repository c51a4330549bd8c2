#include "agentd/skills/install.hpp"

#include "agentd/platform/folder_lock.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/skills/skill_file.hpp"
#include "agentd/skills/skill_folder.hpp"
#include "agentd/skills/sources.hpp"

#include <algorithm>

namespace agentd::skills {
namespace {

using Move = std::pair<fs::path, fs::path>;

bool is_there(const fs::path& path) {
  return fs::exists(fs::symlink_status(path));
}

fs::path shelf_to_change(const Shelves& shelves, Origin scope) {
  const fs::path shelf = shelf_for(shelves, scope);
  if (scope == Origin::project &&
      !platform::path_below(platform::real_path(shelf), platform::real_path(shelves.checkout))) {
    throw bad_input("path_forbidden", fmt::format("{} leads out of the repository", shelf.string()));
  }
  return shelf;
}

/// A repository often has one skill twice, for two clients. The shallower is taken.
std::vector<Skill> choose(const std::vector<Skill>& offered, const Strings& wanted) {
  Strings names;
  std::vector<Skill> chosen;
  for (const Skill& skill : offered) {
    if (!contains(names, skill.name) && (wanted.empty() || contains(wanted, skill.name))) {
      chosen.push_back(skill);
    }
    append_new(names, {skill.name});
  }
  if (names.empty()) {
    throw bad_input("invalid_source", "the source holds no SKILL.md");
  }
  for (const std::string& name : wanted) {
    if (!contains(names, name)) {
      throw bad_input("unknown_skill", unknown_name("skill", name, names));
    }
  }
  for (const Skill& skill : chosen) {
    if (!skill.problem.empty()) {
      throw bad_input("invalid_skill", fmt::format(R"(the skill "{}" cannot be used: {}{})", skill.name, skill.problem,
                                                   chosen.size() > 1 ? "; name the others to add only those" : ""));
    }
  }
  return chosen;
}

/// The files of each skill, which are listed before anything is written, as a source may hold the shelf.
std::vector<Strings> files_to_copy(const std::vector<Skill>& skills) {
  std::vector<Strings> lists;
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const Skill& skill : skills) {
    for (const std::string& file : lists.emplace_back(skill_files(skill, k_most_added_files))) {
      const fs::path real = platform::real_path(skill.folder / file);
      if (!platform::path_below(real, skill.folder) || !fs::is_regular_file(real)) {
        throw bad_input("invalid_skill", fmt::format(R"("{}" in the skill "{}" is neither a file nor a link to one of )"
                                                     "the skill's own",
                                                     file, skill.name));
      }
      if (++count > k_most_added_files || (bytes += fs::file_size(real)) > k_most_added_bytes) {
        throw too_much_to_add();
      }
    }
  }
  return lists;
}

/// Links become files, and only the permission to run is kept.
void copy_skill(const Skill& skill, const Strings& files, const fs::path& copy) {
  using enum fs::perms;
  for (const std::string& file : files) {
    const fs::path target =
        copy / (lower(file) == lower(k_skill_file) && !contains(files, k_skill_file) ? k_skill_file : file);
    platform::write_file(target, read_skill_file(skill, file, k_most_added_bytes));
    if ((fs::status(skill.folder / file).permissions() & owner_exec) != none) {
      fs::permissions(target, owner_exec | group_exec | others_exec, fs::perm_options::add);
    }
  }
}

/// What has to make way for a skill.
std::vector<fs::path> in_the_way(const std::string& name, const fs::path& shelf, const std::vector<Skill>& present) {
  std::vector<fs::path> entries;
  for (const Skill& skill : present) {
    if (skill.name == name) {
      entries.push_back(skill.entry);
    }
  }
  if (is_there(shelf / name) && std::ranges::find(entries, shelf / name) == entries.end()) {
    throw conflict("skill_exists", fmt::format(R"({} is there already, and is not the skill "{}"; move it away first)",
                                               (shelf / name).string(), name));
  }
  return entries;
}

void move_all_or_none(const std::vector<Move>& moves) {
  for (std::size_t done = 0; done < moves.size(); ++done) {
    try {
      fs::rename(moves[done].first, moves[done].second);
    } catch (const fs::filesystem_error&) {
      while (done-- > 0) {
        fs::rename(moves[done].second, moves[done].first);
      }
      throw;
    }
  }
}

} // namespace

std::vector<Skill> add_skills(const Shelves& shelves, const Addition& addition) {
  const fs::path shelf = fs::absolute(shelf_to_change(shelves, addition.scope));
  const platform::TemporaryFolder scratch(fs::temp_directory_path());
  const fs::path source = fetch_source(addition.source, scratch.path(), addition.environment, addition.stop);
  const std::vector<Skill> chosen = choose(skills_below(source), addition.names);
  const std::vector<Strings> files = files_to_copy(chosen);

  const platform::TemporaryFolder staging(shelf);
  const platform::FolderLock lock(shelf);
  const std::vector<Skill> present = skills_on(shelf, addition.scope, shelves);
  std::vector<Move> moves;
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    const std::string& name = chosen[index].name;
    for (const fs::path& old : in_the_way(name, shelf, present)) {
      if (!addition.replace) {
        throw conflict("skill_exists", fmt::format(R"(the skill "{}" is at {} already; use --replace to replace it)",
                                                   name, old.string()));
      }
      moves.emplace_back(old, staging.path() / fmt::format("old-{}", moves.size()));
    }
    copy_skill(chosen[index], files[index], staging.path() / "new" / name);
    moves.emplace_back(staging.path() / "new" / name, shelf / name);
  }
  move_all_or_none(moves);

  std::vector<Skill> added;
  added.reserve(chosen.size());
  for (const Skill& skill : chosen) {
    const fs::path entry = shelf / skill.name;
    added.push_back(
        examined({.name = skill.name, .origin = addition.scope, .folder = platform::real_path(entry), .entry = entry}));
  }
  return added;
}

Skill remove_skill(const Shelves& shelves, Origin scope, const std::string& name) {
  const fs::path shelf = shelf_to_change(shelves, scope);
  for (const Skill& skill : skills_on(shelf, scope, shelves)) {
    if (skill.name == name) {
      const platform::TemporaryFolder bin(shelf);
      fs::rename(skill.entry, bin.path() / "old");
      return skill;
    }
  }
  const Skill other = skill_named(shelves, name);
  const std::string advice = other.origin == Origin::bundled ? R"(it is built in; list it in "disabled_skills" instead)"
                             : other.origin == scope
                                 ? fmt::format("other programs share {}, so remove that yourself", other.entry.string())
                                 : fmt::format(R"(its scope is "{}")", name_of(other.origin));
  throw not_found("unknown_skill", fmt::format(R"(the skill "{}" is not in {}: {})", name, shelf.string(), advice));
}

} // namespace agentd::skills
