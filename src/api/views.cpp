#include "agentd/api/views.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/core/json.hpp"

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

Json task_view(const store::TaskRecord& record) {
  const core::Task& task = record.task;
  Json view = Json::object();
  view["id"] = task.id;
  view["role"] = task.role;
  view["title"] = record.card.title;
  view["agent"] = task.is_command ? "command" : record.card.agent;
  view["member"] = record.card.member;
  view["reviews"] = task.reviews;
  view["status"] = task.status;
  view["phase"] = task.phase;
  view["reason"] = task.reason;
  view["ready"] = record.ready;
  view["attempts"] = task.attempts;
  view["allowed_paths"] = task.allowed_paths;
  view["dependencies"] = task.dependencies;
  return view;
}

Json card_view(const core::Card& card) {
  Json view = card;
  Strings blocked = card.blocked_paths;
  append_new(blocked, core::default_blocked_paths());
  view["task_id"] = card.id;
  view["context"] = trim(card.context + (card.memory.empty() ? "" : "\nProject memory: " + join(card.memory, " | ")));
  view["blocked_paths"] = blocked;
  view["forbidden_paths"] = card.blocked_paths;
  view["write_permission"] = card.role == core::Role::worker;
  return view;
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
