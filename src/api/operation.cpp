#include "agentd/api/operation.hpp"

#include "agentd/util/error.hpp"

#include <algorithm>

namespace agentd::api {

bool Operation::allows(Principal principal, std::optional<core::Role> role) const {
  return std::ranges::count(callers, principal) > 0 &&
         (principal != Principal::launched_agent || roles.empty() || std::ranges::count(roles, role) > 0);
}

void Operation::authorize(Principal principal, std::optional<core::Role> role) const {
  if (!allows(principal, role)) {
    throw forbidden(fmt::format("{}{} may not call {}; that is for {}", name_of(principal),
                                role ? " with the role " + name_of(*role) : "", name, name_of(callers.front())));
  }
}

const std::vector<Operation>& operations() {
  static const std::vector<Operation> table = [] {
    std::vector<Operation> all;
    for (const auto part : {daemon_operations,
                            run_operations,
                            task_operations,
                            steering_operations,
                            evidence_operations,
                            change_operations,
                            preview_operations,
                            settings_operations,
                            memory_operations,
                            prompt_operations,
                            import_operations,
                            hook_operations,
                            gc_operations,
                            chat_operations,
                            workspace_operations,
                            model_operations,
                            profile_operations,
                            agent_memory_operations,
                            skill_operations,
                            request_operations,
                            follow_up_operations,
                            studio_operations,
                            attachment_operations,
                            artefact_operations,
                            schedule_operations,
                            research_operations,
                            trace_operations,
                            comparison_operations,
                            replay_operations,
                            eval_operations,
                            pull_request_operations,
                            change_review_operations,
                            backup_operations,
                            planning_tools,
                            task_tools,
                            claim_tools,
                            run_tools,
                            review_tools,
                            approval_operations,
                            local_tools}) {
      std::ranges::move(part(), std::back_inserter(all));
    }
    return all;
  }();
  return table;
}

Parameter run_parameter() {
  return {"run", Type::text, "The run's id, such as r1.", true};
}
Parameter task_parameter() {
  return {"task", Type::text, "The task's id.", true};
}

Parameter attempt_parameter() {
  return {"attempt", Type::integer, "The attempt's number; by default the last."};
}

Parameter own_task_parameter() {
  return {.name = "task_id", .names_own_task = true};
}

std::vector<Parameter> with_paging(std::vector<Parameter> parameters) {
  parameters.push_back({"limit", Type::integer, "Up to 1000."});
  parameters.push_back({"cursor", Type::text, "The last next_cursor."});
  return parameters;
}

} // namespace agentd::api
