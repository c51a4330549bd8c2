#include "agentd/evals/research_metrics.hpp"

#include "agentd/core/citations.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/boundary.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace agentd::evals {
namespace {

struct Weighted {
  const char* name;
  double weight;
  double full_marks = 1;
};

constexpr std::array k_weighted = {
    Weighted{"plan_coverage", 0.20},        Weighted{"section_completeness", 0.16},
    Weighted{"citation_id_coverage", 0.18}, Weighted{"citation_density_per_1k_chars", 0.14, 2},
    Weighted{"tool_success_rate", 0.12},    Weighted{"grounded_key_finding_rate", 0.10},
    Weighted{"trace_completeness", 0.10}};

/// So that a sum of weights meets the threshold that it equals on paper.
double rounded(double value) {
  return std::round(value * 1e4) / 1e4;
}

/// 0 for no items.
template <typename Items, typename Predicate>
double share(const Items& items, Predicate holds) {
  return items.empty() ? 0
                       : static_cast<double>(std::ranges::count_if(items, holds)) / static_cast<double>(items.size());
}

double share_found(const Strings& wanted, const std::string& text) {
  const std::string folded = lower(text);
  return share(wanted, [&](const std::string& item) { return folded.find(lower(item)) != std::string::npos; });
}

/// What the Planner wrote, without the keys, ids and sources that agentd fills in.
std::string words_of(const Json& plan) {
  Strings words = {text_member(plan, "goal"), text_member(plan, "completion_criteria")};
  for (const Json& task : member(plan, "tasks")) {
    words.push_back(text_member(task, "objective"));
    append_new(words, member(task, "queries").get<Strings>());
  }
  return join(words, "\n");
}

/// A run's record under the names that SDYJ gives the parts of a trace.
class Trace {
public:
  Trace(store::Reader& reader, const core::Run& run) : m_run(run) {
    for (const store::Event& event : reader.events(0, run.id, store::k_no_limit)) {
      add_event(event.type, parse_json(event.json));
    }
    for (const core::Task& task : reader.task_states(run.id)) {
      for (const core::Attempt& attempt : reader.attempts(run.id, task.id)) {
        append_new(m_nodes, names_for(task));
        m_attempts.push_back({{"model", attempt.model.empty() ? Json() : Json(attempt.model)},
                              {"duration_ms", attempt.worked_ms},
                              {"usage", attempt.usage},
                              {"code", attempt.code}});
      }
    }
    if (run.verification.number > 0) {
      m_nodes.emplace_back("verifier");
    }
  }

  double completeness(const ExpectedTrace& expected, const core::ReportParts& record) const {
    const Strings fields = top_level_fields(record);
    const bool has_every_ending = !m_attempts.empty() && m_endings == m_attempts.size();
    const bool has_every_search = record.searches.size() == m_searches.size();
    return 0.2 * share(expected.top_level_fields, [&](const std::string& name) { return contains(fields, name); }) +
           0.2 * share(expected.nodes, [&](const std::string& name) { return contains(m_nodes, name); }) +
           0.15 * field_share(m_searches, expected.tool_fields) +
           0.15 * field_share(model_calls(), expected.model_fields) + (has_every_ending ? 0.15 : 0) +
           (m_has_every_reply ? 0.075 : 0) + (has_every_search ? 0.075 : 0);
  }

private:
  void add_event(const std::string& type, const Json& event) {
    const auto call = [&] {
      Json data = event.at("data");
      data.update({{"seq", event.at("seq")}, {"timestamp", event.at("time")}, {"task_id", event.at("task")}});
      return data;
    };
    if (type == "search.made") {
      m_searches.push_back(call());
    } else if (type == "model.called") {
      const Json& data = m_model_calls.emplace_back(call());
      const bool has_reply =
          text_member(data, "code").empty() && text_member(data, "purpose") == engine::k_turn_purpose;
      m_has_every_reply = m_has_every_reply && (!has_reply || data.contains("message"));
    } else if (type == "attempt.ended") {
      ++m_endings;
    } else if (type == "approval.decided") {
      m_nodes.emplace_back("human_review");
    }
  }

  static Strings names_for(const core::Task& task) {
    if (task.role == core::Role::planner) {
      return {"planner", "coordinator"};
    }
    if (task.id == core::k_writer) {
      return {"writer", "rapporteur"};
    }
    return {core::is_assessment(task.role, task.id) ? "assessor" : "researcher"};
  }

  /// An outside agent's calls are its own, so its attempts stand for them.
  const std::vector<Json>& model_calls() const { return m_model_calls.empty() ? m_attempts : m_model_calls; }

  Strings top_level_fields(const core::ReportParts& record) const {
    Strings fields = {"run_id", "mode", "created_at", "query", "provider", "config", "events", "metrics", "errors"};
    for (const auto& [name, is_there] : {std::pair("completed_at", !m_run.ended_at.empty()),
                                         {"model", field_share(model_calls(), {"model"}) > 0},
                                         {"nodes", !m_attempts.empty()},
                                         {"llm_calls", !model_calls().empty()},
                                         {"tool_calls", !m_searches.empty()},
                                         {"report", !record.body.empty()}}) {
      if (is_there) {
        fields.emplace_back(name);
      }
    }
    return fields;
  }

