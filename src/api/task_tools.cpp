#include "agentd/api/tool_support.hpp"
#include "agentd/config/cards.hpp"
#include "agentd/config/reports.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/unscoped.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/exports.hpp"
#include "agentd/engine/memory.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::api {
namespace {

constexpr std::int64_t k_default_tasks = 25;
constexpr std::size_t k_default_list_bytes = 9000;
constexpr std::size_t k_bytes_per_long_list = 1500;

Json create_task(Call& call) {
  const auto document = config::Document::of(call.argument("task"), "task");
  const config::Field field(document);
  config::read_card(field, core::Mode::implement); // A bad card opens no run.
  Json reply = {{"ok", true}};
  std::string text;
  const std::string notice = change_open_run(call, [&](engine::RunEdit& edit) {
    require_control(call, edit.run, "add tasks");
    core::Card card = config::read_card(field, edit.run.settings.mode);
    const auto earlier = edit.state.tasks.find(card.id);
    if (card.allowed_paths.empty()) {
      if (earlier) {
        core::require_scope(edit.run, edit.state.tasks[*earlier]);
      }
      card.allowed_paths = {core::k_every_path};
      reply["warnings"].push_back("no allowed_paths, so its scope is not restricted, and the report will say so");
    }
    config::check_dependencies(field, edit.state.tasks);
    engine::settle_agent(card, "");
    engine::require_agent(card, edit.run, call.engine.environments());
    card.memory = engine::recent_notes(edit.transaction, edit.run.place.checkout);
    text = card_text(edit.transaction, edit.run, {.task = core::make_task(card, 1), .card = card});
    reply.update({{"run_id", edit.run.id}, {"task_id", card.id}, {"replaced", earlier.has_value()}});
    engine::perform(call.engine, edit, {.kind = engine::ActKind::add_task, .task = card.id, .card = card});
  });
  for (const std::string& key : field.other_keys(config::card_keys())) {
    reply["warnings"].push_back("ignored the " + unknown_name("key", key, config::card_keys()));
  }
  if (!notice.empty()) {
    reply["notice"] = notice;
  }
  reply["path"] = engine::export_file(call.engine.repository(), reply["run_id"],
                                      "tasks/" + text_member(reply, "task_id") + ".md", text);
  return reply;
}

/// A task as lists show it to a model. With `shortens_lists`, one huge card does not make a page huge.
ObjectText write_task_item(const std::string& run_id, const store::TaskRecord& record, bool shortens_lists) {
  const core::Card& card = record.card;
  const core::Task& task = record.task;
  ObjectText item;
  bool shortened = false;
  const auto add_list = [&](std::string_view name, const Strings& list) {
    if (shortens_lists && list.size() > 1) {
      const Json kept = fit(list, k_bytes_per_long_list);
      shortened = shortened || kept.size() < list.size();
      item.json(name, kept);
    } else {
      item.texts(name, list);
    }
  };
  item.text("task_id", task.id);
  item.text("session_name", head(card.session_name, 120));
  item.text("title", head(card.title, 120));
  item.text("role", name_of(task.role));
  item.text("mode", name_of(card.mode));
  item.text("runtime", head(card.runtime, 120));
  item.flag("write_permission", task.role == core::Role::worker);
  add_list("allowed_paths", card.allowed_paths);
  add_list("required_paths", card.required_paths.empty() ? card.allowed_paths : card.required_paths);
  add_list("blocked_paths", card.blocked_paths);
  add_list("dependencies", card.dependencies);
  item.text("status", name_of(task.status));
  item.flag("ready", record.ready);
  const int reported = task.attempts - (task.status == core::TaskStatus::running ? 1 : 0);
  const auto result_file = [&](std::string_view extension) {
    return reported > 0 ? Json(engine::result_path({run_id, task.id, reported}, extension)) : Json();
  };
  item.json("result_report_json", result_file("json"));
  item.json("result_report_markdown", result_file("md"));
  if (!task.reason.empty()) {
    item.text("note", head(task.reason, 300));
  }
  if (shortened) {
    item.flag("shortened", true);
  }
  return item;
}

Json list_tasks_tool(Call& call, store::Reader& reader) {
  const std::string run_id = run_if_any(call, reader);
  const Paging paging(call, k_default_tasks);
  const auto records = reader.tasks(run_id, {from_name<core::TaskStatus>(call.text("status")),
                                             from_name<core::Role>(call.text("role")), call.flag("ready"),
                                             static_cast<core::Position>(paging.cursor.value_or(0)), paging.size + 1});
  const bool is_default_page = !call.has("limit");
  Json tasks = Json::array();
  for (std::size_t at = 0; at < std::min<std::size_t>(records.size(), paging.size); ++at) {
    tasks.push_back(write_task_item(run_id, records[at], is_default_page).seal());
  }
  if (is_default_page) {
    tasks = fit(std::move(tasks), k_default_list_bytes);
  }
  const std::size_t count = tasks.size();
  ObjectText reply;
  reply.flag("ok", true);
  reply.json("run_id", run_id.empty() ? Json() : Json(run_id));
  reply.json("tasks", tasks);
  reply.number("count", static_cast<std::int64_t>(count));
  reply.number("total", reader.task_count(run_id));
  reply.texts("default_blocked_paths", core::default_blocked_paths());
  reply.json("next_cursor", count < records.size() ? Json(std::to_string(records[count].position)) : Json());
  return reply.seal();
}

store::TaskRecord named_or_own(const Call& call, store::Reader& reader) {
  const std::string named = call.text("task_id");
  return named.empty() ? task_of(call, reader, "") : reader.task(run_of(call, reader), named);
}

Json get_task(Call& call, store::Reader& reader) {
  const store::TaskRecord record = named_or_own(call, reader);
  const core::Run run = reader.run(run_of(call, reader));
  Json task = write_task_item(run.id, record, false).parse();
  task.update(card_view(record.card));
  task.update(task_view(record));
  task["required_paths"] = record.card.required_paths.empty() ? record.card.allowed_paths : record.card.required_paths;
  task["exemptions"] = run.settings.exemptions;
  task["files_changed"] = fit(reader.paths_by(run.id, record.task.id), k_default_list_bytes);
  for (const core::Attempt& attempt : reader.attempts(run.id, record.task.id)) {
    task["result"] = attempt.result;
    if (attempt.status == core::AttemptStatus::running && !attempt.worktree.empty()) {
      task["worktree"] = {{"path", attempt.worktree}};
    }
  }
  const std::string text = card_text(reader, run, record);
  return {{"ok", true},
          {"run_id", run.id},
          {"task", task},
          {"task_card", text},
          {"task_card_path",
           engine::export_file(call.engine.repository(), run.id, "tasks/" + record.task.id + ".md", text)}};
}

std::string refusal(const core::Card& card, const core::Run& run, const fs::path& folder, const std::string& given,
                    bool writing) {
  // Judged where it really leads, so that neither ".." nor a link can pass for a path in scope.
  std::error_code unresolved;
  const std::string spelled = replace_all(given, "\\", "/");
  const fs::path real = fs::weakly_canonical(folder / spelled, unresolved);
  const auto path = core::resolve_inside(real.lexically_relative(folder).string());
  if (unresolved || !path || spelled.starts_with("~/") || fs::is_symlink(real, unresolved)) {
    return "the path is outside the repository";
  }
  const core::Scope scope(card.allowed_paths, card.blocked_paths, run.settings.exemptions);
  if (scope.blocks(*path) || contains(split(*path, '/'), ".git")) {
    return "the path matches a blocked or secret pattern";
  }
  if (writing && card.role != core::Role::worker) {
    return fmt::format("the role {} has no write permission", name_of(card.role));
  }
  const bool is_scoped_folder = fs::is_directory(real, unresolved) && scope.covers(*path + "/_");
  return scope.covers(*path) || is_scoped_folder
             ? ""
             : fmt::format("the path is outside allowed_paths ({})", join_some(card.allowed_paths));
}

Json check_path_allowed(Call& call, store::Reader& reader) {
  const std::string run_id = run_if_any(call, reader);
  const auto record =
      call.text("task_id").empty() ? task_of(call, reader, "") : reader.find_task(run_id, call.text("task_id"));
  if (!record) {
    return {{"allowed", false},
            {"reason", fmt::format("unknown task \"{}\"; list_tasks shows the ids", head(call.text("task_id"), 80))}};
  }
  const core::Run run = reader.run(run_id);
  const bool running = record->task.status == core::TaskStatus::running;
  const std::string worktree = running ? reader.attempt(run_id, record->task.id, record->task.attempts).worktree : "";
  const std::string reason = refusal(record->card, run, worktree.empty() ? run.place.checkout : worktree,
                                     call.text("path"), call.text("operation") == "write");
  return {{"allowed", reason.empty()}, {"reason", reason.empty() ? "the path is within allowed_paths" : reason}};
}

Strings with_any(Strings names) {
  names.emplace_back("any");
  return names;
}

} // namespace

