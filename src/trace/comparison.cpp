#include "agentd/trace/comparison.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/core/steady_text.hpp"
#include "agentd/core/timing.hpp"
#include "agentd/engine/trail.hpp"
#include "agentd/trace/steps.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::trace {
namespace {

constexpr std::size_t k_shown_bytes = 2000;
constexpr std::size_t k_lead_in_bytes = 200;

// In place of a time, for what follows from earlier differences. They sort after every timestamp.
constexpr const char* k_after_attempts = "a";
constexpr const char* k_after_tasks = "b";

/// What can be compared of a run, a task or an attempt, by subject.
using Facts = std::vector<std::pair<std::string, std::string>>;

template <typename Items, typename Describe>
std::string lines_of(const Items& items, Describe describe) {
  Strings lines;
  std::ranges::transform(items, std::back_inserter(lines), describe);
  std::ranges::sort(lines); // Parallel tasks decide their order.
  return join(lines, "\n");
}

std::string outcomes_of(const std::vector<core::Check>& checks) {
  return lines_of(checks,
                  [](const core::Check& check) { return fmt::format("{}: {}", check.command, name_of(check.status)); });
}

Facts facts_of(const State& state) {
  const core::Run& run = state.run;
  Facts facts = {{"base", run.base_tree},
                 {"tree", run.is_chat() ? state.chat_files : run.tree},
                 {"checks", outcomes_of(run.verification.checks)},
                 {"evidence", lines_of(state.evidence,
                                       [](const core::Evidence& item) {
                                         return fmt::format("{} {} {}: {}", item.id, item.url, item.title,
                                                            item.snippet);
                                       })},
                 {"findings", lines_of(state.findings,
                                       [](const core::Finding& finding) {
                                         return fmt::format("[{}] {} {}: {}", name_of(finding.severity), finding.title,
                                                            finding.place(), name_of(finding.status));
                                       })},
                 {"decisions", lines_of(state.approvals, [](const core::Approval& approval) {
                    return std::string(trim(fmt::format("{} {}: {} {}{}", name_of(approval.kind), approval.task_id,
                                                        name_of(approval.status), approval.decision_note,
                                                        join(approval.answers, "; "))));
                  })}};
  for (const core::GateId id : core::k_all_gates) {
    const core::Gate& gate = run.gates[id];
    facts.emplace_back(name_of(id),
                       fmt::format("{} ({})", name_of(gate.status), gate.waived ? "waived" : name_of(gate.basis)));
  }
  facts.emplace_back("status", name_of(run.status));
  return facts;
}

Facts facts_of(const core::Attempt& attempt) {
  const core::ResultReport report = attempt.result.value_or(core::ResultReport());
  const core::Audit audit = attempt.audit.value_or(core::Audit());
  return {{"start_tree", attempt.start_tree},
          {"tree", audit.tree},
          {"result", std::string(trim(report.summary + "\n" + report.handoff_notes))},
          {"risks", join(report.risks, "\n")},
          {"decision", attempt.decision},
          {"violations", lines_of(audit.violations, [](const core::AuditItem& item) { return item.describe(); })},
          {"checks", outcomes_of(attempt.checks)},
          {"status", name_of(attempt.status) + (attempt.code.empty() ? "" : " (" + attempt.code + ")")}};
}

Facts facts_of(const core::Card& card) {
  Json fields = card;
  fields.erase("memory");
  Facts facts;
  for (const auto& [name, value] : fields.items()) {
    facts.emplace_back("card." + name, value.is_string() ? value.get<std::string>() : dump_json(value));
  }
  return facts;
}

/// Each run adds notes for the next, so they would always be the first difference.
std::string without_notes(std::string prompt) {
  const std::size_t notes = prompt.find("## Project memory\n");
  const std::size_t next = prompt.find("## Your card\n", notes);
  return next == std::string::npos ? prompt : prompt.erase(notes, next - notes);
}

Json summary_of(const TaskState* task) {
  if (task == nullptr) {
    return {};
  }
  const core::Spending spent = core::spending_of(task->attempts);
  return {{"status", task->task.status},
          {"attempts", task->attempts.size()},
          {"duration_ms", spent.time_ms},
          {"cost_usd", spent.cost_usd()},
          {"tokens", spent.tokens()}};
}

Json step_view(const Step* step, const std::string& text) {
  if (step == nullptr) {
    return {};
  }
  return {{"attempt", step->attempt},
          {"kind", step->kind},
          {"name", step->name},
          {"hash", step->hash},
          {"code", step->code},
          {"text", text},
          {"duration_ms", step->duration_ms},
          {"usage", step->usage}};
}

std::vector<std::pair<const char*, std::optional<double>>> totals_of(const State& state) {
  const core::Run& run = state.run;
  const std::string& last = run.ended_at.empty() ? run.active_at : run.ended_at;
  std::ptrdiff_t attempts = 0;
  std::ptrdiff_t errors =
      std::ranges::count_if(state.messages, [](const core::Message& message) { return !message.error.empty(); }) +
      std::ranges::count_if(state.searches, [](const core::Search& search) { return !search.code.empty(); });
  for (const TaskState& task : state.tasks) {
    attempts += std::ssize(task.attempts);
    errors += std::ranges::count(task.attempts, core::AttemptStatus::failed, &core::Attempt::status);
  }
  return {{"duration_ms", absl::ToInt64Milliseconds(core::from_timestamp(last) - core::from_timestamp(run.created_at))},
          {"cost_usd", run.spent.cost_usd()},
          {"input_tokens", run.spent.input_tokens},
          {"output_tokens", run.spent.output_tokens},
          {"attempts", attempts},
          {"model_calls", std::ranges::count(state.messages, core::Speaker::assistant, &core::Message::role)},
          {"tool_calls", std::ranges::count(state.messages, core::Speaker::tool, &core::Message::role)},
          {"searches", state.searches.size()},
          {"errors", errors}};
}

Json totals_view(const State& left, const State& right) {
  Json totals = Json::array();
  const auto rights = totals_of(right);
  for (const auto& [metric, before] : totals_of(left)) {
    const std::optional<double> after = rights[totals.size()].second;
    totals.push_back({{"metric", metric},
                      {"left", before},
                      {"right", after},
                      {"delta", before && after ? Json(*after - *before) : Json()}});
  }
  return totals;
}

Json side_view(const core::Run& run) {
  return {{"id", run.id}, {"title", run.title}, {"status", run.status}, {"tree", run.tree}};
}

class Comparer {
public:
  Comparer(const State& left, const State& right)
      : m_left(left), m_right(right), m_left_steps(hashed_steps(left)), m_right_steps(hashed_steps(right)) {}

