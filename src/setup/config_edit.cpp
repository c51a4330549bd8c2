#include "agentd/setup/config_edit.hpp"

#include "agentd/config/document.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/platform/folder_lock.hpp"
#include "agentd/setup/syntax.hpp"
#include "agentd/setup/user_file.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::setup {
namespace {

/// A value as the config reads it: scalars are texts, and a key with nothing after it is no key.
Json meaning_of(const Json& value) {
  if (value.is_number() || value.is_boolean()) {
    return dump_json(value);
  }
  if (!value.is_structured()) {
    return value;
  }
  Json meaning = value.is_array() ? Json::array() : Json();
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    if (Json child = meaning_of(*entry); value.is_array()) {
      meaning.push_back(std::move(child));
    } else if (!child.is_null()) {
      meaning[entry.key()] = std::move(child);
    }
  }
  return meaning;
}

bool means(const std::string& text, const Json& value) {
  try {
    return meaning_of(config::Document::parse(text, "").value()) == meaning_of(value);
  } catch (const Error&) {
    return false;
  }
}

Json without_nulls(const Json& value) {
  if (!value.is_object()) {
    return value;
  }
  Json map = Json::object();
  for (const auto& [key, child] : value.items()) {
    if (!child.is_null()) {
      map[key] = without_nulls(child);
    }
  }
  return map;
}

Json with_value(Json root, const Strings& path, const Json& value, std::size_t depth = 0) {
  if (depth == path.size()) {
    return value;
  }
  Json map = root.is_object() ? std::move(root) : Json::object();
  map[path[depth]] = with_value(map[path[depth]], path, value, depth + 1);
  if (map[path[depth]].is_null()) {
    map.erase(path[depth]);
  }
  return map;
}

/// Puts back the comments that an edit of YAML took with the lines that it replaced.
std::string with_comments_of(const std::string& before, const Json& meaning, std::string after) {
  const auto differs_at = std::ranges::mismatch(before, after).in1 - before.begin();
  const std::size_t begin = differs_at == 0 ? 0 : before.rfind('\n', differs_at - 1) + 1;
  const std::string margin = after.substr(begin, after.find_first_not_of(' ', begin) - begin);
  std::string above;
  for (std::size_t at = before.find('#', begin); at != k_none; at = before.find('#', at + 1)) {
    const std::size_t end = std::min(before.find_first_of("\r\n", at), before.size());
    const std::string comment = before.substr(at, end - at);
    // It is a comment, and not part of a text, if the file means the same without it.
    if (after.find(comment, begin) != k_none || !means(before.substr(0, at) + before.substr(end), meaning)) {
      continue;
    }
    if (before.find('\n', begin) > at && !trim(before.substr(begin, at - begin)).empty()) {
      after.insert(std::min(after.find_first_of("\r\n", begin), after.size()), " " + comment);
    } else {
      above += margin + comment + "\n";
    }
    at = end;
  }
  return after.insert(begin, with_line_endings_of(before, above));
}

class ConfigText {
public:
  ConfigText(std::string text, const fs::path& file)
      : m_text(std::move(text)), m_file(file), m_value(config::Document::parse(m_text, file).value()),
        m_is_json(Json::accept(m_text)) {}

  const std::string& text() const { return m_text; }
  const Json& value() const { return m_value; }

  void change(const Strings& path, const Json& value) {
    const Json present = value_at(m_value, path);
    if (!present.is_object() || !value.is_object()) {
      if (present.is_null() != value.is_null() || meaning_of(present) != meaning_of(value)) {
        set(path, without_nulls(value));
      }
      return;
    }
    // Removals come last, as a map that becomes empty goes too.
    for (const auto& [key, child] : value.items()) {
      if (!child.is_null()) {
        change(child_of(path, key), child);
      }
    }
    for (const auto& [key, child] : present.items()) {
      if (!child.is_null() && member(value, key).is_null()) {
        set(child_of(path, key), nullptr);
      }
    }
  }

private:
  /// A value that has no lines of its own, as in `{a: 1, b: 2}`, is rewritten with the nearest map that has.
  void set(const Strings& path, const Json& value) {
    const Json wanted = with_value(m_value, path, value);
    for (Strings part = path;; part.pop_back()) {
      if (std::string text = spliced(part, value_at(wanted, part)); means(text, wanted)) {
        m_text = std::move(text);
        m_value = wanted;
        return;
      }
      if (part.empty()) {
        throw bad_input("unsafe_edit", fmt::format("{} cannot be written to {} so that it reads back the same",
                                                   join(path, "."), m_file.string()));
      }
    }
  }

  std::string spliced(const Strings& path, const Json& value) const {
    if (!m_is_json) {
      return value.is_null() && !path.empty() ? k_yaml.erase(m_text, path)
                                              : with_comments_of(m_text, m_value, set_yaml(m_text, path, value));
    }
    if (path.empty()) {
      return with_line_endings_of(m_text, dump_json(value, 2) + "\n");
    }
    try {
      const std::string rest = k_json.erase(m_text, path);
      return value.is_null() ? rest : k_json.insert(rest, path, value);
    } catch (const Error&) {
      return m_text; // A parent is not a map yet.
    }
  }

  std::string m_text;
  fs::path m_file;
  Json m_value;
  bool m_is_json;
};

} // namespace

std::string key_as_written(const Json& map, const std::string& key) {
  if (map.is_object() && !map.contains(key)) {
    for (const auto& entry : map.items()) {
      if (lower(entry.key()) == key || replace_all(lower(entry.key()), "-", "_") == key) {
        return entry.key();
      }
    }
  }
  return key;
}

void update_user_config(const fs::path& file, const Strings& path, const std::function<Json(Json)>& update) {
  const platform::FolderLock lock(follow_links(file).parent_path());
  const std::string before = platform::read_file(file).value_or("");
  require_utf8(before, file);
  const std::string mark(before.starts_with(k_byte_order_mark) ? k_byte_order_mark : "");
  ConfigText config(before.substr(mark.size()), file);

  Strings written;
  for (const std::string& key : path) {
    if (const Json& parent = value_at(config.value(), written); !parent.is_object() && !parent.is_null()) {
      config::parse_user_config(before, file); // It says better what is wrong, if anything is.
    }
    written.push_back(key_as_written(value_at(config.value(), written), key));
  }
  config.change(written, update(value_at(config.value(), written)));

  const std::string after = mark + config.text();
  config::parse_user_config(after, file);
  if (after != before) {
    require_writable(file);
    rewrite_file(file, after, true);
    lock.sync();
  }
}

void edit_user_config(const fs::path& file, const Strings& path, const Json& value) {
  update_user_config(file, path, [&](const Json& /*present*/) { return value; });
}

} // namespace agentd::setup
