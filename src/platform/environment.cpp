#include "agentd/platform/environment.hpp"

#include "agentd/util/text.hpp"

#include <array>

#include <pwd.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

bool is_program(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

} // namespace

Environment Environment::current() {
  std::string block;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    block.append(*entry).push_back('\0');
  }
  return from_block(block);
}

Environment Environment::from_block(std::string_view block) {
  Environment environment;
  for (const std::string& entry : split(block, '\0')) {
    if (const auto equals = entry.find('='); equals != std::string::npos) {
      environment.set(entry.substr(0, equals), entry.substr(equals + 1));
    }
  }
  return environment;
}

std::string Environment::to_block() const {
  std::string block;
  for (const auto& [name, value] : m_variables) {
    block.append(name).append("=").append(value).push_back('\0');
  }
  return block;
}

std::string Environment::get(const std::string& name) const {
  const auto found = m_variables.find(name);
  return found == m_variables.end() ? "" : found->second;
}

void Environment::unset_prefix(std::string_view prefix) {
  std::erase_if(m_variables, [&](const auto& variable) { return variable.first.starts_with(prefix); });
}

void Environment::overlay(const Environment& other) {
  for (const auto& [name, value] : other.m_variables) {
    set(name, value);
  }
}

std::string Environment::search_path() const {
  const std::string path = get("PATH");
  return path.empty() ? "/usr/local/bin:/usr/bin:/bin" : path;
}

std::optional<fs::path> Environment::find_program(const std::string& name) const {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  for (const fs::path folder : split(search_path(), ':')) {
    // A relative entry would find a program that an agent wrote.
    if (folder.is_absolute() && is_program(folder / name)) {
      return folder / name;
    }
  }
  return std::nullopt;
}

fs::path Environment::home() const {
  if (std::string home = get("HOME"); !home.empty()) {
    return home;
  }
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) {
    throw bad_input("no_home", "HOME is not set and this user has no home folder; set HOME");
  }
  return found->pw_dir;
}

fs::path Environment::config_home() const {
  return folder_or("XDG_CONFIG_HOME", ".config");
}
fs::path Environment::state_home() const {
  return folder_or("XDG_STATE_HOME", ".local/state");
}

fs::path Environment::folder_or(const std::string& name, const char* below_home) const {
  const fs::path folder = get(name);
  return folder.is_absolute() ? folder : home() / below_home;
}

} // namespace agentd::platform
