#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/names.hpp"

#include <nlohmann/json.hpp>

#include <optional>

namespace agentd {

/// Null for what `parse_json` refuses.
Json json_or_null(std::string_view text);

/// The member `key`, or null if `object` is no object or lacks it. For reading other programs' output.
const Json& member(const Json& object, std::string_view key);

/// The member `key` if it is a string, else "".
std::string text_member(const Json& object, std::string_view key);

/// The first of these members that is a string and not empty, else "".
std::string first_text(const Json& object, std::initializer_list<std::string_view> keys);

/// A list in the form of the REST API, with all its items on one page.
Json whole_list(Json items);

} // namespace agentd

template <agentd::NamedEnum Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = agentd::name_of(value); }
  static void from_json(const json& in, Enum& value) { value = agentd::from_name<Enum>(in.get<std::string>()).value(); }
};

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    value = in.is_null() ? std::nullopt : std::optional<Value>(in.get<Value>());
  }
};

/// Defines to_json and from_json for the named fields. A field that is absent keeps its default, so a record
/// stored before the field existed still reads.
#define AGENTD_JSON_FIELDS(Type, ...)                                                                                  \
  void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {                                                   \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))                                           \
  }                                                                                                                    \
  void from_json(const Json& in, Type& value) { /* NOLINT(bugprone-macro-parentheses) */                               \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AGENTD_JSON_READ_FIELD, __VA_ARGS__))                                     \
  }
#define AGENTD_JSON_READ_FIELD(field)                                                                                  \
  if (const auto found = in.find(#field); found != in.end()) {                                                         \
    found->get_to(value.field);                                                                                        \
  }
