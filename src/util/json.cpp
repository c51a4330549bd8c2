#include "agentd/util/json.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/json_text.hpp"

#include <utility>

namespace agentd {
namespace {

constexpr std::size_t k_most_values = 2'000'000;
constexpr std::size_t k_least_bytes_per_value =
    8; ///< For a text that may be longer than a request, such as a bundle's.

/// A parsed value takes far more memory than its text. The parser's own callback could count, but makes long arrays
/// quadratic.
void require_within_limits(std::string_view text) {
  const std::size_t most_values = std::max(k_most_values, text.size() / k_least_bytes_per_value);
  std::size_t values = 0;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= k_max_nesting && values <= most_values; ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
      ++values;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if (c == ',') {
      ++values;
    }
  }
  if (depth > k_max_nesting) {
    throw bad_input("invalid_json", fmt::format("JSON is nested more than {} levels deep", k_max_nesting));
  }
  if (values > most_values) {
    throw bad_input("invalid_json", fmt::format("JSON has more than {} values", most_values));
  }
}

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
  } else {
    out += library_dump(value);
  }
}

Json parse_json(std::string_view text) {
  require_within_limits(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw bad_input("invalid_json", "invalid JSON: " + head(message.substr(message.find(' ') + 1), 300));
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

const Json& member(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

std::string text_member(const Json& object, std::string_view key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

Json whole_list(Json items) {
  return {{"items", std::move(items)}, {"next_cursor", nullptr}};
}

std::string first_text(const Json& object, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (std::string text = text_member(object, key); !text.empty()) {
      return text;
    }
  }
  return "";
}

} // namespace agentd
