#include "agentd/config/document.hpp"

#include "agentd/config/yaml_reader.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

namespace agentd::config {
namespace {

Json parse_named_json(const std::string& text, const std::string& name) {
  try {
    return parse_json(text);
  } catch (const Error& error) {
    throw bad_input("invalid_document", fmt::format("{}:1: {}", name, error.what()));
  }
}

} // namespace

Document Document::parse(std::string text, std::string name) {
  if (text.size() > k_max_bytes) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("{} is larger than {} bytes", name, k_max_bytes));
  }
  Document document;
  // JSON is nearly a subset of YAML, but the YAML reader refuses its surrogate escapes.
  document.m_value = std::make_shared<Json>(Json::accept(text) ? parse_named_json(text, name) : read_yaml(text, name));
  document.m_text = std::move(text);
  document.m_name = std::move(name);
  return document;
}

Document Document::of(const Json& value, std::string name) {
  Document document;
  document.m_value = std::make_shared<Json>(value);
  document.m_name = std::move(name);
  return document;
}

std::string Document::locate(const Strings& path) const {
  if (!m_text.empty()) {
    const auto line =
        line_in_yaml(Json::accept(m_text) ? replace_all(replace_all(m_text, "\\u", "\\\\"), "\t", " ") : m_text, path);
    return line ? fmt::format("{}:{}", m_name, *line) : m_name + ": " + join(path, ".");
  }
  return m_name + (m_name.empty() || path.empty() ? "" : ".") + join(path, ".");
}

} // namespace agentd::config
