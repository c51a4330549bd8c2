// The tools that show a checkout's files and changes.
#include "agentd/tools/text_edit.hpp"
#include "agentd/tools/workspace.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <set>

namespace agentd::tools {
namespace {

constexpr std::size_t k_max_diff_bytes = 200'000;
constexpr std::size_t k_paths_per_diff = 200;
constexpr std::size_t k_max_new_files_in_diff = 200;
constexpr std::size_t k_max_searched_bytes = 16U << 20U;
constexpr std::size_t k_max_match_bytes = 500;
constexpr std::size_t k_max_pattern_bytes = 4096;
constexpr int k_default_files = 2000;
constexpr int k_default_matches = 200;
constexpr int k_largest_limit = 100'000;

struct Changes {
  Json entries = Json::array();
  std::set<std::string> tracked;
  std::set<std::string> untracked;
  Strings hidden;
};

Changes find_changes(const config::Field& input, const Workspace& workspace) {
  if (!workspace.is_checkout()) {
    throw bad_input("not_a_repository", fmt::format("{} is not in a git checkout", workspace.root().string()));
  }
  const Strings patterns = input["paths"].texts();
  const core::PathSet wanted(patterns);
  Changes changes;
  for (const std::string& record :
       split(workspace.git({"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"}), '\0')) {
    const std::string status = record.substr(0, 2);
    const std::string path = record.substr(3);
    if (!workspace.shows(path) || (!patterns.empty() && !wanted.contains(path))) {
      changes.hidden.push_back(path);
      continue;
    }
    (status == "??" ? changes.untracked : changes.tracked).insert(path);
    changes.entries.push_back(
        {{"status", trim(status)}, {"path", path}, {"staged", status[0] != ' ' && status[0] != '?'}});
  }
  return changes;
}

/// Collects the output of several `git diff` calls, up to a size.
class Diff {
public:
  explicit Diff(const Workspace& workspace) : m_workspace(workspace) {}