  Json compare() {
    Json rows = Json::array();
    add_rows(rows, facts_of(m_left), facts_of(m_right), {}, k_after_tasks);
    std::map<std::string, const TaskState*> unmatched;
    for (const TaskState& task : m_right.tasks) {
      unmatched[task.task.id] = &task;
    }
    Json tasks = Json::array();
    for (const TaskState& task : m_left.tasks) {
      const auto match = unmatched.extract(task.task.id);
      tasks.push_back(compare_task(task.task.id, &task, match ? match.mapped() : nullptr));
    }
    for (const TaskState& task : m_right.tasks) {
      if (unmatched.contains(task.task.id)) {
        tasks.push_back(compare_task(task.task.id, nullptr, &task));
      }
    }
    return {{"identical", !m_first},
            {"left", side_view(m_left.run)},
            {"right", side_view(m_right.run)},
            {"first_divergence", m_first},
            {"rows", std::move(rows)},
            {"tasks", std::move(tasks)},
            {"totals", totals_view(m_left, m_right)}};
  }

private:
  /// Both runs are taken out of both texts, since a replay repeats its original's words.
  std::string without_runs(std::string_view text) const {
    return core::without_run(core::without_run(text, m_left.run), m_right.run);
  }

  std::string steady(const Step& step) const {
    std::string text = without_runs(step.text);
    if (step.kind == "prompt") {
      text = engine::steady_prompt(without_notes(std::move(text)), "");
    }
    return step.kind == "prompt" || step.kind == "tool" ? core::steady_text(text, m_left.run) : text;
  }

  std::map<std::string, std::vector<Step>> hashed_steps(const State& state) const {
    auto by_task = steps_of(state);
    for (auto& [task, steps] : by_task) {
      for (Step& step : steps) {
        // Two models that say the same have done the same.
        step.hash = sha256_hex(join({step.kind, step.kind == "model" ? "" : step.name, step.code, steady(step)}, "\n"));
      }
    }
    return by_task;
  }

  /// Keeps the difference if it is the earliest in the left run.
  void note(core::Divergence difference, const std::string& what, const std::string& time) {
    ++m_differences;
    if (m_first && m_first_time <= time) {
      return;
    }
    const std::string owner = difference.task.empty() ? "the run"
                              : difference.attempt == 0
                                  ? difference.task
                                  : fmt::format("{}, attempt {}", difference.task, difference.attempt);
    difference.reason = fmt::format("{}: {}", owner, what);
    m_first = std::move(difference);
    m_first_time = time;
  }

