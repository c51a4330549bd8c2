#include "agentd/engine/plan_approval.hpp"

#include "agentd/core/leading.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/engine/agent_desk.hpp"
#include "agentd/engine/plan.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/engine/schedule_changes.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/util/error.hpp"

namespace agentd::engine {
namespace {

using config::Field;

constexpr std::size_t k_most_answer_bytes = 20'000;

core::Request& request_of(RunEdit& edit) {
  return edit.run.request ? *edit.run.request : edit.run.request.emplace();
}

void move_to_folder(core::Run& run, const core::Request& request) {
  run.workspace = core::Workspace::folder;
  run.base = run.tip = request.empty_commit;
  run.base_tree = run.tree = request.empty_tree;
  run.from_working_tree = false;
  run.branch_stale = true;
  run.target.clear();
  run.settings.copy.clear();
  std::erase_if(run.warnings,
                [](const std::string& warning) { return warning.find("uncommitted") != std::string::npos; });
}

/// The studio may have changed while the plan waited.
std::optional<core::Studio> team_of(RunEdit& edit, const Field& plan, const core::Approval& approval) {
  auto studio = studio_of_plan(edit.transaction, plan, "", user_config_of(edit.run)->agent_names(), edit.run.id);
  for (const core::Card& card : approval.cards) {
    if (studio && !card.member.empty() && studio->find_member(card.member) == nullptr) {
      throw conflict("unknown_member", fmt::format("{} has left the studio {}; edit the plan, or send feedback",
                                                   card.member, studio->name));
    }
  }
  return studio;
}

/// A plan for a folder lists none of the project's commands, so leaving them out was no choice of the owner's.
void require_project_commands(const Json& before, const Json& edited, const core::Request& request) {
  if (text_member(before, "workspace") != "folder" || edited["workspace"] == "folder") {
    return;
  }
  for (const auto& [key, commands] : {std::pair("verify", request.verify), {"setup", request.setup}}) {
    for (const std::string& command : commands) {
      if (!contains(edited[key].get<Strings>(), command)) {
        throw bad_input(
            "invalid_value",
            fmt::format(R"(on a branch, "{}" needs the project's `{}`; add it, or leave the key out)", key, command));
      }
    }
  }
}

void start_plan(RunEdit& edit, const core::Approval& approval) {
  core::Run& run = edit.run;
  const auto document = config::Document::of(parse_json(approval.plan), "plan");
  const Field plan(document);
  std::optional<core::Studio> studio = team_of(edit, plan, approval);
  run.studio = studio ? studio->name : "";
  if (studio && !run.is_replaying()) {
    save_studio(edit.transaction, std::move(*studio));
  }
  if (run.is_replaying() && changes_schedules(approval)) {
    append_new(run.warnings, {"its plan changes schedules, which a replay leaves as they are"});
  } else {
    for (const Field& entry : plan["schedules"].items()) {
      apply_schedule_change(edit.transaction, entry, run);
    }
  }
  core::Request& request = request_of(edit);
  if (plan["workspace"].choice("workspace", run.workspace) != run.workspace) {
    move_to_folder(run, request);
  }
  run.settings.verify = plan["verify"].texts();
  run.settings.setup = plan["setup"].texts();
  if (run.research) {
    run.settings.verify = {core::k_citation_check};
    run.research->iteration = 1;
  }
  request.planned = true;
  set_route(edit, from_name<core::Route>(approval.subject).value_or(request.route), request.reason);

  const store::TaskRecord proposer = edit.transaction.task(run.id, approval.task_id);
  core::complete_by_decision(edit.state.tasks, proposer.position, "");
  std::vector<core::Card> cards = approval.cards;
  for (core::Card& card : cards) {
    card.memory = proposer.card.memory;
  }
  edit.add_cards(std::move(cards));
}

void think_again(RunEdit& edit, const core::Approval& approval, const std::string& reason) {
  core::restart(edit.state.tasks, {edit.state.tasks.position_of(approval.task_id)}, reason);
}

} // namespace

void set_route(RunEdit& edit, core::Route route, const std::string& reason) {
  core::Request& request = request_of(edit);
  request.route = route;
  request.reason = head(reason, 1000);
  edit.emit("request.routed", "", {{"route", route}, {"reason", request.reason}, {"studio", edit.run.studio}});
}

core::Approval with_edited_plan(Engine& engine, store::Reader& reader, core::Approval approval, const Field& plan) {
  if (approval.kind != core::ApprovalKind::plan) {
    throw bad_input("invalid_argument", fmt::format("{} is not about a plan", approval.id));
  }
  require_pending(approval);
  const core::Run run = reader.run(approval.run_id);
  const Plan edited = read_plan(engine, reader, run, plan, Author::owner);
  require_project_commands(parse_json(approval.plan), edited.document, run.request.value_or(core::Request()));
  put_to_owner(edited, approval);
  return approval;
}

bool is_approved_in_advance(RunEdit& edit, const core::Approval& approval) {
  const core::Run& run = edit.run;
  if (approval.kind != core::ApprovalKind::plan || !run.request || !run.request->approves_plan) {
    return false;
  }
  const auto document = config::Document::of(parse_json(approval.plan), "plan");
  const Field plan(document);
  // A schedule's yes was given for its work, not for what would outlast the run.
  const bool outlasts = plan["studio"].is_map() || !plan["hire"].items().empty() ||
                        !plan["new_skills"].items().empty() || !plan["schedules"].items().empty();
  if (outlasts && !run.schedule.empty()) {
    return false;
  }
  try {
    team_of(edit, plan, approval);
    for (const Field& entry : plan["schedules"].items()) {
      check_schedule_change(edit.transaction, entry, run);
    }
    return true;
  } catch (const Error& error) {
    append_new(edit.run.warnings, {fmt::format("the plan could not be approved in advance: {}", error.what())});
    return false;
  }
}

void act_on_plan(RunEdit& edit, const core::Approval& approval) {
  if (approval.status == core::ApprovalStatus::approved) {
    start_plan(edit, approval);
  } else if (approval.decided_by == k_by_policy) {
    core::fail_run(edit.state, "its plan needed approval, and on_approval is not wait; approve in advance with `yes`");
  } else if (trim(approval.decision_note).empty()) {
    core::cancel_run(edit.state, "the plan was denied");
  } else {
    think_again(edit, approval, "planning again with your feedback");
  }
}

void act_on_answers(RunEdit& edit, core::Approval& approval, const Strings& answers) {
  if (approval.status == core::ApprovalStatus::approved && answers.size() != approval.questions.size()) {
    throw bad_input(
        "answers_needed",
        fmt::format(
            "{} has {} and got {}; give one --answer for each, in order, or deny it to have them decided for you",
            approval.id, count_of(approval.questions.size(), "question"), count_of(answers.size(), "answer")));
  }
  if (join(answers).size() > k_most_answer_bytes) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("answers may take at most {} bytes", k_most_answer_bytes));
  }
  approval.answers = answers;
  think_again(edit, approval, "");
}

} // namespace agentd::engine
