#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

namespace agentd::setup {

constexpr std::size_t k_none = std::string::npos;

/// Edits one kind of settings file as text, so that all else in it stays as it is. An edit is a best guess, which
/// SettingsFile checks. A path is a list of keys; in a JSON list of texts, an item is its own key.
struct Syntax {
  /// Throws `invalid_document`.
  Json (*parse)(const std::string& text, const std::string& name);

  /// Adds a key that is absent, with any parents that it lacks. If the path names a JSON list, adds the value's items.
  std::string (*insert)(const std::string& text, const Strings& path, const Json& value);

  /// Removes a key, and the parents that held nothing else.
  std::string (*erase)(const std::string& text, const Strings& path);
};

extern const Syntax k_json;  ///< With comments and trailing commas.
extern const Syntax k_json5; ///< Also with bare keys and single quotes.
extern const Syntax k_toml;
extern const Syntax k_yaml;

/// Inserts a key, or replaces its lines where they are; for an empty path, all lines. A best guess too.
std::string set_yaml(const std::string& text, const Strings& path, const Json& value);

/// Null if there is none.
const Json& value_at(const Json& root, const Strings& path);

/// `value` inside one object for each key of the path from the index `from`.
Json nest(const Strings& path, std::size_t from, Json value);

inline Strings parent_of(const Strings& path) {
  return {path.begin(), path.end() - 1};
}

inline Strings child_of(Strings path, const std::string& key) {
  path.push_back(key);
  return path;
}

} // namespace agentd::setup