  void add_rows(Json& rows, const Facts& left, const Facts& right, const core::Divergence& place,
                const std::string& time) {
    for (std::size_t at = 0; at < left.size(); ++at) {
      const auto& [subject, expected] = left[at];
      const std::string& actual = right[at].second;
      const bool same = expected == actual || without_runs(expected) == without_runs(actual);
      if (same && (expected.empty() || subject.starts_with("card."))) {
        continue;
      }
      const auto [shown_left, shown_right] = same
                                                 ? std::pair(head(expected, k_shown_bytes), head(actual, k_shown_bytes))
                                                 : where_they_part(without_runs(expected), without_runs(actual));
      rows.push_back({{"subject", subject},
                      {"attempt", place.attempt},
                      {"left", shown_left},
                      {"right", shown_right},
                      {"same", same}});
      if (!same) {
        // All else follows from another base.
        note({place.task, place.attempt, subject, "", shown_left, shown_right},
             fmt::format("a difference in its {}", replace_all(subject, "_", " ")), subject == "base" ? "" : time);
      }
    }
  }

  Json compare_attempts(const std::string& id, const TaskState& left, const TaskState& right) {
    Json rows = Json::array();
    add_rows(rows, facts_of(left.card), facts_of(right.card), {id},
             left.attempts.empty() ? k_after_attempts : left.attempts.front().started_at);
    for (std::size_t at = 0; at < std::min(left.attempts.size(), right.attempts.size()); ++at) {
      const core::Attempt& attempt = left.attempts[at];
      add_rows(rows, facts_of(attempt), facts_of(right.attempts[at]), {id, attempt.number},
               attempt.ended_at.empty() ? k_after_attempts : attempt.ended_at);
    }
    const auto ending = [](const TaskState& task) {
      return Facts{{"attempts", std::to_string(task.attempts.size())}, {"status", name_of(task.task.status)}};
    };
    add_rows(rows, ending(left), ending(right), {id}, k_after_attempts);
    return rows;
  }

  Json compare_steps(const std::string& id) {
    Json steps = Json::array();
    std::string time = k_after_attempts;
    for (const auto& [left, right] : align(m_left_steps[id], m_right_steps[id])) {
      const bool same = left != nullptr && right != nullptr && left->hash == right->hash;
      const auto [expected, actual] =
          same ? std::pair(head(left->text, k_shown_bytes), head(right->text, k_shown_bytes))
               : where_they_part(left != nullptr ? steady(*left) : "", right != nullptr ? steady(*right) : "");
      steps.push_back({{"same", same}, {"left", step_view(left, expected)}, {"right", step_view(right, actual)}});
      time = left != nullptr && !left->time.empty() ? left->time : time;
      if (!same) {
        const Step& step = left != nullptr ? *left : *right;
        const std::string what = left != nullptr && right != nullptr
                                     ? "differs"
                                     : "is only in " + (left != nullptr ? m_left : m_right).run.id;
        note({id, step.attempt, step.kind, "", expected, actual},
             fmt::format("step {} ({}) {}", steps.size(), trim(step.kind + " " + step.name), what), time);
      }
    }
    return steps;
  }

  Json compare_task(const std::string& id, const TaskState* left, const TaskState* right) {
    const std::size_t before = m_differences;
    Json view = {{"id", id},
                 {"left", summary_of(left)},
                 {"right", summary_of(right)},
                 {"rows", Json::array()},
                 {"steps", Json::array()}};
    if (left != nullptr && right != nullptr) {
      view["steps"] = compare_steps(id);
      view["rows"] = compare_attempts(id, *left, *right);
    } else {
      note({.task = id, .subject = "task"}, "only in " + (left != nullptr ? m_left : m_right).run.id, k_after_attempts);
    }
    view["same"] = m_differences == before;
    return view;
  }

  const State& m_left;
  const State& m_right;
  std::map<std::string, std::vector<Step>> m_left_steps;
  std::map<std::string, std::vector<Step>> m_right_steps;
  std::optional<core::Divergence> m_first;
  std::string m_first_time;
  std::size_t m_differences = 0;
};

} // namespace

Json compare_runs(const State& left, const State& right) {
  return Comparer(left, right).compare();
}

std::optional<core::Divergence> first_divergence(const Json& comparison) {
  return comparison["first_divergence"].get<std::optional<core::Divergence>>();
}

std::pair<std::string, std::string> where_they_part(std::string_view left, std::string_view right) {
  const std::string_view shared(left.begin(), std::ranges::mismatch(left, right).in1);
  const std::string lead_in = tail(shared, k_lead_in_bytes);
  const auto shown = [&](std::string_view text) {
    return head(lead_in + std::string(text.substr(shared.size())), k_shown_bytes);
  };
  return {shown(left), shown(right)};
}

} // namespace agentd::trace
