#include "agentd/core/budget.hpp"

#include "agentd/util/duration.hpp"
#include "agentd/util/text.hpp"

namespace agentd::core {
namespace {

std::string money(double usd) {
  return usd > 0 && usd < 0.1 ? fmt::format("${:.4f}", usd) : fmt::format("${:.2f}", usd);
}

std::string token_count(std::int64_t tokens) {
  return count_of(tokens, "token");
}

std::string time_span(std::int64_t milliseconds) {
  return format_duration(Millis(milliseconds));
}

template <typename Amount>
bool reached(Amount limit, Amount spent) {
  return limit > 0 && spent >= limit;
}

template <typename Amount>
Amount extended(Amount limit, Amount spent) {
  return reached(limit, spent) ? spent + limit : limit;
}

} // namespace

Usage operator+(const Usage& left, const Usage& right) {
  const double known = left.known_cost() + right.known_cost();
  const bool is_whole = left.cost_usd && right.cost_usd;
  return {left.input_tokens + right.input_tokens, left.cached_input_tokens + right.cached_input_tokens,
          left.output_tokens + right.output_tokens, is_whole ? std::optional(known) : std::nullopt,
          is_whole ? 0 : known};
}

void Spending::add(const std::optional<Usage>& usage) {
  const Usage used = usage.value_or(Usage());
  input_tokens += used.input_tokens;
  cached_input_tokens += used.cached_input_tokens;
  output_tokens += used.output_tokens;
  known_cost_usd += used.known_cost();
  ++(used.cost_usd ? priced : unpriced);
}

std::optional<double> Spending::cost_usd() const {
  return priced > 0 && unpriced == 0 ? std::optional(known_cost_usd) : std::nullopt;
}

std::string Spending::describe() const {
  const std::string cost = cost_usd()           ? money(known_cost_usd)
                           : known_cost_usd > 0 ? fmt::format("cost unknown (at least {})", money(known_cost_usd))
                                                : "cost unknown";
  return fmt::format("{}, {}{}", cost, tokens() > 0 ? token_count(tokens()) + ", " : "", time_span(time_ms));
}

std::string Budget::reached_by(const Spending& spent) const {
  const auto sentence = [](const std::string& limit, const std::string& amount) {
    return fmt::format("its budget of {} (spent: {})", limit, amount);
  };
  if (reached(cost_usd, spent.known_cost_usd)) {
    return sentence(money(cost_usd), money(spent.known_cost_usd));
  }
  if (reached(tokens, spent.tokens())) {
    return sentence(token_count(tokens), token_count(spent.tokens()));
  }
  return reached(time_ms, spent.time_ms) ? sentence(time_span(time_ms), time_span(spent.time_ms)) : "";
}

Budget Budget::extended_past(const Spending& spent) const {
  return {extended(cost_usd, spent.known_cost_usd), extended(tokens, spent.tokens()), extended(time_ms, spent.time_ms)};
}

Budget Budget::overlaid(const Budget& other) const {
  return {other.cost_usd > 0 ? other.cost_usd : cost_usd, other.tokens > 0 ? other.tokens : tokens,
          other.time_ms > 0 ? other.time_ms : time_ms};
}

std::string Budget::describe() const {
  Strings limits = {cost_usd > 0 ? money(cost_usd) : "", tokens > 0 ? token_count(tokens) : "",
                    time_ms > 0 ? time_span(time_ms) : ""};
  std::erase(limits, "");
  return join(limits);
}

} // namespace agentd::core
