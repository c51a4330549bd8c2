#include "agentd/engine/answer.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::int64_t k_most_steps = 250; ///< More than the largest plan has, with its Leader.
constexpr std::size_t k_most_per_step = 2000;

bool gives_answer(const core::Run& run, const core::Task& task) {
  return task.status == core::TaskStatus::completed &&
         ((task.role == core::Role::leader && task.reviews.empty()) ||
          (core::shapes_plan(task.role) && run.request && run.request->route == core::Route::answer));
}

std::string caveat(const std::vector<store::TaskRecord>& records, const core::Task& task) {
  if (task.status != core::TaskStatus::completed) {
    return fmt::format(" ({})", name_of(task.status));
  }
  const bool unaccepted = std::ranges::any_of(records, [&](const store::TaskRecord& other) {
    return other.task.reviews == task.id && other.task.status != core::TaskStatus::completed;
  });
  return unaccepted ? " (not accepted)" : "";
}

} // namespace

core::ResultReport last_report(store::Reader& reader, const std::string& run_id, const std::string& task_id) {
  core::ResultReport report;
  for (const core::Attempt& attempt : reader.attempts(run_id, task_id)) {
    report = attempt.result.value_or(report);
  }
  return report;
}

Answer answer_of(store::Reader& reader, const core::Run& run) {
  const std::vector<store::TaskRecord> records = reader.tasks(run.id, {.limit = k_most_steps});
  const auto author = std::find_if(records.rbegin(), records.rend(),
                                   [&](const store::TaskRecord& record) { return gives_answer(run, record.task); });
  if (author != records.rend()) {
    return {last_report(reader, run.id, author->task.id).summary, author->task.id};
  }
  Strings steps;
  for (const auto& [position, ready, task, card] : records) {
    if (task.role < core::Role::router) {
      const std::string summary = last_report(reader, run.id, task.id).summary;
      steps.push_back(
          fmt::format("- {}{}: {}", card.title, caveat(records, task),
                      summary.empty() ? "no report" : replace_all(head(trim(summary), k_most_per_step), "\n", "\n  ")));
    }
  }
  const bool is_system = run.request && run.request->route == core::Route::system && run.request->planned;
  return {is_system ? "Done:\n\n" + reader.approvals(run.id).back().detail : join(steps, "\n")};
}

} // namespace agentd::engine
