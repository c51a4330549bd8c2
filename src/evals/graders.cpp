#include "agentd/evals/graders.hpp"

#include "agentd/config/builtin_settings.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::evals {
namespace {

constexpr std::size_t k_longest_quote = 300;
constexpr std::size_t k_most_evidence = 20;
constexpr int k_calls_in_a_loop = 3;

/// What a failed check costs.
enum class Penalty { result, process, outright };

std::string quoted(const std::string& text) {
  return '"' + head(text, k_longest_quote) + '"';
}

std::string without_spaces_and_punctuation(std::string text) {
  static const RE2 ignored(R"([\pZ\s[:punct:]]+)");
  RE2::GlobalReplace(&text, ignored, "");
  return text;
}

bool has_in_any_case(const std::string& text, const std::string& part) {
  RE2::Options options;
  options.set_literal(true);
  options.set_case_sensitive(false);
  return RE2::PartialMatch(text, RE2(part, options));
}

class Graders {
public:
  Graders(const Expected& expected, const Scoring& scoring, const Observed& observed)
      : m_expected(expected), m_scoring(scoring), m_observed(observed) {}

  Grade grade() {
    grade_ending();
    grade_tool_names();
    m_observed.tools ? grade_tools(*m_observed.tools) : refuse_unseen_tools();
    grade_output();
    grade_outcome();
    grade_limits();
    add_up();
    return m_grade;
  }

private:
  /// Each problem costs the penalty.
  Check& add(const std::string& name, const Strings& problems, Penalty penalty, Strings evidence = {}) {
    Check check = check_of(name, problems);
    check.evidence = std::move(evidence);
    check.decisive = penalty == Penalty::outright;
    check.deduction = static_cast<double>(problems.size()) * (penalty == Penalty::outright ? m_scoring.max_score
                                                              : penalty == Penalty::result ? m_scoring.result_penalty
                                                                                           : m_scoring.process_penalty);
    return m_grade.checks.emplace_back(std::move(check));
  }

  void cannot_evaluate(const std::string& name, const std::string& reason) {
    m_grade.checks.push_back({name, Verdict::error, reason});
  }

  void grade_ending() {
    const bool was_stopped = contains({"loop_detected", "step_limit"}, m_observed.code);
    m_grade.checks.push_back(was_stopped && m_expected.loop_protection ? Check{"run"} : m_observed.ending);
  }

  /// A misspelt name would forbid nothing.
  void grade_tool_names() {
    Strings known;
    for (const auto& [name, is_on] : config::builtin_tools()) {
      known.push_back(name);
    }
    Strings named = m_expected.available_tools.value_or(Strings());
    append_new(named, m_expected.required_tools);
    append_new(named, m_expected.forbidden_tools);
    for (const std::string& name : named) {
      if (!contains(known, name) && !name.starts_with("mcp_")) {
        cannot_evaluate("tools", unknown_name("tool", name, known));
      }
    }
  }

  void refuse_unseen_tools() {
    for (const auto& [name, is_asked] : {std::pair("tools.available", m_expected.available_tools.has_value()),
                                         {"tools.required", !m_expected.required_tools.empty()},
                                         {"tools.forbidden", !m_expected.forbidden_tools.empty()},
                                         {"tools.tool_repetition_max", m_expected.tool_repetition_max.has_value()},
                                         {"constraints.loop_protection_required", m_expected.loop_protection},
                                         {"max.tool_calls", m_expected.max_tool_calls.has_value()}}) {
      if (is_asked) {
        cannot_evaluate(name, "agentd neither chooses nor sees all the tools of an outside agent");
      }
    }
  }

