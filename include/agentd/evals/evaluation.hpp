#pragma once

#include "agentd/evals/result.hpp"

namespace agentd::evals {

enum class Status { running, passed, failed, cancelled, interrupted };
constexpr auto enum_names(Status /*unused*/) {
  return std::array{"running", "passed", "failed", "cancelled", "interrupted"};
}

enum class Mode { offline, live };
constexpr auto enum_names(Mode /*unused*/) {
  return std::array{"offline", "live"};
}

struct TrialResult {
  Verdict status = Verdict::error;
  double score = 0;
  Strings runs;
  std::vector<Check> checks;
  Metrics metrics;
  std::map<std::string, std::string> digests; ///< Of its grade's content.
  std::int64_t duration_ms = 0;
};

struct CaseResult {
  std::string id;
  std::string kind;
  std::string name;
  std::string category;
  std::string priority;
  std::string file;
  std::optional<Verdict> status; ///< Nothing until all its trials have ended.
  std::string reason;
  std::optional<double> score;
  std::optional<double> baseline_score;
  Metrics metrics; ///< The means of those that every trial has.
  std::int64_t duration_ms = 0;
  std::vector<TrialResult> trials;
  std::vector<Check> checks; ///< Those that look at all its trials.
};

/// One go at a suite, as it is stored and served.
struct Evaluation {
  std::string id;
  std::string title;
  Status status = Status::running;
  Mode mode = Mode::offline;
  std::string agent;
  std::string model;
  bool live_search = false;
  int repeats = 1;
  std::string created_at;
  std::string ended_at;
  std::string compared_with;
  std::vector<Check> checks; ///< Those that look at all its cases.
  std::vector<CaseResult> cases;

  /// Says what its scores are scores of, and goes wherever they are shown.
  std::string label() const;

  /// The mean over the cases that have ended.
  std::optional<double> score() const;
};

void to_json(Json& out, const Evaluation& evaluation);
void from_json(const Json& in, Evaluation& evaluation);

/// A line for each check of the case that did not pass.
Strings complaints(const CaseResult& result);

/// As JUnit XML, in which a case that never ended is an error.
std::string as_junit(const Evaluation& evaluation);

} // namespace agentd::evals
