#include "agentd/config/yaml_text.hpp"

#include "agentd/util/json.hpp"

#include <yaml-cpp/emitter.h>

namespace agentd::config {
namespace {

void emit(YAML::Emitter& out, const Json& value, const Strings& first) {
  if (value.is_object()) {
    Strings keys = first;
    std::erase_if(keys, [&](const std::string& key) { return !value.contains(key); });
    for (const auto& entry : value.items()) {
      append_new(keys, {entry.key()});
    }
    out << YAML::BeginMap;
    for (const std::string& key : keys) {
      out << YAML::Key << key << YAML::Value;
      emit(out, value[key], first);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << (value.empty() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Json& item : value) {
      emit(out, item, first);
    }
    out << YAML::EndSeq;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (text.find('\n') != std::string::npos && printable(text) == text && trim(text) == text) {
      out << YAML::Literal;
    }
    out << text;
  }
}

} // namespace

std::string as_yaml(const Json& value, const Strings& first) {
  YAML::Emitter out;
  emit(out, value, first);
  return std::string(out.c_str()) + "\n";
}

} // namespace agentd::config
