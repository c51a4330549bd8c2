// The tool `search`. It reads .gitignore itself: a conversation has no repository, and an agent may have edited the
// settings of its worktree's.
#include "agentd/core/scope.hpp"
#include "agentd/tools/bench_files.hpp"
#include "agentd/tools/text_edit.hpp"

#include <re2/re2.h>

#include <algorithm>

#include <fnmatch.h>

namespace agentd::tools {
namespace {

using platform::FileKind;

constexpr int k_default_found = 100;
constexpr int k_most_matches = 1000;
constexpr std::size_t k_longest_expression = 4096;
constexpr std::size_t k_max_line_bytes = 300;
constexpr std::size_t k_max_ignore_bytes = 256U << 10U;

struct IgnoreRule {
  Strings segments;
  std::size_t depth = 0; ///< Of the folder whose file holds it.
  bool only_folders = false;
  bool ignores = true;

  bool matches(const Strings& names, std::size_t segment, std::size_t name) const {
    // As with "*" in a name, only the last "**" ever needs to take more.
    std::optional<std::pair<std::size_t, std::size_t>> retry;
    while (name < names.size()) {
      if (segment < segments.size() && segments[segment] == "**") {
        retry = {++segment, name};
      } else if (segment < segments.size() && fnmatch(segments[segment].c_str(), names[name].c_str(), 0) == 0) {
        ++segment;
        ++name;
      } else if (retry) {
        segment = retry->first;
        name = ++retry->second;
      } else {
        return false;
      }
    }
    return segment == segments.size();
  }
};

IgnoreRule read_rule(std::string_view line, std::size_t depth) {
  IgnoreRule rule{.depth = depth, .only_folders = line.ends_with('/'), .ignores = !line.starts_with('!')};
  line.remove_prefix(rule.ignores ? 0 : 1);
  const bool is_anchored = line.substr(0, line.size() - 1).find('/') != std::string_view::npos;
  rule.segments = split((is_anchored ? "" : "**/") + std::string(line), '/');
  return rule;
}

class Search {
public:
  Search(const BenchFiles& files, const RE2& pattern, const config::Field& arguments, std::stop_token stop)
      : m_files(files), m_pattern(pattern), m_stop(std::move(stop)),
        m_wanted(core::PathSet::at_any_depth({arguments["glob"].text(core::k_every_path)})),
        m_has_glob(!arguments["glob"].text().empty()),
        m_most(arguments["max_matches"].integer(1, k_most_matches, k_default_found)) {}

  std::string run(const std::string& path) {
    if (m_files.folder().status(path).kind == FileKind::folder) {
      std::string above;
      for (const std::string& name : split(path, '/')) {
        read_rules(above);
        above = path_in(above, name);
      }
      m_start = path.empty() ? 0 : path.size() + 1;
      visit_folder(path);
    } else {
      m_any_file = true;
      search_text(path, m_files.read_text(path));
    }
    if (is_full()) {
      m_lines.back() = fmt::format("[stopped after {} matches; narrow the search or raise max_matches]", m_most);
    } else if (m_lines.empty()) {
      m_lines.emplace_back(m_any_file || !m_has_glob ? "[no matches]"
                                                     : "[no file fits the glob; write one such as *.{js,ts}]");
    }
    if (!m_unread.empty()) {
      m_lines.push_back(fmt::format("[too large or unreadable, so not searched: {}]", join_some(m_unread)));
    }
    return join(m_lines, "\n");
  }

private:
  bool is_full() const { return m_lines.size() > m_most; }

  void read_rules(const std::string& folder) {
    const std::string file = path_in(folder, ".gitignore");
    if (m_files.folder().status(file).kind != FileKind::plain) {
      return;
    }
    for (const std::string& line : split(plain_text(m_files.folder().read(file, k_max_ignore_bytes)), '\n')) {
      if (const std::string text = line.substr(0, line.find_last_not_of(' ') + 1); !text.empty() && text[0] != '#') {
        m_rules.push_back(read_rule(text, split(folder, '/').size()));
      }
    }
  }

  bool is_ignored(const std::string& path, bool is_folder) const {
    const Strings names = split(path, '/');
    const auto last = std::find_if(m_rules.rbegin(), m_rules.rend(), [&](const IgnoreRule& rule) {
      return (is_folder || !rule.only_folders) && rule.matches(names, 0, rule.depth);
    });
    return last != m_rules.rend() && last->ignores;
  }

