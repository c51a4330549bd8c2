#include "agentd/util/json.hpp"

#include "agentd/util/error.hpp"

namespace agentd {
namespace {

// The parser's own callback could count levels, but makes long arrays quadratic.
bool nests_too_deeply(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= k_max_nesting; ++at) {
    const char c = text[at];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += c == '\\' ? 1 : 0;
    } else if (c == '[' || c == '{') {
      ++depth;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return depth > k_max_nesting;
}

} // namespace

Json parse_json(std::string_view text) {
  if (nests_too_deeply(text)) {
    throw bad_input("invalid_json", fmt::format("JSON is nested more than {} levels deep", k_max_nesting));
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw bad_input("invalid_json", "invalid JSON: " + head(message.substr(message.find(' ') + 1), 300));
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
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

} // namespace agentd
