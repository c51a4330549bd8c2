#include "agentd/engine/plan.hpp"

#include "agentd/config/cards.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/engine/agent_desk.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/engine/schedule_changes.hpp"
#include "agentd/engine/studios.hpp"

namespace agentd::engine {
namespace {

using config::Field;

constexpr std::size_t k_most_planned_tasks = 100;
constexpr std::size_t k_most_plan_bytes = 256U << 10U;

Json list_of(const Field& field) {
  Json list = Json::array();
  for (const Field& item : field.items()) {
    list.push_back(item.json());
  }
  return list;
}

core::Workspace workspace_of(const Field& field, const core::Run& run, const core::Request& request) {
  const auto workspace = field.choice("workspace", run.workspace);
  if (workspace == core::Workspace::checkout) {
    field.fail_choice("workspace", {"branch", "folder"});
  }
  if (workspace != run.workspace && request.keeps_workspace) {
    field.fail("invalid_value",
               fmt::format("this run's workspace is fixed as {}; leave it out", name_of(run.workspace)));
  }
  return workspace;
}

Strings commands_of(const Field& field, Strings project, Author author) {
  if (author == Author::owner && field.exists()) {
    return field.texts();
  }
  append_new(project, field.texts());
  return project;
}

/// A plan's cards are a run file's, and may name a member.
std::vector<core::Card> read_tasks(const Field& tasks, const core::Run& run) {
  Json plain = list_of(tasks);
  if (plain.size() > k_most_planned_tasks) {
    tasks.fail("too_large", fmt::format("a plan may have at most {} tasks", k_most_planned_tasks));
  }
  for (Json& task : plain) {
    for (auto key = task.begin(); task.is_object() && key != task.end();) {
      key = lower(key.key()) == "member" ? task.erase(key) : std::next(key);
    }
  }
  const auto document = config::Document::of({{"tasks", plain}}, "plan");
  return config::read_cards(Field(document)["tasks"].items(), run.settings.mode, core::TaskGraph());
}

std::optional<core::Studio> studio_of(store::Reader& reader, const Field& plan, const core::Run& run, Author author) {
  const bool is_owners_choice = author == Author::owner && plan["studio"].exists();
  auto studio =
      studio_of_plan(reader, plan, is_owners_choice ? "" : run.studio, user_config_of(run)->agent_names(), run.id);
  if (author == Author::agent && !run.studio.empty() && studio && studio->name != run.studio) {
    plan["studio"].fail(
        "invalid_value",
        fmt::format(R"(this request is for the studio {}; leave "studio" out, and hire whom it lacks)", run.studio));
  }
  return studio;
}

void check_card(const core::Card& card, const Field& field, Author author) {
  if (core::is_reserved_id(card.id)) {
    field["id"].fail("invalid_id",
                     fmt::format("agentd keeps the id \"{}\" for a task of its own; choose another", card.id));
  }
  if (card.objective.empty() && card.command.empty() && card.title == card.id) {
    field.fail("invalid_value", fmt::format(R"(the task "{}" needs an "objective")", card.id));
  }
  if (author == Author::agent && field["budget"].has_value()) {
    field["budget"].fail("invalid_value", "only the owner sets a budget; leave it out");
  }
  if (author == Author::agent && card.agent == core::k_no_agent) {
    field["agent"].fail("invalid_value", "nobody would do this task; leave \"agent\" out");
  }
}

void assign_member(core::Card& card, const Field& field, const std::optional<core::Studio>& studio) {
  const std::string name = field.text();
  if (name.empty()) {
    return;
  }
  if (!studio) {
    field.fail("unknown_member", R"(a member belongs to a studio; name the plan's "studio", or leave "member" out)");
  }
  const core::Member* member = studio->find_member(name);
  if (member == nullptr) {
    const Strings names = studio->member_names();
    field.fail("unknown_member", fmt::format("{} {} has {}; anyone else goes under \"hire\"",
                                             unknown_name("member", name, names), studio->name, join(names)));
  }
  card.member = member->name;
  card.agent = card.is_launched() ? card.agent : member->agent;
  append_new(card.may_use_skills, member->skills);
}

core::Route route_of(const Plan& plan, core::Workspace workspace) {
  if (plan.cards.empty()) {
    return core::Route::system;
  }
  const bool is_one_worker = plan.cards.size() == 1 && plan.cards.front().role == core::Role::worker;
  return is_one_worker && !plan.studio && workspace == core::Workspace::branch ? core::Route::quick : core::Route::plan;
}

void add_leader(Plan& plan, const core::Run& run) {
  const std::string own_agent = plan.studio ? plan.studio->leader.agent : "";
  core::add_leader_cards(plan.cards, own_agent.empty() ? run.settings.agent : own_agent,
                         plan.studio ? core::k_leader : "");
  for (core::Card& card : plan.cards) {
    if (plan.studio && card.role == core::Role::leader) {
      card.may_use_skills = plan.studio->leader.skills;
    }
  }
}

} // namespace

std::string bounded_text(const Field& field, std::size_t most_bytes) {
  std::string text = field.text();
  if (text.size() > most_bytes) {
    field.fail("too_large", fmt::format("it may take at most {} bytes; shorten it", most_bytes));
  }
  return text;
}

Plan read_plan(Engine& engine, store::Reader& reader, const core::Run& run, const Field& field, Author author) {
  if (!field.is_map()) {
    field.fail("invalid_document", R"(a plan is a map with "tasks")");
  }
  if (dump_json(field.json()).size() > k_most_plan_bytes) {
    field.fail("too_large", fmt::format("a plan may take at most {} bytes", k_most_plan_bytes));
  }
  if (run.research) {
    return read_research_plan(run, field);
  }
  field.allow_only({"tasks", "reason", "workspace", "verify", "setup", "studio", "hire", "new_skills", "schedules"});
  const core::Request request = run.request.value_or(core::Request());
  const core::Workspace workspace = workspace_of(field["workspace"], run, request);
  const Strings agents = user_config_of(run)->agent_names();

  Plan plan;
  plan.cards = read_tasks(field["tasks"], run);
  plan.studio = studio_of(reader, field, run, author);
  for (const Field& entry : field["schedules"].items()) {
    plan.schedule_changes.push_back(check_schedule_change(reader, entry, run));
  }
  if (plan.cards.empty() && plan.schedule_changes.empty() && !field["studio"].is_map() &&
      field["hire"].items().empty() && field["new_skills"].items().empty()) {
    field["tasks"].fail("empty_plan", "the plan has no tasks and changes nothing");
  }
  const std::vector<Field> tasks = field["tasks"].items();
  for (std::size_t at = 0; at < tasks.size(); ++at) {
    check_card(plan.cards[at], tasks[at], author);
    config::check_agent_name(tasks[at]["agent"], agents);
    assign_member(plan.cards[at], tasks[at]["member"], plan.studio);
    settle_agent(plan.cards[at], run.settings.agent);
  }
  plan.route = route_of(plan, workspace);
  if (!plan.cards.empty() && (plan.studio || workspace == core::Workspace::folder)) {
    add_leader(plan, run);
  }
  for (const core::Card& card : plan.cards) {
    require_agent(card, run, engine.environments());
  }

  // The project's commands are about the repository, and need work to check.
  const bool inherits = workspace == run.workspace && !plan.cards.empty();
  plan.document = {
      {"reason", field["reason"].text()},
      {"workspace", workspace},
      {"tasks", list_of(field["tasks"])},
      {"verify", commands_of(field["verify"], inherits ? request.verify : Strings(), author)},
      {"setup", commands_of(field["setup"], inherits ? request.setup : Strings(), author)},
      {"studio", field["studio"].is_map() ? field["studio"].json() : Json(plan.studio ? plan.studio->name : "")},
      {"hire", list_of(field["hire"])},
      {"new_skills", list_of(field["new_skills"])},
      {"schedules", list_of(field["schedules"])}};
  return plan;
}

void put_to_owner(const Plan& plan, core::Approval& approval) {
  const std::size_t tasks = plan.document["tasks"].size();
  approval.kind = core::ApprovalKind::plan;
  approval.code = "plan";
  approval.subject = name_of(plan.route);
  approval.reason = tasks == 0 ? "a change to agentd waits for your approval"
                               : fmt::format("a plan of {} waits for your approval", count_of(tasks, "task"));
  approval.detail = describe_plan(plan);
  approval.plan = dump_json(plan.document);
  approval.cards = plan.cards;
}

} // namespace agentd::engine
