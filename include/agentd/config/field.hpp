#pragma once

#include "agentd/config/document.hpp"
#include "agentd/util/duration.hpp"
#include "agentd/util/names.hpp"

namespace agentd::config {

/// A value in a document, read as people write it: keys in any case, with "-" for "_"; a number for a text; one text
/// for a list. What cannot be read throws an error that names the place. The document must outlive it.
class Field {
public:
  explicit Field(const Document& document);
  explicit Field(Document&&) = delete;

  /// A key may be there with nothing after it: then it exists and has no value.
  bool exists() const { return m_value != nullptr; }
  bool has_value() const;
  bool is_map() const;
  const Json& json() const;

  Field operator[](std::string_view key) const;

  /// The first of these keys that exists.
  Field either(const Strings& keys) const;
  Strings keys() const;

  /// The keys that are not among `known`.
  Strings other_keys(const Strings& known) const;

  /// Throws `unknown_key`, naming the nearest known one.
  void allow_only(const Strings& known) const;

  /// A list's items, less empty ones; anything else is a list of one.
  std::vector<Field> items() const;

  std::string text(const std::string& fallback = "") const;
  Strings texts() const;
  int integer(int least, int most, int fallback) const;

  /// A number from 0 up, also as "$5", "2,000,000", "500k" or "2M".
  double amount(double fallback) const;
  bool flag(bool fallback) const;
  Millis duration(Millis fallback) const;

  template <NamedEnum Enum>
  Enum choice(std::string_view what, Enum fallback) const {
    const std::string name = text();
    const auto value = name.empty() ? fallback : from_name<Enum>(name);
    if (!value) {
      fail_choice(what, names_of<Enum>());
    }
    return *value;
  }

  std::string where() const { return m_document->locate(path()); }
  [[noreturn]] void fail(const std::string& code, const std::string& message) const;
  [[noreturn]] void fail_choice(std::string_view what, const Strings& names) const;

private:
  Field child(const Json* value, std::string_view step) const;
  Strings path() const;
  [[noreturn]] void fail_type(std::string_view expected) const;

  const Document* m_document;
  const Json* m_value;
  Strings m_parent_path; ///< Apart from the last step, so that reading a top-level key allocates nothing.
  std::optional<std::string> m_step;
};

} // namespace agentd::config