  void add(const Strings& arguments) {
    if (truncated) {
      return;
    }
    Strings all = {"diff",         "--no-color",        "--no-ext-diff",   "--no-textconv",
                   "--no-renames", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"};
    all.insert(all.end(), arguments.begin(), arguments.end());
    const platform::ProcessResult result = m_workspace.try_git(all, {}, k_max_diff_bytes - text.size());
    truncated = result.ending == platform::Ending::stopped;
    // With --no-index, 1 means that there is a difference.
    const bool differs = result.ending == platform::Ending::exited && result.code == 1 && !result.out.empty();
    if (!truncated && !result.succeeded() && !differs) {
      throw Error(ErrorKind::unavailable, "git_failed", fmt::format("git diff {}: {}", result.describe(), result.err));
    }
    text += result.out;
  }

  std::string text;
  bool truncated = false;

private:
  const Workspace& m_workspace;
};

Json diff_of(const Changes& changes, const Workspace& workspace) {
  const bool has_commit = workspace.try_git({"rev-parse", "--quiet", "--verify", "HEAD"}).succeeded();
  const std::string base = has_commit ? "HEAD" : first_line(workspace.git({"hash-object", "-t", "tree", "/dev/null"}));
  Strings start = {base, "--"};
  // Where a file has become a folder, its name stands for the hidden files in that too.
  for (const std::string& path : changes.hidden) {
    for (fs::path folder = fs::path(path).parent_path(); !folder.empty(); folder = folder.parent_path()) {
      if (changes.tracked.contains(folder)) {
        start.push_back(":(exclude,literal)" + path);
      }
    }
  }
  Diff diff(workspace);
  for (auto path = changes.tracked.begin(); path != changes.tracked.end();) {
    Strings arguments = start;
    for (; path != changes.tracked.end() && arguments.size() < start.size() + k_paths_per_diff; ++path) {
      arguments.push_back(":(literal)" + *path);
    }
    diff.add(arguments);
  }
  std::size_t new_files = 0;
  for (const std::string& path : changes.untracked) {
    if (fs::is_regular_file(fs::symlink_status(workspace.root() / path))) {
      diff.truncated = diff.truncated || ++new_files > k_max_new_files_in_diff;
      diff.add({"--no-index", "--", "/dev/null", path == "-" ? "./-" : path});
    }
  }
  return {{"diff", diff.text}, {"changed", !changes.entries.empty()}, {"truncated", diff.truncated}};
}

Json run_git(const config::Field& input, const Workspace& workspace) {
  const std::string action = read_action(input, {"status", "diff", "name-only"});
  Changes changes = find_changes(input, workspace);
  Json result = {{"ok", true}, {"action", action}, {"returncode", 0}};
  if (action == "diff") {
    result.update(diff_of(changes, workspace));
  } else if (action == "status") {
    result.update({{"entries", changes.entries}, {"count", changes.entries.size()}});
  } else {
    changes.tracked.merge(changes.untracked);
    result.update({{"files", changes.tracked}, {"count", changes.tracked.size()}});
  }
  return result;
}

/// In a checkout, what git does not ignore.
Strings candidate_files(const Workspace& workspace) {
  if (workspace.is_checkout()) {
    return split(workspace.git({"ls-files", "-z", "--cached", "--others", "--exclude-standard"}), '\0');
  }
  Strings paths;
  for (fs::recursive_directory_iterator entry(workspace.root(), fs::directory_options::skip_permission_denied), end;
       entry != end; ++entry) {
    if (contains({".git", "node_modules", ".venv", "__pycache__"}, entry->path().filename().string())) {
      entry.disable_recursion_pending();
    } else {
      paths.push_back(entry->path().lexically_relative(workspace.root()));
    }
  }
  return paths;
}

/// A link counts only if what it leads to may be shown as well.
std::set<std::string> visible_files(const config::Field& input, const Workspace& workspace) {
  const auto wanted = core::PathSet::at_any_depth({input["glob"].text(core::k_every_path)});
  std::set<std::string> files;
  for (const std::string& path : candidate_files(workspace)) {
    if (!wanted.contains(path) || !workspace.shows(path)) {
      continue;
    }
    const std::optional<std::string> real = workspace.locate(workspace.root() / path);
    if (real && (*real == path || (workspace.shows(*real) && !real->starts_with(".git/"))) &&
        fs::is_regular_file(workspace.root() / *real)) {
      files.insert(path);
    }
  }
  return files;
}

/// Adds matching lines until there are `most`.
void search_text(const RE2& pattern, const std::string& file, std::string_view text, std::size_t most, Json& matches) {
  text.remove_prefix(mark_of(text).size());
  for (int number = 1; !text.empty() && matches.size() < most; ++number) {
    const std::string_view line = take_line(text);
    if (RE2::PartialMatch({line.data(), line.size()}, pattern)) {
      matches.push_back({{"file", file}, {"line", number}, {"text", head(line, k_max_match_bytes)}});
    }
  }
}

Json grep(const config::Field& input, const Workspace& workspace) {
  // Not read as a Field's text, which loses the spaces at its ends.
  const Json& given = input["pattern"].json();
  const std::string source =
      given.is_string() && given != "" ? given.get<std::string>() : required_text(input, "pattern");
  if (source.size() > k_max_pattern_bytes) {
    throw bad_input("invalid_pattern", fmt::format("the pattern is longer than {} bytes", k_max_pattern_bytes));
  }
  const RE2 pattern(source, RE2::Quiet);
  if (!pattern.ok()) {
    throw bad_input("invalid_pattern", "the pattern is not a regular expression in RE2's syntax: " + pattern.error());
  }
  const std::size_t limit = input["limit"].integer(1, k_largest_limit, k_default_matches);
  Json matches = Json::array();
  Strings skipped;
  for (const std::string& file : visible_files(input, workspace)) {
    try {
      const std::string text = platform::read_file(workspace.root() / file, k_max_searched_bytes).value_or("");
      if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        skipped.push_back(file + " is in UTF-16");
      } else if (text.find('\0') == std::string::npos) {
        search_text(pattern, file, text, limit + 1, matches);
      }
    } catch (const Error& error) {
      skipped.emplace_back(error.what());
    }
    if (matches.size() > limit) {
      break;
    }
  }
  const bool truncated = matches.size() > limit;
  if (truncated) {
    matches.erase(limit);
  }
  return {{"pattern", source},
          {"matches", matches},
          {"count", matches.size()},
          {"truncated", truncated},
          {"skipped", skipped}};
}

Json list(const config::Field& input, const Workspace& workspace) {
  const std::size_t limit = input["limit"].integer(1, k_largest_limit, k_default_files);
  const std::set<std::string> all = visible_files(input, workspace);
  Strings files(all.begin(), all.end());
  files.resize(std::min(limit, files.size()));
  return {{"files", files}, {"count", files.size()}, {"truncated", files.size() < all.size()}};
}

Json run_index(const config::Field& input, const Workspace& workspace) {
  const std::string action = read_action(input, {"list", "grep"});
  Json result = action == "list" ? list(input, workspace) : grep(input, workspace);
  result.update({{"ok", true}, {"action", action}});
  return result;
}

} // namespace

Tool git_tool() {
  return {"git_tool",
          "Show uncommitted changes: staged, unstaged and untracked",
          {{"action", "status (the default), diff or name-only"}, {"paths", "Only these paths or patterns"}},
          "{}",
          run_git};
}

Tool repo_index_tool() {
  return {"repo_index_tool",
          "List files or search them",
          {{"action", "list (the default) or grep"},
           {"glob", "Only files that match; without a slash, at any depth"},
           {"pattern", "For grep: a regular expression in RE2's syntax, matched against each line"},
           {"limit",
            fmt::format("The most results; by default {} files or {} matches", k_default_files, k_default_matches)}},
          R"({"limit":5})",
          run_index};
}

} // namespace agentd::tools
