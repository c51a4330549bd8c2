#include "agentd/setup/settings_file.hpp"

#include "agentd/setup/user_file.hpp"

#include <algorithm>

namespace agentd::setup {
namespace {

/// `value` without the path, nor the parents that this leaves empty.
Json without(Json value, const Strings& path, std::size_t depth = 0) {
  if (depth == path.size()) {
    return {};
  }
  if (value.is_object()) {
    Json& child = value[path[depth]];
    child = without(std::move(child), path, depth + 1);
    if (child.is_null()) {
      value.erase(path[depth]);
    }
  }
  return value.empty() ? Json() : std::move(value);
}

} // namespace

const Json& value_at(const Json& root, const Strings& path) {
  const Json* value = &root;
  for (const std::string& key : path) {
    value = &member(*value, key);
  }
  return *value;
}

Json nest(const Strings& path, std::size_t from, Json value) {
  for (std::size_t depth = path.size(); depth > from; --depth) {
    value = Json::object({{path[depth - 1], std::move(value)}});
  }
  return value;
}

SettingsFile::SettingsFile(const Syntax& syntax, fs::path file, std::string_view text)
    : m_syntax(&syntax), m_file(std::move(file)),
      m_byte_order_mark(text.starts_with(k_byte_order_mark) ? k_byte_order_mark : ""),
      m_text(text.substr(m_byte_order_mark.size())) {
  require_utf8(m_text, m_file);
  m_value = syntax.parse(m_text, m_file);
  if (!m_value.is_object() && !m_value.is_null()) {
    throw bad_input("invalid_document", m_file.string() + " does not hold a map of settings");
  }
}

const Json& SettingsFile::at(const Strings& path) const {
  return value_at(m_value, path);
}

bool SettingsFile::lists(const Strings& path, const std::string& item) const {
  const Json& list = at(path);
  return list.is_array() && std::find(list.begin(), list.end(), item) != list.end();
}

void SettingsFile::set(const Strings& path, const Json& value) {
  if (at(path) != value) {
    accept(m_syntax->insert(m_value.is_null() ? m_text : m_syntax->erase(m_text, path), path, value), path, value);
  }
}

void SettingsFile::erase(const Strings& path) {
  if (!at(path).is_null()) {
    accept(m_syntax->erase(m_text, path), path, {});
  }
}

void SettingsFile::add_item(const Strings& path, const std::string& item) {
  if (!lists(path, item)) {
    Json list = at(path).is_array() || at(path).is_null() ? at(path) : Json::array({at(path)});
    list.push_back(item);
    accept(m_syntax->insert(m_text, path, Json::array({item})), path, list);
  }
}

void SettingsFile::erase_item(const Strings& path, const std::string& item) {
  while (lists(path, item)) {
    Json list = at(path);
    list.erase(std::prev(std::find(list.rbegin(), list.rend(), item).base()));
    accept(m_syntax->erase(m_text, child_of(path, item)), path, list);
  }
}

void SettingsFile::accept(std::string text, const Strings& path, const Json& expected) {
  const Error refusal = bad_input("unsafe_edit", fmt::format("{} is laid out so that {} cannot be changed safely",
                                                             m_file.string(), join(path, ".")));
  Json value;
  try {
    value = m_syntax->parse(text, m_file);
  } catch (const Error&) {
    throw Error(refusal);
  }
  const Json& found = value_at(value, path);
  if ((expected.empty() ? !found.empty() : found != expected) || without(value, path) != without(m_value, path)) {
    throw Error(refusal);
  }
  m_text = std::move(text);
  m_value = std::move(value);
}

} // namespace agentd::setup
