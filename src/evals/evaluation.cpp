#include "agentd/evals/evaluation.hpp"

#include "agentd/util/json.hpp"

#include <boost/property_tree/xml_parser.hpp>

#include <sstream>

namespace agentd::evals {

AGENTD_JSON_FIELDS(Check, name, status, reason, evidence, deduction, decisive)
AGENTD_JSON_FIELDS(TrialResult, status, score, runs, checks, metrics, digests, duration_ms)

namespace {

using Element = boost::property_tree::ptree;

constexpr const char* k_pending = "pending";

std::string status_name(const CaseResult& result) {
  return result.status ? name_of(*result.status) : k_pending;
}

Json case_json(const CaseResult& result) {
  return {{"id", result.id},
          {"kind", result.kind},
          {"name", result.name},
          {"category", result.category},
          {"priority", result.priority},
          {"file", result.file},
          {"status", status_name(result)},
          {"reason", result.reason},
          {"score", result.score},
          {"baseline_score", result.baseline_score},
          {"metrics", result.metrics},
          {"duration_ms", result.duration_ms},
          {"trials", result.trials},
          {"checks", result.checks}};
}

CaseResult case_from(const Json& in) {
  return {in.at("id"),
          in.at("kind"),
          in.at("name"),
          in.at("category"),
          in.at("priority"),
          in.at("file"),
          from_name<Verdict>(text_member(in, "status")),
          in.at("reason"),
          in.at("score").get<std::optional<double>>(),
          in.at("baseline_score").get<std::optional<double>>(),
          in.at("metrics").get<Metrics>(),
          in.at("duration_ms"),
          in.at("trials").get<std::vector<TrialResult>>(),
          in.at("checks").get<std::vector<Check>>()};
}

/// XML has no way to write control characters, or these two.
std::string xml_text(const std::string& text) {
  return replace_all(replace_all(printable(text), "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
}

Element& add_element(Element& parent, const char* name, const std::map<std::string, std::string>& attributes,
                     const std::string& text = "") {
  Element& element = parent.add(name, xml_text(text));
  for (const auto& [key, value] : attributes) {
    element.put("<xmlattr>." + key, xml_text(printable_line(value)));
  }
  return element;
}

std::string seconds(std::int64_t milliseconds) {
  return fmt::format("{:.3f}", static_cast<double>(milliseconds) / 1000);
}

/// What the gate found about the whole is a test too, so that a report cannot be green when the exit code is not.
std::vector<CaseResult> junit_tests(const Evaluation& evaluation) {
  std::vector<CaseResult> tests = evaluation.cases;
  for (CaseResult& test : tests) {
    test.reason = test.status ? test.reason : "it did not end: the evaluation is " + name_of(evaluation.status);
    test.status = test.status.value_or(Verdict::error);
  }
  for (const Check& check : evaluation.checks) {
    tests.push_back({.id = check.name, .kind = "gate", .status = check.status, .reason = check.reason});
  }
  return tests;
}

} // namespace

Check check_of(std::string name, const Strings& problems, Verdict otherwise) {
  return {std::move(name), problems.empty() ? Verdict::passed : otherwise, join(problems, "; ")};
}

Verdict verdict_of(const std::vector<Check>& checks) {
  Verdict worst = Verdict::passed;
  for (const Check& check : checks) {
    worst = check.decisive || check.status == Verdict::error ? std::max(worst, check.status) : worst;
  }
  return worst;
}

std::string Evaluation::label() const {
  return mode == Mode::offline ? "Offline: a test of the machinery, not a score of a model"
                               : fmt::format("Live: the agent {}{}{}", agent, model.empty() ? "" : " on " + model,
                                             live_search ? ", with live search" : "");
}

std::optional<double> Evaluation::score() const {
  double sum = 0;
  int count = 0;
  for (const CaseResult& result : cases) {
    sum += result.score.value_or(0);
    count += result.score ? 1 : 0;
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

void to_json(Json& out, const Evaluation& evaluation) {
  std::map<std::string, std::size_t> counts = {
      {"total", evaluation.cases.size()}, {"passed", 0}, {"failed", 0}, {"error", 0}, {k_pending, 0}};
  Json cases = Json::array();
  for (const CaseResult& result : evaluation.cases) {
    ++counts[status_name(result)];
    cases.push_back(case_json(result));
  }
  out = {{"id", evaluation.id},
         {"title", evaluation.title},
         {"status", evaluation.status},
         {"mode", evaluation.mode},
         {"label", evaluation.label()},
         {"agent", evaluation.agent},
         {"model", evaluation.model},
         {"live_search", evaluation.live_search},
         {"repeats", evaluation.repeats},
         {"created_at", evaluation.created_at},
         {"ended_at", evaluation.ended_at},
         {"compared_with", evaluation.compared_with},
         {"counts", counts},
         {"score", evaluation.score()},
         {"checks", evaluation.checks},
         {"cases", std::move(cases)}};
}

void from_json(const Json& in, Evaluation& evaluation) {
  evaluation = {
      in.at("id"),         in.at("title"),    in.at("status").get<Status>(), in.at("mode").get<Mode>(),
      in.at("agent"),      in.at("model"),    in.at("live_search"),          in.at("repeats"),
      in.at("created_at"), in.at("ended_at"), in.at("compared_with"),        in.at("checks").get<std::vector<Check>>()};
  for (const Json& result : in.at("cases")) {
    evaluation.cases.push_back(case_from(result));
  }
}

Strings complaints(const CaseResult& result) {
  Strings lines;
  const auto add = [&](const std::vector<Check>& checks, const Strings& runs) {
    for (const Check& check : checks) {
      if (check.status != Verdict::passed) {
        lines.push_back(fmt::format("{}{}{}: {}{}", join(runs), runs.empty() ? "" : " ", check.name, check.reason,
                                    check.decisive ? "" : fmt::format(" (-{:g})", check.deduction)));
      }
    }
  };
  for (const TrialResult& trial : result.trials) {
    add(trial.checks, trial.runs);
  }
  add(result.checks, {});
  return lines;
}

std::string as_junit(const Evaluation& evaluation) {
  const std::vector<CaseResult> tests = junit_tests(evaluation);
  std::int64_t duration_ms = 0;
  for (const CaseResult& test : tests) {
    duration_ms += test.duration_ms;
  }
  const auto count = [&](Verdict verdict) {
    return std::to_string(std::ranges::count(tests, std::optional(verdict), &CaseResult::status));
  };
  const std::map<std::string, std::string> totals = {{"name", fmt::format("agentd eval ({})", evaluation.label())},
                                                     {"tests", std::to_string(tests.size())},
                                                     {"failures", count(Verdict::failed)},
                                                     {"errors", count(Verdict::error)},
                                                     {"time", seconds(duration_ms)}};
  Element document;
  Element& suite = add_element(add_element(document, "testsuites", totals), "testsuite", totals);
  Element& properties = add_element(suite, "properties", {});
  for (const auto& [name, value] : {std::pair("eval", evaluation.id),
                                    {"mode", name_of(evaluation.mode)},
                                    {"label", evaluation.label()},
                                    {"agent", evaluation.agent},
                                    {"model", evaluation.model}}) {
    add_element(properties, "property", {{"name", name}, {"value", value}});
  }
  for (const CaseResult& test : tests) {
    Element& element = add_element(suite, "testcase",
                                   {{"name", test.id},
                                    {"classname", name_of(evaluation.mode) + "." + test.kind},
                                    {"time", seconds(test.duration_ms)}});
    if (test.status != Verdict::passed) {
      add_element(element, test.status == Verdict::failed ? "failure" : "error", {{"message", test.reason}},
                  join(complaints(test), "\n"));
    }
    Strings metrics;
    for (const auto& [name, value] : test.metrics) {
      metrics.push_back(fmt::format("{}={:g}", name, value));
    }
    add_element(element, "system-out", {}, join(metrics, "\n"));
  }
  std::ostringstream text;
  write_xml(text, document, boost::property_tree::xml_writer_make_settings<std::string>(' ', 2));
  return text.str();
}

} // namespace agentd::evals