std::vector<Operation> task_tools() {
  return as_tools({
      {.name = "create_task",
       .summary =
           "Add a task card; the first opens a run in the user's checkout, so call it before anyone edits. Give each "
           "Worker its own allowed_paths. The task is for you or a subagent, unless it names an agent for agentd to "
           "launch. A repeated id replaces a card that has not been attempted.",
       .callers = main_agents(),
       .parameters = {{.name = "task", .type = Type::object, .required = true, .schema = "Card"}},
       .repeatable = true,
       .handler = create_task},
      {.name = "list_tasks",
       .summary = "List tasks in the order of creation, a page at a time: go on with next_cursor.",
       .callers = main_agents(),
       .parameters = with_paging({{"status", Type::text, "", false, with_any(names_of<core::TaskStatus>())},
                                  {"role", Type::text, "", false, with_any(core::open_roles())},
                                  {"ready", Type::boolean, "Only those that can start now."}}),
       .read_only = true,
       .cached = true,
       .handler = list_tasks_tool},
      {.name = "get_task",
       .summary = "Show a task with its result, and in task_card the prompt for whoever does it.",
       .callers = all_agents(),
       .parameters = {own_task_parameter()},
       .read_only = true,
       .handler = get_task},
      {.name = "check_path_allowed",
       .summary = "Ask whether a task may read or write a path. A denial is not an error.",
       .callers = all_agents(),
       .parameters = {own_task_parameter(),
                      {"path", Type::text, "", true},
                      {"operation", Type::text, "", false, {"read", "write"}}},
       .read_only = true,
       .handler = check_path_allowed},
  });
}

} // namespace agentd::api
