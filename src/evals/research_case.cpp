#include "agentd/engine/engine.hpp"
#include "agentd/engine/research.hpp"
#include "agentd/engine/searches.hpp"
#include "agentd/evals/research_metrics.hpp"
#include "agentd/evals/trial.hpp"
#include "agentd/models/outages.hpp"
#include "agentd/research/request.hpp"
#include "agentd/store/research.hpp"
#include "agentd/tools/canned_search.hpp"
#include "agentd/util/json.hpp"

namespace agentd::evals {
namespace {

constexpr int k_most_iterations = 10;
constexpr int k_most_failures = 100;

Strings required_texts(const config::Field& root, const std::string& key) {
  Strings texts = root[key].texts();
  if (texts.empty()) {
    root[key].fail("missing_key", fmt::format("a research scenario needs `{}`", key));
  }
  return texts;
}

std::vector<models::Outage> read_outages(const config::Field& field) {
  std::vector<models::Outage> outages;
  for (const config::Field& item : field.items()) {
    item.allow_only({"marker", "fail_times", "transient"});
    outages.push_back({.marker = item["marker"].text(),
                       .times = item["fail_times"].integer(1, k_most_failures, 1),
                       .is_transient = item["transient"].flag(true)});
  }
  return outages;
}

Check check_fired(const std::vector<models::Outage>& outages) {
  Strings unfired;
  for (const models::Outage& outage : outages) {
    if (outage.fired < outage.times) {
      unfired.push_back(
          fmt::format(R"(the model failure at "{}" fired {} of {} times)", outage.marker, outage.fired, outage.times));
    }
  }
  return check_of("llm_failures", unfired, Verdict::error);
}

Check check_fired(const tools::CannedSearches& canned, const std::vector<core::Search>& searches) {
  Strings unfired;
  for (const tools::ForcedError& error : canned.unfired(searches)) {
    unfired.push_back(fmt::format(R"(the error of {} at "{}" never fired)", error.source, error.query_contains));
  }
  return check_of("forced_errors", unfired, Verdict::error);
}

class ResearchCase final : public Case {
public:
  explicit ResearchCase(const config::Field& root);

  Grade run(Trial& trial) const override;

private:
  engine::RunPlan plan(const Trial& trial) const;

  Json m_request;
  ResearchExpectations m_expected;
  tools::CannedSearches m_canned;
  std::string m_canned_json;
  std::vector<models::Outage> m_outages;
};

ResearchCase::ResearchCase(const config::Field& root)
    : m_request({{"text", root["query"].text()}, {"yes", true}}),
      m_expected{required_texts(root, "required_terms"), required_texts(root, "expected_sections"),
                 read_expected_trace(root["expected_trace"])},
      m_canned(tools::read_canned_searches(root)),
      m_canned_json(dump_json(
          {{"canned_results", root["canned_results"].json()}, {"forced_errors", root["forced_errors"].json()}})),
      m_outages(read_outages(root["llm_failures"])) {
  required_texts(root, "query");
  name = root["title"].text();
  thresholds = read_thresholds(root["thresholds"], research_metric_names());
  if (thresholds.empty()) {
    thresholds = usual_research_thresholds(!m_canned.errors.empty());
  }
  if (root["max_iterations"].has_value()) {
    m_request["max_iterations"] = root["max_iterations"].integer(1, k_most_iterations, 0);
  }
}

engine::RunPlan ResearchCase::plan(const Trial& trial) const {
  const Setting& setting = trial.setting();
  if (!setting.live && !script) {
    throw no_script();
  }
  if (!setting.live_search && m_canned.sources.empty()) {
    throw bad_input("no_sources", "it has no `canned_results`, so it runs only with --live-search");
  }
  if (!m_outages.empty() && !trial.is_builtin()) {
    throw bad_input("unsupported", "its `llm_failures` can be injected only into the built-in agent");
  }
  Json request = m_request;
  request["agent"] = setting.agent;
  return research::plan_research(trial.engine().repository(), config::Document::of(request),
                                 trial.planning_environment(), setting.live_search ? Strings() : m_canned.sources);
}

Grade ResearchCase::run(Trial& trial) const {
  engine::Engine& engine = trial.engine();
  const bool is_canned = !trial.setting().live_search;
  std::optional<models::Outages> outages;
  const core::Run started = trial.start(plan(trial), [&](const core::Run& run) {
    outages.emplace(run.id, m_outages);
    if (is_canned) {
      platform::write_file(engine::canned_file(engine.repository(), run.id), m_canned_json);
    }
  });
  const core::Run run = trial.wait(started.id);

  core::ReportParts record = engine::research_record(engine, run);
  // The report leaves out a failure that was tried again, but it counts here.
  record.searches = engine.store().read([&](store::Reader& reader) { return store::searches(reader, run.id); });
  Grade grade{.checks = {ending_check(engine, trial.setting(), run)},
              .metrics = measure_research(engine, run, record, m_expected),
              .content = {{"report", record.body}, {"tree", run.tree}}};
  if (grade.checks.front().status == Verdict::passed && grade.metrics.contains(k_overall_score)) {
    grade.score = grade.metrics.at(k_overall_score);
  }
  if (is_canned && !m_canned.errors.empty()) {
    grade.checks.push_back(check_fired(m_canned, record.searches));
  }
  if (!m_outages.empty()) {
    grade.checks.push_back(check_fired(outages->so_far()));
  }
  return grade;
}

} // namespace

Kind research_kind() {
  return {
      .name = "research",
      .marker = "query",
      .keys = {"title", "query", "required_terms", "expected_sections", "thresholds", "expected_trace",
               "canned_results", "forced_errors", "llm_failures", "max_iterations"},
      .metrics = research_metric_names(),
      .load = [](const config::Field& root) -> std::unique_ptr<Case> { return std::make_unique<ResearchCase>(root); }};
}

} // namespace agentd::evals