  static double field_share(const std::vector<Json>& calls, const Strings& fields) {
    static const std::map<std::string, std::string> own_names = {
        {"latency_ms", "duration_ms"},   {"result_count", "hits"}, {"error", "code"},
        {"prompt_hash", "request_hash"}, {"call_id", "seq"},       {"tool_call_id", "seq"}};
    double sum = 0;
    for (const std::string& field : fields) {
      const std::string name = own_names.contains(field) ? own_names.at(field) : field;
      sum += share(calls, [&](const Json& call) { return !member(call, name).is_null(); });
    }
    return sum / static_cast<double>(fields.size());
  }

  const core::Run& m_run;
  std::vector<Json> m_searches;
  std::vector<Json> m_model_calls;
  std::vector<Json> m_attempts;
  Strings m_nodes;
  std::size_t m_endings = 0;
  bool m_has_every_reply = true;
};

void add_ratio(Metrics& metrics, const std::string& name, std::size_t part, std::size_t whole) {
  if (whole > 0) {
    metrics[name] = static_cast<double>(part) / static_cast<double>(whole);
  }
}

void measure_searches(Metrics& metrics, const std::vector<core::Search>& searches) {
  std::size_t answered = 0;
  std::multiset<std::string> urls;
  for (const core::Search& search : searches) {
    answered += search.code.empty() ? 1U : 0U;
    for (const core::Hit& hit : search.hits) {
      if (!hit.url.empty()) {
        urls.insert(core::normalize_url(hit.url));
      }
    }
  }
  add_ratio(metrics, "tool_success_rate", answered, searches.size());
  add_ratio(metrics, "duplicate_url_ratio", urls.size() - std::set(urls.begin(), urls.end()).size(), urls.size());
}

void measure_body(Metrics& metrics, const core::ReportParts& record, const Strings& sections) {
  const core::CitationCheck check = core::check_citations(record.body, record.evidence);
  const auto count = [](int number) { return static_cast<std::size_t>(number); };
  metrics["section_completeness"] = share_found(sections, join(check.sections, "\n"));
  add_ratio(metrics, "citation_id_coverage", check.cited.size(), record.evidence.size());
  add_ratio(metrics, "citation_density_per_1k_chars", check.cited.size() * 1000, count(check.characters));
  add_ratio(metrics, "grounded_key_finding_rate", count(check.grounded_findings), count(check.findings));
  add_ratio(metrics, "citation_validity", check.cited.size(), check.cited.size() + check.unknown.size());
}

} // namespace

ExpectedTrace read_expected_trace(const config::Field& field) {
  field.allow_only({"required_top_level_fields", "required_nodes", "required_tool_fields", "required_llm_fields"});
  const auto names = [&](const std::string& key, std::string_view usual) {
    const Strings given = field[key].texts();
    return given.empty() ? split(usual, ' ') : given;
  };
  return {names("required_top_level_fields", "completed_at provider model nodes llm_calls tool_calls report"),
          names("required_nodes", "planner researcher writer"),
          names("required_tool_fields", "source query latency_ms result_count error"),
          names("required_llm_fields", "model latency_ms usage error")};
}

Strings research_metric_names() {
  Strings names = {k_overall_score, "citation_validity", "duplicate_url_ratio"};
  for (const Weighted& metric : k_weighted) {
    names.emplace_back(metric.name);
  }
  return names;
}

Metrics usual_research_thresholds(bool has_forced_errors) {
  return {{"plan_coverage", 0.70},        {"section_completeness", 0.80},
          {"citation_id_coverage", 0.55}, {"tool_success_rate", has_forced_errors ? 0.50 : 0.65},
          {"trace_completeness", 0.80},   {"citation_validity", 0.95},
          {k_overall_score, 0.72}};
}

Metrics measure_research(engine::Engine& engine, const core::Run& run, const core::ReportParts& record,
                         const ResearchExpectations& expected) {
  Metrics metrics = engine.store().read([&](store::Reader& reader) -> Metrics {
    const std::string plan = words_of(engine::approved_research_plan(reader, run.id));
    return {{"plan_coverage", share_found(expected.terms, plan + "\n" + record.body)},
            {"trace_completeness", Trace(reader, run).completeness(expected.trace, record)}};
  });
  measure_searches(metrics, record.searches);
  measure_body(metrics, record, expected.sections);
  if (std::ranges::all_of(k_weighted, [&](const Weighted& metric) { return metrics.contains(metric.name); })) {
    for (const Weighted& metric : k_weighted) {
      metrics[k_overall_score] += metric.weight * std::min(metrics.at(metric.name) / metric.full_marks, 1.0);
    }
  }
  for (auto& [name, value] : metrics) {
    value = rounded(value);
  }
  return metrics;
}

} // namespace agentd::evals
