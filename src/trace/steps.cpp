#include "agentd/trace/steps.hpp"

#include "agentd/core/timing.hpp"

#include <algorithm>
#include <span>

namespace agentd::trace {
namespace {

using Steps = std::span<const Step>;

/// Above this many pairs to weigh, differing steps are matched by their place alone.
constexpr std::size_t k_largest_table = 4'000'000;

Step step_of(const core::Message& message) {
  static constexpr std::array k_kinds = {"prompt", "model", "tool", "summary", "summary"};
  Step step{.attempt = message.attempt,
            .kind = k_kinds.at(static_cast<std::size_t>(message.role)),
            .name = message.role == core::Speaker::tool ? message.tool_name : message.model,
            .code = message.error,
            .text = message.text,
            .time = message.created_at,
            .usage = message.usage};
  for (const core::ToolRequest& call : message.tool_calls) {
    step.text += fmt::format("{}> {} {}", step.text.empty() ? "" : "\n", call.name, call.arguments);
  }
  return step;
}

Step step_of(const core::Search& search) {
  Step step{.attempt = search.attempt,
            .kind = "search",
            .name = search.source,
            .code = search.code,
            .text = search.query,
            .duration_ms = search.duration_ms};
  for (const core::Hit& hit : search.hits) {
    step.text += fmt::format("\n{} {}: {}", hit.url, hit.title, hit.snippet);
  }
  return step;
}

void pair_by_place(Steps left, Steps right, std::vector<StepPair>& pairs) {
  while (!left.empty() || !right.empty()) {
    const bool both = !left.empty() && !right.empty() && left.front().kind == right.front().kind;
    const bool takes_left = both || left.size() >= right.size();
    const bool takes_right = both || !takes_left;
    pairs.emplace_back(takes_left ? left.data() : nullptr, takes_right ? right.data() : nullptr);
    left = left.subspan(takes_left ? 1 : 0);
    right = right.subspan(takes_right ? 1 : 0);
  }
}

/// By the longest common subsequence.
void pair_by_content(Steps left, Steps right, std::vector<StepPair>& pairs) {
  std::vector common(left.size() + 1, std::vector<int>(right.size() + 1));
  for (std::size_t l = left.size(); l-- > 0;) {
    for (std::size_t r = right.size(); r-- > 0;) {
      common[l][r] =
          left[l].hash == right[r].hash ? common[l + 1][r + 1] + 1 : std::max(common[l + 1][r], common[l][r + 1]);
    }
  }
  std::size_t left_done = 0;
  std::size_t right_done = 0;
  for (std::size_t l = 0, r = 0; l < left.size() && r < right.size();) {
    if (left[l].hash == right[r].hash) {
      pair_by_place(left.subspan(left_done, l - left_done), right.subspan(right_done, r - right_done), pairs);
      pairs.emplace_back(&left[l], &right[r]);
      left_done = ++l;
      right_done = ++r;
    } else {
      ++(common[l + 1][r] >= common[l][r + 1] ? l : r);
    }
  }
  pair_by_place(left.subspan(left_done), right.subspan(right_done), pairs);
}

} // namespace

std::map<std::string, std::vector<Step>> steps_of(const State& state) {
  std::map<std::string, std::vector<Step>> by_task;
  for (const core::Message& message : state.messages) {
    std::vector<Step>& steps = by_task[message.task_id];
    Step step = step_of(message);
    if (!steps.empty() && steps.back().attempt == step.attempt) {
      step.duration_ms =
          absl::ToInt64Milliseconds(core::from_timestamp(step.time) - core::from_timestamp(steps.back().time));
    }
    steps.push_back(std::move(step));
  }
  // An agent may make several at once, so the order in which they ended says nothing.
  std::vector<core::Search> searches = state.searches;
  std::ranges::stable_sort(
      searches, {}, [](const core::Search& search) { return std::tie(search.attempt, search.query, search.source); });
  for (const core::Search& search : searches) {
    by_task[search.task_id].push_back(step_of(search));
  }
  return by_task;
}

std::vector<StepPair> align(const std::vector<Step>& left, const std::vector<Step>& right) {
  const auto [left_rest, right_rest] = std::ranges::mismatch(left, right, {}, &Step::hash, &Step::hash);
  std::vector<StepPair> pairs;
  pair_by_place({left.begin(), left_rest}, {right.begin(), right_rest}, pairs);
  const Steps lefts(left_rest, left.end());
  const Steps rights(right_rest, right.end());
  (lefts.size() * rights.size() > k_largest_table ? pair_by_place : pair_by_content)(lefts, rights, pairs);
  return pairs;
}

} // namespace agentd::trace
