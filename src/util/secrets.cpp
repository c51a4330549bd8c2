#include "agentd/util/secrets.hpp"

#include <algorithm>

namespace agentd {
namespace {

constexpr std::size_t k_shortest_secret = 8;
constexpr std::size_t k_longest_word = 12;

/// Local servers take any key, and people give them "placeholder".
bool is_stand_in(const std::string& value) {
  return value == "lm-studio" || value == "not-needed" ||
         (value.size() <= k_longest_word &&
          std::ranges::all_of(value, [](char letter) { return letter >= 'a' && letter <= 'z'; }));
}

} // namespace

void Secrets::add(const std::string& value) {
  if (value.size() >= k_shortest_secret && !is_stand_in(value) && !contains(m_values, value)) {
    m_values.insert(std::ranges::upper_bound(m_values, value.size(), std::greater(), &std::string::size), value);
  }
}

std::string Secrets::mask(std::string text) const {
  for (const std::string& value : m_values) {
    if (text.find(value) != std::string::npos) {
      text = replace_all(text, value, "[hidden]");
    }
  }
  return text;
}

std::string Secrets::take_safe(std::string& pending) const {
  pending = mask(std::move(pending));
  std::size_t held = 0;
  for (const std::string_view value : m_values) {
    for (std::size_t size = std::min(value.size(), pending.size()); size > held; --size) {
      held = pending.ends_with(value.substr(0, size)) ? size : held;
    }
  }
  std::string safe = pending.substr(0, pending.size() - held);
  pending.erase(0, safe.size());
  return safe;
}

} // namespace agentd
