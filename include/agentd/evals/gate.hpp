#pragma once

// What turns grades into verdicts: thresholds, repeats and a baseline.

#include "agentd/evals/evaluation.hpp"
#include "agentd/evals/suite.hpp"

namespace agentd::evals {

struct Threshold {
  std::string metric;
  double bound = 0;
  bool is_maximum = false;
};

/// "0.75", "75%" or "75".
double parse_score(const std::string& text, const std::string& what);

/// "metric=X", "metric>=X" or "metric<=X", for a metric that some case of the suite has.
Threshold parse_threshold(const std::string& text, const Suite& suite);

/// Throws `invalid_baseline`.
Evaluation read_baseline(const Json& record);

struct Gate {
  std::optional<double> fail_under;
  std::vector<Threshold> thresholds; ///< In place of a case's own for the same metric.
  std::optional<Evaluation> baseline;

  /// Gives the cases their earlier scores. Throws `invalid_baseline` if the two cannot be compared.
  void align(Evaluation& evaluation) const;

  std::vector<Check> check_metrics(const Case& subject, const Metrics& metrics) const;

  /// For a case whose trials have all ended.
  static void settle(CaseResult& result, Mode mode);

  /// For an evaluation whose cases have.
  void settle(Evaluation& evaluation) const;
};

} // namespace agentd::evals
