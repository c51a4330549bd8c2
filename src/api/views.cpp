#include "agentd/api/views.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/core/stored_text.hpp"

#include <charconv>

namespace agentd::api {
namespace {

Json request_view(const core::Request& request) {
  return {{"text", request.text}, {"yes", request.approves_plan}, {"route", request.route}, {"reason", request.reason}};
}

} // namespace

Json run_view(const core::Run& run) {
  Json view = Json::object();
  view["id"] = run.id;
  view["title"] = run.title;
  view["status"] = run.status;
  view["reason"] = run.reason;
  view["kind"] = run.kind;
  view["workspace"] = run.workspace;
  view["branch"] = core::own_branch(run);
  view["target"] = run.target;
  view["base"] = run.base;
  view["from_working_tree"] = run.from_working_tree;
  view["tip"] = run.tip;
  view["tree"] = run.tree;
  view["changed"] = run.changed_files();
  view["request"] = run.request ? request_view(*run.request) : Json();
  view["studio"] = run.studio;
  view["parent"] = run.parent;
  view["quote"] = run.quote.text.empty() ? Json() : Json(run.quote);
  view["attachments"] = run.attachments;
  view["schedule"] = run.schedule;
  view["queued_behind"] = run.queued_behind;
  view["research"] = run.research;
  view["replay"] = run.replay;
  view["eval"] = run.eval;
  view["gates"] = run.gates;
  view["counts"] = run.counts;
  view["paused"] = run.paused;
  view["rounds"] = run.rounds;
  view["spent"] = run.spent;
  view["base_checks"] = run.base_checks;
  view["settings"] = run.settings;
  view["warnings"] = run.warnings;
  view["landing"] = run.landing;
  view["created_at"] = run.created_at;
  view["ended_at"] = run.ended_at;
  return view;
}

ObjectText write_task_view(const store::TaskRecord& record) {
  const core::Task& task = record.task;
  ObjectText view;
  view.text("id", task.id);
  view.text("role", name_of(task.role));
  view.text("title", record.card.title);
  view.text("agent", task.is_command ? "command" : record.card.agent);
  view.text("member", record.card.member);
  view.text("reviews", task.reviews);
  view.text("status", name_of(task.status));
  view.text("phase", name_of(task.phase));
  view.text("reason", task.reason);
  view.flag("ready", record.ready);
  view.number("attempts", task.attempts);
  view.texts("allowed_paths", task.allowed_paths);
  view.texts("dependencies", task.dependencies);
  return view;
}

Json task_view(const store::TaskRecord& record) {
  return write_task_view(record).parse();
}

ObjectText write_card_view(core::Card card) {
  const Strings forbidden = card.blocked_paths;
  for (const std::string& path : core::default_blocked_paths()) {
    if (!contains(forbidden, path)) {
      card.blocked_paths.push_back(path);
    }
  }
  card.context = trim(card.context + (card.memory.empty() ? "" : "\nProject memory: " + join(card.memory, " | ")));
  ObjectText view(core::to_full_text(card));
  view.text("task_id", card.id);
  view.texts("forbidden_paths", forbidden);
  view.flag("write_permission", card.role == core::Role::worker);
  return view;
}

Json card_view(const core::Card& card) {
  return write_card_view(card).parse();
}

Json planned_run_view(const core::Run& run, const std::vector<core::Card>& cards) {
  Json view = {{"title", run.title},   {"base", run.base},         {"from_working_tree", run.from_working_tree},
               {"target", run.target}, {"settings", run.settings}, {"warnings", run.warnings},
               {"dry_run", true},      {"tasks", Json::array()}};
  for (const core::Card& card : cards) {
    view["tasks"].emplace_back(card_view(card)).update({{"status", "pending"}, {"reason", ""}, {"attempts", 0}});
  }
  return view;
}

core::Attempt chosen_attempt(const Call& call, store::Reader& reader) {
  const store::TaskRecord record = reader.task(call.text("run"), call.text("task"));
  const std::int64_t number = std::min<std::int64_t>(call.integer("attempt", record.task.attempts), INT32_MAX);
  return reader.attempt(call.text("run"), record.task.id, static_cast<int>(number));
}

Paging::Paging(const Call& call, std::int64_t default_size)
    : size(std::min(call.integer("limit", default_size), k_largest_page)) {
  if (size == 0) {
    throw bad_input("invalid_argument", "\"limit\" must be 1 or more");
  }
  if (const std::string text = call.text("cursor"); !text.empty()) {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *end != '\0') {
      throw bad_input("invalid_argument", "\"cursor\" must be the next_cursor of an earlier page");
    }
    cursor = value;
  }
}

} // namespace agentd::api
