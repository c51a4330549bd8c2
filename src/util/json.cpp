#include "agentd/util/json.hpp"

#include "agentd/util/error.hpp"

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

} // namespace

Json parse_json(std::string_view text) {
  require_within_limits(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw bad_input("invalid_json", "invalid JSON: " + head(message.substr(message.find(' ') + 1), 300));
  }
}

Json json_or_null(std::string_view text) {
  try {
    return text.empty() ? Json() : parse_json(text);
  } catch (const Error&) {
    return {};
  }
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
