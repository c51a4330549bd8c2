#include "agentd/evals/gate.hpp"

#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::evals {
namespace {

constexpr double k_tolerated_drop = 0.02;
constexpr double k_rounding = 1e-9;

bool is_a_cost(const std::string& metric) {
  return contains({"latency_ms", "total_tokens", "cost_usd", "tool_calls", "iterations", "duplicate_url_ratio"},
                  metric);
}

double parse_number(const std::string& text, const std::string& what) {
  const std::string_view number = trim(text);
  const bool is_percentage = number.ends_with('%');
  const auto document = config::Document::of({{what, number.substr(0, number.size() - (is_percentage ? 1 : 0))}});
  const config::Field field = config::Field(document)[what];
  return (what == "latency_ms" ? read_milliseconds(field) : field.amount(0)) / (is_percentage ? 100 : 1);
}

Check check_bound(const std::string& name, double value, const Threshold& threshold) {
  const bool holds =
      threshold.is_maximum ? value <= threshold.bound + k_rounding : value >= threshold.bound - k_rounding;
  Check check = check_of(name, holds ? Strings()
                                     : Strings{fmt::format("{} is {:g}, which is {} {:g}", threshold.metric, value,
                                                           threshold.is_maximum ? "over" : "under", threshold.bound)});
  check.evidence = {fmt::format("{:g}", value)};
  return check;
}

Check check_agreement(const std::vector<TrialResult>& trials) {
  const TrialResult& first = trials.front();
  Strings differences;
  for (const TrialResult& trial : trials) {
    Strings parts = trial.status != first.status || trial.score != first.score ? Strings{"score"} : Strings();
    for (const auto& [name, digest] : first.digests) {
      if (!trial.digests.contains(name) || trial.digests.at(name) != digest) {
        parts.push_back(name);
      }
    }
    if (!parts.empty()) {
      differences.push_back(
          fmt::format("{} differs from {} in its {}", join(trial.runs), join(first.runs), join(parts)));
    }
  }
  return check_of("repeats", differences);
}

Metrics mean_metrics(const std::vector<TrialResult>& trials) {
  Metrics means;
  for (const auto& [name, value] : trials.front().metrics) {
    double sum = 0;
    std::size_t count = 0;
    for (const TrialResult& trial : trials) {
      if (const auto found = trial.metrics.find(name); found != trial.metrics.end()) {
        sum += found->second;
        ++count;
      }
    }
    if (count == trials.size()) {
      means[name] = sum / static_cast<double>(count);
    }
  }
  return means;
}

Error invalid_baseline(const std::string& message) {
  return bad_input("invalid_baseline", message);
}

} // namespace

double parse_score(const std::string& text, const std::string& what) {
  // Between 1 and 10 it is more likely a bar that is meant to be out of reach than a very low one.
  const double number = parse_number(text, what);
  return number >= 10 ? number / 100 : number;
}

Threshold parse_threshold(const std::string& text, const Suite& suite) {
  static const RE2 form(R"(\s*([\w-]+)\s*([<>]?)=(.+))");
  std::string metric;
  std::string direction;
  std::string bound;
  if (!RE2::FullMatch(text, form, &metric, &direction, &bound)) {
    throw bad_input("invalid_argument",
                    fmt::format(R"(a threshold is written METRIC=X, such as score=0.9, and not "{}")", head(text, 80)));
  }
  metric = replace_all(lower(metric), "-", "_");
  Strings known;
  for (const auto& subject : suite) {
    append_new(known, metrics_of(subject->kind));
  }
  if (!contains(known, metric)) {
    throw bad_input("unknown_metric",
                    fmt::format("{} These cases have: {}", unknown_name("metric", metric, known), join(known)));
  }
  return {metric, metric == "score" ? parse_score(bound, metric) : parse_number(bound, metric),
          direction.empty() ? is_a_cost(metric) : direction == "<"};
}

Evaluation read_baseline(const Json& record) {
  try {
    return record.get<Evaluation>();
  } catch (const std::exception&) {
    throw invalid_baseline("the baseline is not a result of `agentd eval`, as --output and --json write it");
  }
}

void Gate::align(Evaluation& evaluation) const {
  if (!baseline) {
    return;
  }
  if (baseline->mode != evaluation.mode) {
    throw invalid_baseline(
        fmt::format("the baseline is {} and this evaluation is {}; a test of the machinery cannot be "
                    "compared with a score of a model",
                    name_of(baseline->mode), name_of(evaluation.mode)));
  }
  if (baseline->status != Status::passed && baseline->status != Status::failed) {
    throw invalid_baseline(fmt::format("the baseline is {}, so it has no result", name_of(baseline->status)));
  }
  for (CaseResult& result : evaluation.cases) {
    const auto earlier = std::ranges::find(baseline->cases, result.id, &CaseResult::id);
    result.baseline_score = earlier == baseline->cases.end() ? std::nullopt : earlier->score;
  }
  if (std::ranges::none_of(evaluation.cases,
                           [](const CaseResult& result) { return result.baseline_score.has_value(); })) {
    throw invalid_baseline("the baseline has none of these cases");
  }
  evaluation.compared_with = baseline->id;
}

std::vector<Check> Gate::check_metrics(const Case& subject, const Metrics& metrics) const {
  std::vector<Threshold> all = thresholds;
  std::erase_if(all, [&](const Threshold& given) { return !contains(metrics_of(subject.kind), given.metric); });
  for (const auto& [metric, bound] : subject.thresholds) {
    if (std::ranges::count(thresholds, metric, &Threshold::metric) == 0) {
      all.push_back({metric, bound, is_a_cost(metric)});
    }
  }
  std::vector<Check> checks;
  for (const Threshold& threshold : all) {
    const std::string name = "threshold." + threshold.metric;
    checks.push_back(metrics.contains(threshold.metric)
                         ? check_bound(name, metrics.at(threshold.metric), threshold)
                         : Check{name, Verdict::error, threshold.metric + " could not be measured"});
  }
  return checks;
}

void Gate::settle(CaseResult& result, Mode mode) {
  result.metrics = mean_metrics(result.trials);
  const double score = result.score.emplace(result.metrics.at("score"));
  if (mode == Mode::offline && result.trials.size() > 1) {
    result.checks.push_back(check_agreement(result.trials));
  }
  if (const auto earlier = result.baseline_score) {
    result.checks.push_back(
        check_of("compare", *earlier - score <= k_tolerated_drop + k_rounding
                                ? Strings()
                                : Strings{fmt::format("the score fell from {:.2f} to {:.2f}", *earlier, score)}));
  }
  std::vector<Check> all;
  for (const TrialResult& trial : result.trials) {
    result.duration_ms += trial.duration_ms;
    all.insert(all.end(), trial.checks.begin(), trial.checks.end());
  }
  all.insert(all.end(), result.checks.begin(), result.checks.end());
  result.status = verdict_of(all);
  if (result.status != Verdict::passed) {
    const Check& first = *std::ranges::find(all, *result.status, &Check::status);
    result.reason = first.name + ": " + first.reason;
  }
}

void Gate::settle(Evaluation& evaluation) const {
  if (fail_under) {
    evaluation.checks.push_back(check_bound("fail_under", evaluation.score().value(), {"the mean score", *fail_under}));
  }
  const bool all_passed =
      std::ranges::all_of(evaluation.cases, [](const CaseResult& result) { return result.status == Verdict::passed; });
  evaluation.status = all_passed && verdict_of(evaluation.checks) == Verdict::passed ? Status::passed : Status::failed;
}

} // namespace agentd::evals