  void visit_folder(const std::string& folder) {
    const std::size_t outer_rules = m_rules.size();
    const auto entries = m_files.visible_entries(folder);
    read_rules(folder);
    for (auto entry = entries.begin(); entry != entries.end() && !is_full(); ++entry) {
      throw_if_stopped(m_stop);
      const std::string path = path_in(folder, entry->name);
      try {
        visit(path, *entry);
      } catch (const Error&) {
        throw_if_stopped(m_stop);
        m_unread.push_back(printable_line(path));
      }
    }
    m_rules.resize(outer_rules);
  }

  void visit(const std::string& path, const platform::FolderEntry& entry) {
    if (is_ignored(path, entry.kind == FileKind::folder)) {
      return;
    }
    if (entry.kind == FileKind::folder) {
      visit_folder(path);
    } else if (entry.kind == FileKind::plain && (m_wanted.contains(path) || m_wanted.contains(path.substr(m_start)))) {
      m_any_file = true;
      if (entry.size > BenchFiles::k_max_text_bytes) {
        m_unread.push_back(printable_line(path));
      } else if (const std::string content = m_files.folder().read(path, entry.size); !looks_binary(content)) {
        search_text(path, content);
      }
    }
  }

  void search_text(const std::string& path, const std::string& content) {
    const std::string text = plain_text(content);
    std::string_view rest = text;
    for (int number = 1; !rest.empty() && !is_full(); ++number) {
      throw_if_stopped(m_stop);
      const std::string_view line = take_line(rest);
      const re2::StringPiece subject(line.data(), line.size());
      if (re2::StringPiece match; m_pattern.Match(subject, 0, line.size(), RE2::UNANCHORED, &match, 1)) {
        // Of a long line, the part around the match.
        const std::size_t from_match = line.data() + line.size() - match.data();
        const std::string shown =
            line.size() <= k_max_line_bytes ? std::string(line) : tail(line, from_match + k_max_line_bytes / 3);
        m_lines.push_back(fmt::format("{}:{}: {}", printable_line(path), number, head(shown, k_max_line_bytes)));
      }
    }
  }

  const BenchFiles& m_files;
  const RE2& m_pattern;
  std::stop_token m_stop;
  core::PathSet m_wanted;
  bool m_has_glob;
  bool m_any_file = false;
  std::size_t m_most;
  std::size_t m_start = 0; ///< Where, in a path, the part below the searched folder begins.
  std::vector<IgnoreRule> m_rules;
  Strings m_lines;
  Strings m_unread;
};

std::string search(const BenchFiles& files, const config::Field& arguments, const std::stop_token& stop) {
  const std::string text = exact_text(arguments["pattern"]);
  if (text.empty() || text.size() > k_longest_expression) {
    throw invalid_argument(fmt::format("pattern must have 1 to {} bytes", k_longest_expression));
  }
  RE2::Options options(RE2::Quiet);
  options.set_literal(arguments["literal"].flag(false));
  options.set_case_sensitive(!arguments["ignore_case"].flag(false));
  const RE2 pattern(text, options);
  if (!pattern.ok()) {
    throw invalid_argument(
        fmt::format("pattern is no RE2 expression ({}). To look for the text as it is, set literal.", pattern.error()));
  }
  return Search(files, pattern, arguments, stop).run(files.admit(arguments["path"].text("."), FileAccess::read));
}

} // namespace

AgentTool search_tool(const Workbench& bench) {
  return make_tool("search", "Find lines in text files, as PATH:LINE: TEXT. It passes over what .gitignore names.",
                   {{"pattern", "string", "A regular expression in RE2's syntax, matched against each line."},
                    {"path?", "string", "A folder or a file. By default all of your folder."},
                    {"glob?", "string", "Only files that match, such as *.ts or src/**/*.{c,h}."},
                    {"literal?", "boolean", "Take the pattern as plain text."},
                    {"ignore_case?", "boolean", "Let upper and lower case match."},
                    {"max_matches?", "integer", fmt::format("{} by default.", k_default_found)}},
                   on_files(bench, search));
}

} // namespace agentd::tools
