#include "agentd/skills/skill_folder.hpp"

#include "agentd/core/scope.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/platform/rooted_folder.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/skills/skill_file.hpp"
#include "agentd/util/embedded.hpp"

#include <algorithm>

namespace agentd::skills {
namespace {

constexpr std::size_t k_largest_skill_file = 256U << 10U;
constexpr std::size_t k_largest_other_file = 1U << 20U;
constexpr std::size_t k_most_files_named = 100;
constexpr int k_deepest_skill = 4;

bool is_litter(const fs::path& path) {
  return contains({".git", "__MACOSX", ".DS_Store", "__pycache__", "node_modules"}, path.filename().string());
}

/// The name that SKILL.md has in this folder, or "".
std::string skill_file_in(const fs::path& folder) {
  std::error_code unreadable;
  if (fs::exists(fs::symlink_status(folder / k_skill_file, unreadable))) {
    return k_skill_file;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (lower(entry.path().filename().string()) == lower(k_skill_file)) {
      return entry.path().filename();
    }
  }
  return "";
}

std::string main_file_of(const Skill& skill) {
  const std::string found = skill.origin == Origin::bundled ? "" : skill_file_in(skill.folder);
  return found.empty() ? k_skill_file : found;
}

std::string embedded_prefix(const Skill& skill) {
  return fmt::format("skills/{}/", skill.name);
}

Error outside(const Skill& skill, const std::string& file) {
  return {ErrorKind::forbidden, "path_forbidden",
          fmt::format(R"("{}" leads out of the skill "{}")", head(file, 200), skill.name)};
}

/// Nothing unless it is a plain file. A link that has been put on the way since it was followed is refused.
std::optional<std::string> read_without_links(const fs::path& real, std::size_t limit) {
  const platform::RootedFolder everything("/");
  const platform::FolderEntry found = everything.status(real.relative_path());
  if (found.kind != platform::FileKind::plain) {
    return std::nullopt;
  }
  if (found.size > limit) {
    throw Error(ErrorKind::too_large, "file_too_large",
                fmt::format("{} is larger than {} bytes", real.string(), limit));
  }
  return everything.read(real.relative_path(), limit);
}

/// A skill often keeps its scripts' keys in a .env beside them. Links count as what they lead to.
bool is_secret(const Skill& skill, const std::string& file) {
  static const core::Scope usual({}, {}, {"agentd.yaml"});
  const auto inside = platform::path_below(platform::real_path(skill.folder / file), skill.folder);
  return !skill.folder.empty() && inside && usual.blocks(*inside);
}

std::string where_its_files_are(const Skill& skill) {
  Strings files = skill_files(skill, k_most_files_named + 1);
  std::erase(files, main_file_of(skill));
  const bool has_more = files.size() > k_most_files_named;
  std::erase_if(files, [&](const std::string& file) { return is_secret(skill, file); });
  if (files.empty()) {
    return "";
  }
  files.resize(std::min(files.size(), k_most_files_named));
  return fmt::format("\n\nThis skill's other files{}; read one with load_skill's `file`:\n- {}{}",
                     skill.folder.empty() ? "" : " are in " + skill.folder.string(), join(files, "\n- "),
                     has_more ? "\nand more" : "");
}

/// For a folder from anywhere, in which no link is trusted.
Skill examine_folder(const fs::path& folder) {
  const fs::path real = platform::real_path(fs::absolute(folder));
  return examined({.name = real.filename(), .origin = Origin::project, .folder = real, .entry = folder});
}

} // namespace

bool holds_skill(const fs::path& folder) {
  return !skill_file_in(folder).empty();
}

Skill examined(Skill skill) {
  try {
    read_front_matter(skill_text(skill), skill);
    if (const std::string file = main_file_of(skill); file != k_skill_file) {
      skill.warnings.push_back(fmt::format("{} should be named {}", file, k_skill_file));
    }
  } catch (const std::exception& error) {
    skill.problem = error.what();
    std::erase(skill.warnings, skill.problem);
  }
  return skill;
}

std::vector<Skill> skills_below(const fs::path& folder) {
  if (holds_skill(folder)) {
    return {examine_folder(folder)};
  }
  std::vector<std::pair<std::ptrdiff_t, std::string>> found;
  platform::walk(folder, [&](const std::string& path, const platform::FileStatus& status) {
    const auto depth = std::ranges::count(path, '/') + 1;
    if (!status.is_folder || is_litter(path)) {
      return false;
    }
    if (holds_skill(folder / path)) {
      found.emplace_back(depth, path);
      return false;
    }
    return depth < k_deepest_skill;
  });
  std::ranges::sort(found);
  std::vector<Skill> skills;
  skills.reserve(found.size());
  for (const auto& [depth, path] : found) {
    skills.push_back(examine_folder(folder / path));
  }
  return skills;
}

std::string skill_text(const Skill& skill) {
  const std::string file = main_file_of(skill);
  if (skill.origin == Origin::global || skill.origin == Origin::agent) {
    // The user's own SKILL.md may be a link to anywhere, as managers of dotfiles make it.
    if (auto text = read_without_links(platform::real_path(skill.folder / file), k_largest_skill_file)) {
      return std::move(*text);
    }
  }
  return read_skill_file(skill, file, k_largest_skill_file);
}

Strings skill_files(const Skill& skill, std::size_t most) {
  Strings files;
  if (skill.origin == Origin::bundled) {
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name.starts_with(embedded_prefix(skill))) {
        files.emplace_back(file.name.substr(embedded_prefix(skill).size()));
      }
    }
  } else if (!skill.folder.empty() && platform::real_path(skill.folder) == skill.folder) {
    platform::walk(skill.folder, [&](const std::string& path, const platform::FileStatus& status) {
      const bool wanted = files.size() <= most && !is_litter(path);
      if (wanted && !status.is_folder) {
        files.push_back(path);
      }
      return wanted;
    });
  }
  std::ranges::sort(files);
  return files;
}

