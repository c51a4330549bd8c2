#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

#include <cstdint>

namespace agentd {

/// Appends what `dump_json` gives for the value.
void append_json(std::string& out, const Json& value);

/// Appends the text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

/// Writes a JSON object member by member. For the most frequent replies and events, whose `Json` would take longer to
/// build than all else about them. Names must be plain ASCII, and each may come once.
class ObjectText {
public:
  ObjectText();

  /// Goes on after the members of a written object that has some.
  explicit ObjectText(std::string object);

  ObjectText& text(std::string_view name, std::string_view value);
  ObjectText& texts(std::string_view name, const Strings& values);
  ObjectText& number(std::string_view name, std::int64_t value);
  ObjectText& flag(std::string_view name, bool value);
  ObjectText& json(std::string_view name, const Json& value);

  /// `value` must be JSON already.
  ObjectText& written(std::string_view name, std::string_view value);

  /// Call only one of these three, last.
  std::string finish();
  Json parse();

  /// A part of a reply that `dump_json` writes out as it is, on one line. Nothing can be read from it.
  Json seal();

private:
  std::string& begin(std::string_view name);

  std::string m_text;
};

} // namespace agentd
