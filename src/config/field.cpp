#include "agentd/config/field.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <charconv>

namespace agentd::config {
namespace {

constexpr std::size_t k_most_items = 100'000;

std::string plain_key(std::string_view key) {
  std::string plain = lower(key);
  std::ranges::replace(plain, '-', '_');
  return plain;
}

} // namespace

Field::Field(const Document& document) : m_document(&document), m_value(&document.value()) {}

bool Field::has_value() const {
  return exists() && !m_value->is_null();
}
bool Field::is_map() const {
  return exists() && m_value->is_object();
}

const Json& Field::json() const {
  static const Json null;
  return exists() ? *m_value : null;
}

Strings Field::path() const {
  Strings steps = m_parent_path;
  if (m_step) {
    steps.push_back(*m_step);
  }
  return steps;
}

Field Field::child(const Json* value, std::string_view step) const {
  Field field(*m_document);
  field.m_value = value;
  field.m_parent_path = path();
  field.m_step = step;
  return field;
}

Field Field::operator[](std::string_view key) const {
  if (!has_value()) {
    return child(nullptr, key);
  }
  if (!is_map()) {
    fail_type("a map of keys and values");
  }
  if (const auto exact = m_value->find(key); exact != m_value->end()) {
    return child(&*exact, key);
  }
  for (auto entry = m_value->begin(); entry != m_value->end(); ++entry) {
    if (entry.key().size() == key.size() && plain_key(entry.key()) == key) {
      return child(&*entry, entry.key());
    }
  }
  return child(nullptr, key);
}

Field Field::either(const Strings& keys) const {
  for (const std::string& key : keys) {
    if (Field field = (*this)[key]; field.exists()) {
      return field;
    }
  }
  return child(nullptr, keys.front());
}

Strings Field::keys() const {
  if (has_value() && !is_map()) {
    fail_type("a map of keys and values");
  }
  Strings keys;
  for (auto entry = json().begin(); entry != json().end(); ++entry) {
    keys.push_back(entry.key());
  }
  return keys;
}

Strings Field::other_keys(const Strings& known) const {
  Strings others = keys();
  std::erase_if(others, [&](const std::string& key) { return contains(known, plain_key(key)); });
  return others;
}

void Field::allow_only(const Strings& known) const {
  for (const std::string& key : other_keys(known)) {
    (*this)[key].fail("unknown_key", unknown_name("key", key, known));
  }
  Strings seen;
  for (const std::string& key : keys()) {
    if (contains(seen, plain_key(key))) {
      (*this)[key].fail("invalid_document", fmt::format("the key \"{}\" is given twice", plain_key(key)));
    }
    seen.push_back(plain_key(key));
  }
}

std::vector<Field> Field::items() const {
  if (!json().is_array()) {
    return has_value() ? std::vector{*this} : std::vector<Field>();
  }
  if (m_value->size() > k_most_items) {
    fail("too_large", fmt::format("a list may hold at most {} items", k_most_items));
  }
  std::vector<Field> items;
  for (std::size_t index = 0; index < m_value->size(); ++index) {
    if (const Json& item = (*m_value)[index]; !item.is_null()) {
      items.push_back(child(&item, std::to_string(index)));
    }
  }
  return items;
}

std::string Field::text(const std::string& fallback) const {
  if (!has_value()) {
    return fallback;
  }
  if (m_value->is_structured()) {
    fail_type(is_map() ? R"(a text; quote it if it holds ": ")" : R"(a text; quote it if it starts with "[")");
  }
  std::string text(trim(m_value->is_string() ? m_value->get<std::string>() : m_value->dump()));
  if (text.find('\0') != std::string::npos) {
    fail_type("a text without NUL characters");
  }
  return text.empty() ? fallback : text;
}

Strings Field::texts() const {
  Strings texts;
  for (const Field& item : items()) {
    if (std::string text = item.text(); !text.empty()) {
      texts.push_back(std::move(text));
    }
  }
  return texts;
}

int Field::integer(int least, int most, int fallback) const {
  const std::string digits = text();
  int value = fallback;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (!digits.empty() && (error != std::errc() || *end != '\0' || value < least || value > most)) {
    fail_type(fmt::format("a whole number from {} to {}", least, most));
  }
  return value;
}

double Field::amount(double fallback) const {
  static const RE2 spelling(R"((?i)\$? *(\d{1,3}(?:[,_ ]\d{3}){1,4}|\d{0,12})(\.\d+)? *([km]?) *(?:usd|tokens)?)");
  if (!has_value()) {
    return fallback;
  }
  std::string whole;
  std::string fraction;
  std::string scale;
  const std::string written = json().is_number_float() ? fmt::format("{:f}", json().get<double>()) : text();
  if (!RE2::FullMatch(written, spelling, &whole, &fraction, &scale) || (whole + fraction).empty() ||
      whole.starts_with("0,")) {
    fail_type("an amount such as 2.50, 500k or 2M, with a point for decimals");
  }
  std::erase_if(whole, [](unsigned char c) { return std::isdigit(c) == 0; });
  return std::stod(whole + fraction) * (scale.empty() ? 1 : lower(scale) == "k" ? 1e3 : 1e6);
}

bool Field::flag(bool fallback) const {
  const std::string word = lower(text());
  if (word.empty()) {
    return fallback;
  }
  if (!contains({"true", "yes", "on", "1", "false", "no", "off", "0"}, word)) {
    fail_type("true or false");
  }
  return contains({"true", "yes", "on", "1"}, word);
}

Millis Field::duration(Millis fallback) const {
  const auto duration = has_value() ? parse_duration(text()) : fallback;
  if (!duration || (has_value() && duration->count() == 0)) {
    fail_type("a duration such as 90s, 30m or 1h30m, of at most 365 days");
  }
  return *duration;
}

void Field::fail(const std::string& code, const std::string& message) const {
  const std::string place = where();
  throw bad_input(code, place.empty() ? message : place + ": " + message);
}

void Field::fail_type(std::string_view expected) const {
  const Strings steps = path();
  const auto key = std::find_if(steps.rbegin(), steps.rend(), [](const std::string& step) {
    return step.find_first_not_of("0123456789") != std::string::npos;
  });
  fail("invalid_value", fmt::format("{} must be {}", key == steps.rend() ? "the value" : '"' + *key + '"', expected));
}

void Field::fail_choice(std::string_view what, const Strings& names) const {
  fail("invalid_value", fmt::format("{} It is one of: {}", unknown_name(what, text(), names), join(names)));
}

} // namespace agentd::config
