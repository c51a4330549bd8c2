#pragma once

#include "agentd/util/json.hpp"
#include "agentd/util/json_text.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <array>
#include <map>

/// AGENTD_JSON_FIELDS for a record that also goes to and from text without a `Json` in between, which would take most
/// of the time of a write or a page.
#define AGENTD_RECORD_FIELDS(Type, ...)                                                                                \
  AGENTD_JSON_FIELDS(Type, __VA_ARGS__)                                                                                \
  void for_each_field(record_text::Is<Type> auto& record, const auto& visit) {                                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(AGENTD_VISIT_FIELD, __VA_ARGS__))                                         \
  }
#define AGENTD_VISIT_FIELD(field) visit(#field, record.field);

// A type that has no case here goes through its `to_json` and `from_json`.
namespace agentd::record_text {

template <typename Value, typename Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

template <typename Value>
concept HasFields = requires(Value& value) { for_each_field(value, nullptr); };

template <typename Value>
concept List = Is<Value, std::vector<typename Value::value_type>>;

template <typename Value>
concept Map = Is<Value, std::map<std::string, typename Value::mapped_type>>;

template <typename Value>
concept Optional = Is<Value, std::optional<typename Value::value_type>>;

enum class EmptyFields { kept, left_out };

/// Such a field must be empty by default too.
inline bool is_empty_value(std::string_view text) {
  return text == R"("")" || text == "[]" || text == "false" || text == "0" || text == "0.0" || text == "{}" ||
         text == "null";
}

/// Replaces the comma after the last member, if there is one.
inline void close(std::string& out, char bracket) {
  if (out.back() == ',') {
    out.pop_back();
  }
  out += bracket;
}

template <typename Value>
void write(std::string& out, const Value& value, EmptyFields empty = EmptyFields::kept) {
  if constexpr (Is<Value, std::string>) {
    append_json_string(out, value);
  } else if constexpr (Is<Value, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<Value>) {
    out += std::to_string(value);
  } else if constexpr (NamedEnum<Value>) {
    append_json_string(out, enum_names(value).at(static_cast<std::size_t>(value)));
  } else if constexpr (List<Value>) {
    out += '[';
    for (const auto& item : value) {
      write(out, item);
      out += ',';
    }
    close(out, ']');
  } else if constexpr (Map<Value>) {
    out += '{';
    for (const auto& [key, item] : value) {
      append_json_string(out, key);
      write(out += ':', item);
      out += ',';
    }
    close(out, '}');
  } else if constexpr (HasFields<Value>) {
    out += '{';
    for_each_field(value, [&](std::string_view name, const auto& field) {
      const std::size_t before = out.size();
      const std::size_t start = out.append("\"").append(name).append("\":").size();
      write(out, field, empty);
      const std::string_view text = std::string_view(out).substr(start);
      if (empty == EmptyFields::left_out && is_empty_value(text)) {
        out.resize(before);
      } else {
        out += ',';
      }
    });
    close(out, '}');
  } else {
    append_json(out, value);
  }
}

template <typename Value>
void read(const boost::json::value& in, Value& value);

template <typename Record>
void read_fields(const boost::json::object& object, Record& record) {
  // What `write` wrote is in the order of the fields, and needs no lookups.
  const auto* next = object.begin();
  for_each_field(record, [&](std::string_view name, auto& field) {
    if (next != object.end() && std::string_view(next->key()) == name) {
      read(next++->value(), field);
    }
  });
  if (next != object.end()) {
    for_each_field(record, [&](std::string_view name, auto& field) {
      if (const boost::json::value* found = object.if_contains(name)) {
        read(*found, field);
      }
    });
  }
}

template <typename Value>
void read(const boost::json::value& in, Value& value) {
  if constexpr (Is<Value, std::string>) {
    value = std::string_view(in.as_string());
  } else if constexpr (Is<Value, bool>) {
    value = in.as_bool();
  } else if constexpr (std::is_arithmetic_v<Value>) {
    value = in.to_number<Value>();
  } else if constexpr (NamedEnum<Value>) {
    const auto names = enum_names(value);
    const auto exact = std::ranges::find(names, std::string_view(in.as_string()));
    value = exact != names.end() ? static_cast<Value>(exact - names.begin()) : from_name<Value>(in.as_string()).value();
  } else if constexpr (Optional<Value>) {
    in.is_null() ? value.reset() : read(in, value.emplace(typename Value::value_type()));
  } else if constexpr (List<Value>) {
    value.resize(in.as_array().size());
    for (std::size_t at = 0; at < value.size(); ++at) {
      read(in.get_array()[at], value[at]);
    }
  } else if constexpr (Map<Value>) {
    for (const auto& entry : in.as_object()) {
      read(entry.value(), value[entry.key()]);
    }
  } else if constexpr (HasFields<Value>) {
    read_fields(in.as_object(), value);
  } else {
    Json::parse(boost::json::serialize(in)).get_to(value);
  }
}

/// Boost.JSON 1.81 may get the last digit of such a number wrong.
inline bool has_fraction(const boost::json::value& in) {
  if (const auto* object = in.if_object()) {
    return std::ranges::any_of(*object, [](const auto& entry) { return has_fraction(entry.value()); });
  }
  return in.is_array() ? std::ranges::any_of(in.get_array(), has_fraction) : in.is_double() && in.get_double() != 0;
}

template <typename Record>
std::string dump(const Record& record, EmptyFields empty) {
  constexpr std::size_t k_usual_bytes = 512;
  std::string text;
  text.reserve(k_usual_bytes);
  write(text, record, empty);
  return text;
}

/// Fields that the text lacks keep their values.
template <typename Record>
void parse(std::string_view text, Record& record) {
  std::array<unsigned char, 8192> space; // NOLINT(cppcoreguidelines-pro-type-member-init): scratch.
  boost::json::monotonic_resource memory(space.data(), space.size());
  const boost::json::value in = boost::json::parse(text, &memory);
  if (has_fraction(in)) {
    Json::parse(text).get_to(record);
  } else {
    read(in, record);
  }
}

} // namespace agentd::record_text