std::string read_skill_file(const Skill& skill, const std::string& file, std::size_t limit) {
  std::optional<std::string> content;
  if (skill.origin == Origin::bundled) {
    const fs::path path = fs::path(file).lexically_normal();
    if (path.is_absolute() || path.string().starts_with("..")) {
      throw outside(skill, file);
    }
    content = find_embedded(embedded_prefix(skill) + path.string());
  } else {
    // `folder` had its links followed when the skill was found, so one that has been made a link since leads out too.
    const fs::path real = platform::real_path(skill.folder / file);
    const auto inside = platform::path_below(real, skill.folder);
    if (skill.folder.empty() || file.find('\0') != std::string::npos || !inside ||
        contains(split(*inside, '/'), ".git")) {
      throw outside(skill, file);
    }
    content = read_without_links(real, limit);
  }
  if (!content) {
    throw not_found("file_not_found", fmt::format(R"(the skill "{}" has no file "{}")", skill.name, head(file, 200)));
  }
  return std::move(*content);
}

std::string load_skill(const Skill& skill, const std::string& file) {
  const std::string base = skill.folder.empty() ? "." : skill.folder.string();
  if (file.empty()) {
    return replace_all(instructions_in(skill_text(skill)), "{baseDir}", base) + where_its_files_are(skill);
  }
  const std::string path = replace_all(file, "{baseDir}", base);
  if (is_secret(skill, path)) {
    throw Error(ErrorKind::forbidden, "path_forbidden",
                fmt::format(R"("{}" is a secret of the skill, which you may not see)", head(file, 200)));
  }
  const std::string text = read_skill_file(skill, path, k_largest_other_file);
  if (text.find('\0') != std::string::npos) {
    throw bad_input("tool_argument_invalid", fmt::format(R"("{}" is not a text file)", file));
  }
  return lower(file).ends_with(".md") ? replace_all(text, "{baseDir}", base) : text;
}

} // namespace agentd::skills
