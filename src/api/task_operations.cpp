#include "agentd/api/tool_support.hpp"
#include "agentd/config/cards.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/spending.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/memory.hpp"
#include "agentd/engine/run_plan.hpp"
#include "agentd/engine/steering.hpp"

namespace agentd::api {
namespace {

Json add_task(Call& call, store::Transaction& transaction) {
  const auto document = config::Document::parse(call.request.body, "body");
  const config::Field field(document);
  const std::string run_id = call.text("run");
  engine::Act act{.kind = engine::ActKind::add_task};
  call.engine.change_run(transaction, run_id, [&](engine::RunEdit& edit) {
    core::Card& card =
        act.card.emplace(std::move(config::read_cards({field}, edit.run.settings.mode, edit.state.tasks)[0]));
    engine::settle_agent(card, edit.run.settings.agent);
    engine::require_agent(card, edit.run, call.engine.environments());
    card.memory = engine::recent_notes(transaction, edit.run.place.checkout);
    act.task = card.id;
    engine::perform(call.engine, edit, act);
  });
  Json reply;
  call.engine.inspect_run(transaction, run_id, [&](const core::RunState& state) {
    const core::Position position = state.tasks.position_of(act.task);
    reply = write_task_view(
                {position, engine::shows_as_ready(state, position), state.tasks[position], std::move(act.card).value()})
                .seal();
  });
  return reply;
}

Json list_tasks(Call& call, store::Reader& reader) {
  const Paging paging(call);
  const auto records = reader.tasks(
      call.text("run"), {from_name<core::TaskStatus>(call.text("status")), from_name<core::Role>(call.text("role")),
                         call.flag("ready"), static_cast<core::Position>(paging.cursor.value_or(0)), paging.size + 1});
  if (records.empty()) {
    reader.run(call.text("run"));
  }
  return paging.page(
      records, [](const store::TaskRecord& record) { return write_task_view(record).seal(); },
      [](const store::TaskRecord& record) { return record.position + 1; });
}

Json get_run_task(Call& call, store::Reader& reader) {
  store::TaskRecord record = reader.task(call.text("run"), call.text("task"));
  const auto attempts = reader.attempts(call.text("run"), record.task.id);
  ObjectText view = write_task_view(record);
  view.written("card", write_card_view(std::move(record.card)).finish());
  view.json("history", attempts);
  view.json("spent", core::spending_of(attempts));
  return view.seal();
}

/// A change only because the run's graph lives on the writer's thread.
Json explain_task(Call& call, store::Transaction& transaction) {
  Json view = task_view(transaction.task(call.text("run"), call.text("task")));
  call.engine.inspect_run(transaction, call.text("run"), [&](const core::RunState& state) {
    view["why"] = core::explain(state, state.tasks.position_of(call.text("task")));
  });
  return view;
}

Json retry_task(Call& call, store::Transaction& transaction) {
  call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    call.hand_environment_to(edit);
    const std::string note = engine::note_for(call.engine, edit, call.text("task"), call.text("note"));
    engine::perform(call.engine, edit, {engine::ActKind::retry_task, call.text("task"), note, call.text("agent")});
  });
  return task_view(transaction.task(call.text("run"), call.text("task")));
}

Json cancel_task(Call& call, store::Transaction& transaction) {
  call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    engine::perform(call.engine, edit, {engine::ActKind::cancel_task, call.text("task")});
  });
  return task_view(transaction.task(call.text("run"), call.text("task")));
}

engine::Claimant claimant_of(const Call& call) {
  return {call.text("run"), call.text("task"), call.text("lease"), call.request.caller.holder};
}

Json claim_run_task(Call& call) {
  return claim_and_describe(call, claimant_of(call),
                            call.flag("worktree") ? engine::Hold::lease_in_worktree : engine::Hold::lease);
}

Json submit_result(Call& call) {
  return submit_and_describe(call, claimant_of(call), call.argument("result"));
}

} // namespace

std::vector<Operation> task_operations() {
  return {
      {.name = "add_task",
       .summary = "Add a card to a run. A run that had completed or failed goes on, unless it was landed.",
       .route = "POST /runs/{run}/tasks",
       .parameters = {run_parameter()},
       .body = "Card",
       .reply = "Task",
       .status = 201,
       .handler = add_task},
      {.name = "list_run_tasks",
       .summary = "A run's tasks, in the order of creation.",
       .route = "GET /runs/{run}/tasks",
       .parameters = with_paging({run_parameter(),
                                  {"status", Type::text, "", false, names_of<core::TaskStatus>()},
                                  {"role", Type::text, "", false, names_of<core::Role>()},
                                  {"ready", Type::boolean, "Only pending tasks whose dependencies are complete."}}),
       .reply = "Task[]",
       .takes_chats = true,
       .cached = true,
       .handler = list_tasks},
      {.name = "get_run_task",
       .summary = "One task, with its card and the history of its attempts.",
       .route = "GET /runs/{run}/tasks/{task}",
       .parameters = {run_parameter(), task_parameter()},
       .reply = "Task",
       .takes_chats = true,
       .cached = true,
       .handler = get_run_task},
      {.name = "explain_task",
       .summary = "The task, with what it waits for in `why`.",
       .route = "GET /runs/{run}/tasks/{task}/why",
       .parameters = {run_parameter(), task_parameter()},
       .reply = "Task",
       .takes_chats = true,
       .handler = explain_task},
      {.name = "claim_run_task",
       .summary = "Take an attached task. The lease lasts for the task's time-out; claim again with it to renew.",
       .route = "POST /runs/{run}/tasks/{task}/claim",
       .parameters = {run_parameter(),
                      task_parameter(),
                      {"worktree", Type::boolean, "In a checkout run, work in a private copy."},
                      {"lease"}},
       .handler = claim_run_task},
      {.name = "submit_result",
       .summary = "Report on an attached task. A lease that has ended is refused.",
       .route = "POST /runs/{run}/tasks/{task}/result",
       .parameters = {run_parameter(),
                      task_parameter(),
                      {.name = "result", .type = Type::object, .required = true, .schema = "ResultReport"},
                      {"lease"}},
       .handler = submit_result},
      {.name = "retry_task",
       .summary = "Run a task again, and then its descendants.",
       .route = "POST /runs/{run}/tasks/{task}/retry",
       .parameters = {run_parameter(),
                      task_parameter(),
                      {"note", Type::text, "Added to the agent's prompt."},
                      {"agent", Type::text, "Give the task to this agent from now on."}},
       .reply = "Task",
       .takes_chats = true,
       .handler = retry_task},
      {.name = "cancel_task",
       .summary = "Stop one task. Its descendants are blocked; other branches go on.",
       .route = "POST /runs/{run}/tasks/{task}/cancel",
       .parameters = {run_parameter(), task_parameter()},
       .reply = "Task",
       .takes_chats = true,
       .handler = cancel_task},
  };
}

} // namespace agentd::api