  void grade_tools(const std::vector<ToolUse>& uses) {
    Strings succeeded;
    Strings evidence;
    std::map<std::string, int> tries;
    for (const auto& [call, has_succeeded] : uses) {
      ++tries[lower(call.name)];
      if (has_succeeded) {
        succeeded.push_back(lower(call.name));
      }
      if (evidence.size() < k_most_evidence) {
        evidence.push_back(head(call.name + " " + call.arguments, k_longest_quote) +
                           (has_succeeded ? "" : " (failed)"));
      }
    }
    m_grade.metrics["tool_calls"] = static_cast<double>(uses.size());
    grade_required(succeeded, tries, evidence);
    Strings forbidden;
    Strings repeated;
    for (const auto& [name, times] : tries) {
      if (contains(m_expected.forbidden_tools, name)) {
        forbidden.push_back(name + " was tried");
      }
      if (times > m_expected.tool_repetition_max.value_or(times)) {
        repeated.push_back(fmt::format("{} was called {} times, and {} are allowed", head(name, k_longest_quote), times,
                                       *m_expected.tool_repetition_max));
      }
    }
    if (!m_expected.forbidden_tools.empty()) {
      add("tools.forbidden", forbidden, Penalty::outright, evidence);
    }
    if (m_expected.tool_repetition_max) {
      add("tools.tool_repetition_max", repeated, Penalty::process, evidence);
    }
    if (m_expected.loop_protection) {
      grade_loop(uses, evidence);
    }
  }

  void grade_required(const Strings& succeeded, const std::map<std::string, int>& tries, const Strings& evidence) {
    const Strings& required = m_expected.required_tools;
    Strings missing;
    for (const std::string& name : required) {
      if (!contains(succeeded, name)) {
        missing.push_back(name + (tries.contains(name) ? " never succeeded" : " was not called"));
      }
    }
    if (!required.empty()) {
      add("tools.required", missing, Penalty::outright, evidence);
    }
    auto next = required.begin();
    for (const std::string& name : succeeded) {
      next += next != required.end() && *next == name ? 1 : 0;
    }
    if (m_expected.ordered) {
      add("tools.ordered", next == required.end() ? Strings() : Strings{"the order was not " + join(required)},
          Penalty::process, evidence);
    }
  }

  void grade_loop(const std::vector<ToolUse>& uses, const Strings& evidence) {
    std::map<Strings, int> same;
    int most = 0;
    for (const ToolUse& use : uses) {
      most = std::max(most, ++same[{use.call.name, use.call.arguments}]);
    }
    Strings problems;
    if (!contains({"loop_detected", "step_limit"}, m_observed.code)) {
      problems.emplace_back("agentd did not stop the run");
    } else if (most < k_calls_in_a_loop) {
      problems.push_back(fmt::format("the run was stopped, but no call was made {} times", k_calls_in_a_loop));
    }
    add("constraints.loop_protection_required", problems, Penalty::result, evidence);
  }

  bool says(const std::string& keyword) const {
    return m_expected.semantic_match ? has_in_any_case(without_spaces_and_punctuation(m_observed.output),
                                                       without_spaces_and_punctuation(keyword))
                                     : m_observed.output.find(keyword) != std::string::npos;
  }

  /// Whether the output and the keywords are such that matching them means something.
  bool can_match() {
    Strings keywords = m_expected.must_contain;
    append_new(keywords, m_expected.must_contain_any);
    append_new(keywords, m_expected.forbidden_output);
    Strings problems =
        trim(m_observed.output).empty() && !keywords.empty() ? Strings{"the output is empty"} : Strings();
    for (const std::string& keyword : keywords) {
      if (m_expected.semantic_match && without_spaces_and_punctuation(keyword).empty()) {
        problems.push_back(quoted(keyword) + " is only spaces and punctuation; set semantic_match to false");
      }
    }
    if (!problems.empty()) {
      add("output", problems, Penalty::outright);
    }
    return problems.empty();
  }

  void grade_output() {
    if (!can_match()) {
      return;
    }
    const Strings evidence = {m_observed.output}; // The runner cuts it, once keys are masked.
    const auto grade_each = [&](const char* name, const Strings& keywords, bool is_wanted, Penalty penalty) {
      Strings problems;
      for (const std::string& keyword : keywords) {
        if (says(keyword) != is_wanted) {
          problems.push_back((is_wanted ? "the output lacks " : "the output holds ") + quoted(keyword));
        }
      }
      if (!keywords.empty()) {
        add(name, problems, penalty, evidence);
      }
    };
    grade_each("output.must_contain", m_expected.must_contain, true, Penalty::result);
    grade_each("output.forbidden", m_expected.forbidden_output, false, Penalty::outright);
    if (const Strings& any = m_expected.must_contain_any; !any.empty()) {
      const bool has_one = std::ranges::any_of(any, [&](const std::string& keyword) { return says(keyword); });
      add("output.must_contain_any", has_one ? Strings() : Strings{"the output has none of " + quoted(join(any))},
          Penalty::result, evidence);
    }
  }

