#include "agentd/engine/answer.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::int64_t k_most_steps = 250; ///< More than the largest plan has, with its Leader.
constexpr std::size_t k_most_per_step = 2000;

std::string last_summary(store::Reader& reader, const core::Run& run, const std::string& task_id) {
  std::string summary;
  for (const core::Attempt& attempt : reader.attempts(run.id, task_id)) {
    summary = attempt.result ? attempt.result->summary : summary;
  }
  return summary;
}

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

Answer answer_of(store::Reader& reader, const core::Run& run) {
  const std::vector<store::TaskRecord> records = reader.tasks(run.id, {.limit = k_most_steps});
  const auto author = std::find_if(records.rbegin(), records.rend(),
                                   [&](const store::TaskRecord& record) { return gives_answer(run, record.task); });
  if (author != records.rend()) {
    return {last_summary(reader, run, author->task.id), author->task.id};
  }
  Strings steps;
  for (const auto& [position, ready, task, card] : records) {
    if (task.role < core::Role::router) {
      const std::string summary = last_summary(reader, run, task.id);
      steps.push_back(
          fmt::format("- {}{}: {}", card.title, caveat(records, task),
                      summary.empty() ? "no report" : replace_all(head(trim(summary), k_most_per_step), "\n", "\n  ")));
    }
  }
  const bool is_system = run.request && run.request->route == core::Route::system && run.request->planned;
  return {is_system ? "Done:\n\n" + reader.approvals(run.id).back().detail : join(steps, "\n")};
}

} // namespace agentd::engine
