#include "agentd/planning/costs.hpp"

#include "agentd/core/json.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/util/json.hpp"

namespace agentd::planning {
namespace {

constexpr std::int64_t k_events_at_once = 1000;

struct Sum {
  int attempts = 0;
  std::int64_t duration_ms = 0;
  std::optional<core::Usage> usage; ///< None if no model took part.

  void add(const Sum& other) {
    attempts += other.attempts;
    duration_ms += other.duration_ms;
    usage = usage && other.usage ? *usage + *other.usage : usage ? usage : other.usage;
  }

  Json view() const { return {{"attempts", attempts}, {"duration_ms", duration_ms}, {"usage", usage}}; }
};

using ByModel = std::map<std::string, Sum>;
using Calls = std::map<std::pair<std::string, int>, ByModel>; ///< By task and attempt.

/// One attempt of the built-in agent can use several models.
Calls model_calls(store::Reader& reader, const std::string& run_id) {
  Calls calls;
  std::map<std::string, int> attempt_of;
  for (auto page = reader.events(0, run_id, k_events_at_once); !page.empty();
       page = reader.events(page.back().seq, run_id, k_events_at_once)) {
    for (const store::Event& stored : page) {
      if (stored.type != "attempt.started" && stored.type != "model.called") {
        continue;
      }
      const Json event = parse_json(stored.json);
      const Json& data = event["data"];
      const std::string task = event["task"];
      if (stored.type == "attempt.started") {
        attempt_of[task] = data["number"];
      } else {
        Sum& sum = calls[{task, attempt_of[task]}][data["model"]];
        sum.add({sum.attempts == 0 ? 1 : 0, data["duration_ms"], data["usage"].get<core::Usage>()});
      }
    }
  }
  return calls;
}

Sum sum_of(const core::Attempt& attempt) {
  return {1, attempt.worked_ms,
          core::is_billed(attempt) ? std::optional(attempt.usage.value_or(core::Usage())) : std::nullopt};
}

ByModel models_of(const core::Attempt& attempt, const Calls& calls) {
  if (const auto found = calls.find({attempt.task_id, attempt.number}); found != calls.end()) {
    return found->second;
  }
  if (!core::is_billed(attempt)) {
    return {};
  }
  return {{attempt.model.empty() ? attempt.agent + " (its default)" : attempt.model, sum_of(attempt)}};
}

/// Null while it is open, or if no Leader reviews the task.
Json acceptance_of(store::Reader& reader, const std::string& run_id, const std::string& task_id) {
  const auto review = reader.find_task(run_id, task_id + core::k_review_suffix);
  if (!review || review->task.reviews != task_id) {
    return {};
  }
  if (review->task.status == core::TaskStatus::completed) {
    return true;
  }
  return review->task.is_stuck() && review->task.phase != core::Phase::dependency ? Json(false) : Json();
}

} // namespace

Json costs_of(store::Reader& reader, const core::Run& run) {
  const Calls calls = model_calls(reader, run.id);
  Sum whole;
  ByModel models;
  Json steps = Json::array();
  for (const auto& [position, ready, task, card] : reader.tasks(run.id)) {
    Sum step;
    Strings names;
    for (const core::Attempt& attempt : reader.attempts(run.id, task.id)) {
      step.add(sum_of(attempt));
      for (const auto& [model, sum] : models_of(attempt, calls)) {
        models[model].add(sum);
        append_new(names, {model});
      }
    }
    whole.add(step);
    steps.emplace_back(step.view())
        .update({{"task", task.id},
                 {"title", card.title},
                 {"role", task.role},
                 {"member", card.member},
                 {"status", task.status},
                 {"accepted", acceptance_of(reader, run.id, task.id)},
                 {"models", names}});
  }
  Json view = whole.view();
  view.update({{"steps", std::move(steps)}, {"models", Json::array()}});
  for (const auto& [model, sum] : models) {
    view["models"].emplace_back(sum.view())["model"] = model;
  }
  return view;
}

} // namespace agentd::planning