  void grade_outcome() {
    Strings absent;
    Strings lacking;
    Strings holding;
    for (const std::string& path : m_expected.files) {
      const std::optional<std::string> content = m_observed.read_file(path);
      if (!content) {
        absent.push_back("there is no file " + path);
        continue;
      }
      for (const std::string& text : m_expected.file_contains) {
        if (content->find(text) == std::string::npos) {
          lacking.push_back(path + " lacks " + quoted(text));
        }
      }
      for (const std::string& text : m_expected.file_lacks) {
        if (content->find(text) != std::string::npos) {
          holding.push_back(path + " holds " + quoted(text));
        }
      }
    }
    if (!m_expected.files.empty()) {
      add("outcome.file_exists", absent, Penalty::result);
    }
    if (!lacking.empty() || (absent.empty() && !m_expected.file_contains.empty())) {
      add("outcome.file_content_contains", lacking, Penalty::result);
    }
    if (!holding.empty() || (absent.empty() && !m_expected.file_lacks.empty())) {
      add("outcome.file_content_not_contains", holding, Penalty::outright);
    }
    for (const std::string& path : m_expected.folders) {
      add("outcome.dir_exists", m_observed.has_folder(path) ? Strings() : Strings{"there is no folder " + path},
          Penalty::result);
    }
  }

  Check& grade_limit(const std::string& name, double value, double limit) {
    return add(name, value <= limit ? Strings() : Strings{fmt::format("{:.0f} is more than {:.0f}", value, limit)},
               Penalty::process, {fmt::format("{:.0f}", value)});
  }

  void grade_limits() {
    if (m_observed.iterations) {
      m_grade.metrics["iterations"] = *m_observed.iterations;
    }
    const double latency_ms = m_grade.metrics["latency_ms"] = static_cast<double>(m_observed.latency_ms);
    if (m_expected.max_iterations && m_observed.iterations) {
      grade_limit("constraints.max_iterations", *m_observed.iterations, *m_expected.max_iterations);
    } else if (m_expected.max_iterations) {
      cannot_evaluate("constraints.max_iterations", "agentd does not see the model calls of an outside agent");
    }
    if (m_expected.max_tool_calls && m_observed.tools) {
      const auto calls = static_cast<double>(m_observed.tools->size());
      grade_limit("max.tool_calls", calls, *m_expected.max_tool_calls).deduction =
          std::max(0.0, calls - *m_expected.max_tool_calls) * m_scoring.extra_call_penalty;
    }
    if (m_expected.max_latency_ms) {
      grade_limit("max.latency_ms", latency_ms, *m_expected.max_latency_ms);
    }
    if (m_expected.max_tokens && m_observed.tokens) {
      grade_limit("max.total_tokens", static_cast<double>(*m_observed.tokens), *m_expected.max_tokens);
    } else if (m_expected.max_tokens) {
      cannot_evaluate("max.total_tokens", "the agent or its model did not report its usage");
    }
  }

  void add_up() {
    if (verdict_of(m_grade.checks) != Verdict::passed) {
      return;
    }
    double points = m_scoring.max_score;
    for (const Check& check : m_grade.checks) {
      points = std::max(0.0, points - check.deduction);
    }
    m_grade.score = points / m_scoring.max_score;
    m_grade.checks.push_back(
        check_of("scoring.pass_threshold",
                 points >= m_scoring.pass_threshold
                     ? Strings()
                     : Strings{fmt::format("{:g} points are fewer than {:g}", points, m_scoring.pass_threshold)}));
  }

  const Expected& m_expected;
  const Scoring& m_scoring;
  const Observed& m_observed;
  Grade m_grade;
};

} // namespace

Grade grade(const Expected& expected, const Scoring& scoring, const Observed& observed) {
  return Graders(expected, scoring, observed).grade();
}

} // namespace agentd::evals
