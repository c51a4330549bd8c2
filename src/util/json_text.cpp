#include "agentd/util/json_text.hpp"

#include "agentd/util/json.hpp"

#include <utility>

namespace agentd {
namespace {

std::string library_dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace

// The library decodes every byte as UTF-8, which is several times slower, so it gets only the texts that need that.
void append_json_string(std::string& out, std::string_view text) {
  const std::size_t start = out.size();
  out.resize(start + 2 * text.size() + 2);
  char* next = &out[start];
  *next++ = '"';
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') {
      *next++ = '\\';
    } else if (c < ' ' || c > '~') {
      out.replace(start, std::string::npos, library_dump(text));
      return;
    }
    *next++ = c == '\n' ? 'n' : c;
  }
  *next++ = '"';
  out.resize(next - out.data());
}

void append_json(std::string& out, const Json& value) {
  if (value.is_string()) {
    append_json_string(out, value.get_ref<const std::string&>());
  } else if (value.is_object()) {
    char separator = '{';
    for (const auto& [key, item] : value.get_ref<const Json::object_t&>()) {
      append_json_string(out += std::exchange(separator, ','), key);
      append_json(out += ':', item);
    }
    out += value.empty() ? "{}" : "}";
  } else if (value.is_array()) {
    char separator = '[';
    for (const Json& item : value.get_ref<const Json::array_t&>()) {
      append_json(out += std::exchange(separator, ','), item);
    }
    out += value.empty() ? "[]" : "]";
  } else if (value.is_null()) {
    out += "null";
  } else if (value.is_boolean()) {
    out += value.get<bool>() ? "true" : "false";
  } else if (value.is_number_unsigned()) {
    out += std::to_string(value.get<std::uint64_t>());
  } else if (value.is_number_integer()) {
    out += std::to_string(value.get<std::int64_t>());
  } else if (value.is_binary()) { // From ObjectText::seal.
    out.append(reinterpret_cast<const char*>(value.get_binary().data()), value.get_binary().size());
  } else {
    out += value == 0 ? "0.0" : library_dump(value); // Most are an unset budget or cost.
  }
}

std::string dump_json(const Json& value, int indent) {
  if (indent >= 0) {
    return library_dump(value, indent);
  }
  std::string text;
  append_json(text, value);
  return text;
}

ObjectText::ObjectText() {
  constexpr std::size_t k_usual_bytes = 512;
  m_text.reserve(k_usual_bytes);
}

ObjectText::ObjectText(std::string object) : m_text(std::move(object)) {
  m_text.pop_back();
}

std::string& ObjectText::begin(std::string_view name) {
  return m_text.append(m_text.empty() ? "{\"" : ",\"", 2).append(name).append("\":");
}

ObjectText& ObjectText::text(std::string_view name, std::string_view value) {
  append_json_string(begin(name), value);
  return *this;
}

ObjectText& ObjectText::texts(std::string_view name, const Strings& values) {
  begin(name);
  char separator = '[';
  for (const std::string& value : values) {
    append_json_string(m_text += std::exchange(separator, ','), value);
  }
  m_text += values.empty() ? "[]" : "]";
  return *this;
}

ObjectText& ObjectText::number(std::string_view name, std::int64_t value) {
  return written(name, std::to_string(value));
}

ObjectText& ObjectText::flag(std::string_view name, bool value) {
  return written(name, value ? "true" : "false");
}

ObjectText& ObjectText::json(std::string_view name, const Json& value) {
  append_json(begin(name), value);
  return *this;
}

ObjectText& ObjectText::written(std::string_view name, std::string_view value) {
  begin(name).append(value);
  return *this;
}

std::string ObjectText::finish() {
  return std::move(m_text += m_text.empty() ? "{}" : "}");
}

Json ObjectText::parse() {
  return Json::parse(finish());
}

Json ObjectText::seal() {
  const std::string text = finish();
  return Json::binary(Json::binary_t::container_type(text.begin(), text.end()));
}

} // namespace agentd
