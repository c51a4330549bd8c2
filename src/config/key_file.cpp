#include "agentd/config/key_file.hpp"

#include "agentd/config/variables_file.hpp"
#include "agentd/platform/folder_lock.hpp"
#include "agentd/util/text.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::config {
namespace {

constexpr std::size_t k_max_bytes = 1U << 20U;
constexpr std::size_t k_max_key_bytes = 8192;

/// A line, or several if a quoted value spans them.
struct Entry {
  std::string written; ///< With its line end.
  std::string name;    ///< "" for anything but an assignment.
  std::string value;

  bool is_understood() const { return !name.empty() || trim(written).empty() || trim(written).starts_with('#'); }
};

std::vector<Entry> read_entries(const fs::path& file) {
  static const RE2 assignment(R"re([ \t]*(?:(?i:export|set)[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*[=:][ \t]*?)re"
                              R"re((?:"((?:[^"\\]|\\.)*)"|'([^']*)'|([^\s"'#][^\n]*?)??))re"
                              R"re((?:[ \t]+#[^\n]*|[ \t\r]*)(?:\n|$))re",
                              RE2::Latin1);
  static const RE2 escape(R"(\\(["\\$]))", RE2::Latin1);
  std::string text = platform::read_file(file, k_max_bytes).value_or("");
  if (text.find('\0') != std::string::npos) {
    throw bad_input("invalid_key_file", file.string() + " looks like UTF-16; save it as UTF-8");
  }
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  }
  re2::StringPiece rest(text);
  rest.remove_prefix(text.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0);
  std::vector<Entry> entries;
  while (!rest.empty()) {
    const char* start = rest.data();
    Entry& entry = entries.emplace_back();
    std::string single_quoted;
    std::string bare;
    if (RE2::Consume(&rest, assignment, &entry.name, &entry.value, &single_quoted, &bare)) {
      RE2::GlobalReplace(&entry.value, escape, R"(\1)");
      entry.value += single_quoted + bare;
    } else {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    }
    entry.written.assign(start, rest.data());
  }
  return entries;
}

std::string assignment_of(const std::string& variable, const std::string& value) {
  static const RE2 plain(R"([\w.:/+=@-]*)");
  static const RE2 special(R"(["\\$])");
  std::string escaped = value;
  RE2::GlobalReplace(&escaped, special, R"(\\\0)");
  return RE2::FullMatch(value, plain) ? variable + "=" + value : variable + "=\"" + escaped + "\"";
}

} // namespace

platform::Environment with_key_file(platform::Environment environment, const fs::path& user_config) {
  const fs::path file = key_file(user_config);
  std::map<std::string, std::string> variables;
  std::ptrdiff_t line = 1;
  for (const Entry& entry : read_entries(file)) {
    if (!entry.is_understood()) {
      // The line itself may hold a key.
      throw bad_input("invalid_key_file",
                      fmt::format("{}:{}: expected NAME=value, with quotes closed", file.string(), line));
    }
    variables[entry.name] = variables[upper(entry.name)] = entry.value;
    line += std::ranges::count(entry.written, '\n');
  }
  for (const auto& [name, value] : variables) {
    if (!value.empty() && environment.get(name).empty()) {
      environment.set(name, value);
    }
  }
  return environment;
}

platform::Environment variables_in(const fs::path& file) {
  platform::Environment variables;
  for (const Entry& entry : read_entries(file)) {
    if (!entry.name.empty()) {
      variables.set(entry.name, entry.value);
    }
  }
  return variables;
}

void check_key(const std::string& value) {
  static const RE2 visible("[!-~]*");
  if (value.size() > k_max_key_bytes || !RE2::FullMatch(value, visible)) {
    throw bad_input("invalid_key", "a key is one word of ASCII characters; check what was pasted");
  }
}

void save_key(const fs::path& user_config, const std::string& variable, const std::string& value) {
  static const RE2 name(R"([A-Za-z_]\w*)");
  if (!RE2::FullMatch(variable, name)) {
    throw bad_input("invalid_value", "a variable's name has only letters, digits and \"_\"");
  }
  check_key(value);
  const fs::path file = fs::weakly_canonical(key_file(user_config));
  const platform::FolderLock lock(file.parent_path());
  std::string text;
  for (const Entry& entry : read_entries(file)) {
    if (upper(entry.name) != upper(variable)) {
      text += entry.written + (entry.written.ends_with('\n') ? "" : "\n");
    }
  }
  if (!value.empty()) {
    text += assignment_of(variable, value) + (text.ends_with("\r\n") ? "\r\n" : "\n");
  }
  platform::replace_file(file, text, fs::perms::owner_read | fs::perms::owner_write);
}

} // namespace agentd::config
