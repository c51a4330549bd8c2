#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace agentd::core {

/// What an agent's model calls used.
struct Usage {
  std::int64_t input_tokens = 0; ///< Cached ones included.
  std::int64_t cached_input_tokens = 0;
  std::int64_t output_tokens = 0;
  std::optional<double> cost_usd; ///< Unknown is not zero.
  double partial_cost_usd = 0;    ///< The part that is known, if the whole is not.

  double known_cost() const { return cost_usd.value_or(partial_cost_usd); }
  bool operator==(const Usage&) const = default;
};

/// The cost of a sum is known only if that of both parts is.
Usage operator+(const Usage& left, const Usage& right);

/// What several attempts used.
struct Spending {
  std::int64_t input_tokens = 0;
  std::int64_t cached_input_tokens = 0;
  std::int64_t output_tokens = 0;
  double known_cost_usd = 0;
  int priced = 0; ///< Attempts whose cost is known.
  int unpriced = 0;
  std::int64_t time_ms = 0;

  /// Counts one agent's attempt. One that reported nothing has an unknown cost.
  void add(const std::optional<Usage>& usage);

  std::int64_t tokens() const { return input_tokens + output_tokens; }
  std::optional<double> cost_usd() const;

  /// "$0.42, 18,300 tokens, 4m10s"
  std::string describe() const;
};

/// Limits on spending. Zero is no limit.
struct Budget {
  double cost_usd = 0;
  std::int64_t tokens = 0;
  std::int64_t time_ms = 0;

  /// "its budget of $5.00 (spent: $5.12)" for the first limit that has been reached, else "".
  std::string reached_by(const Spending& spent) const;

  /// With as much again as each limit that has been reached.
  Budget extended_past(const Spending& spent) const;

  /// With the limits that `other` sets.
  Budget overlaid(const Budget& other) const;

  /// "$5.00, 1h"
  std::string describe() const;
};

} // namespace agentd::core
