#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/names.hpp"

#include <array>
#include <cstdint>

namespace agentd::evals {

/// From best to worst. What could not be evaluated is an `error`.
enum class Verdict { passed, failed, error };
constexpr auto enum_names(Verdict /*unused*/) {
  return std::array{"passed", "failed", "error"};
}

/// What one grader found.
struct Check {
  std::string name; ///< Such as "tools.forbidden".
  Verdict status = Verdict::passed;
  std::string reason;
  Strings evidence;
  double deduction = 0; ///< In the case's own points.
  bool decisive = true; ///< If not, its failure only costs the deduction.
};

/// Passed if there is no problem, else with this status and the problems as its reason.
Check check_of(std::string name, const Strings& problems, Verdict otherwise = Verdict::failed);

/// An error if any check is one, else failed if a decisive one has.
Verdict verdict_of(const std::vector<Check>& checks);

using Metrics = std::map<std::string, double>;

/// How one trial of a case came out.
struct Grade {
  std::vector<Check> checks;
  double score = 0; ///< From 0 to 1.
  Metrics metrics;  ///< One that could not be measured is absent.

  /// What offline repeats must agree in, by a name such as "report" or "tree".
  std::map<std::string, std::string> content;
};

} // namespace agentd::evals
