#include "agentd/api/views.hpp"
#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/field.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/activity.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/agent_desk.hpp"
#include "agentd/engine/builtin_agent.hpp"
#include "agentd/engine/steering.hpp"

// Watching agents at work, and stepping in.
namespace agentd::api {
namespace {

template <bool paused>
Json set_paused(Call& call, store::Transaction& transaction) {
  return run_view(call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    engine::perform(call.engine, edit, {paused ? engine::ActKind::pause : engine::ActKind::resume});
    if (!paused) {
      call.hand_environment_to(edit);
    } else if (call.flag("now")) {
      call.engine.interrupt_attempts(edit);
    }
  }));
}

Json leave_note(Call& call, store::Transaction& transaction) {
  call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    engine::refuse_replay(edit.run);
    engine::leave_note(edit, call.text("task"),
                       engine::note_for(call.engine, edit, call.text("task"), call.text("text")));
  });
  return task_view(transaction.task(call.text("run"), call.text("task")));
}

Json edit_result(Call& call) {
  const auto document = config::Document::parse(call.request.body, "body");
  const config::Field body(document);
  body.allow_only({"summary", "handoff_notes", "patch"});
  const auto text_if_given = [](const config::Field& field) {
    return field.has_value() ? std::optional(field.text()) : std::nullopt;
  };
  core::ResultEdit changes{text_if_given(body["summary"]), text_if_given(body["handoff_notes"])};
  if (const config::Field patch = body["patch"]; patch.has_value()) {
    if (patch.text().empty() || !patch.json().is_string()) {
      patch.fail("invalid_patch", "the patch is empty");
    }
    // White space counts in a patch, so it is not taken as trimmed text.
    changes.patch = engine::checked_patch(call.engine, call.text("run"), call.text("task"), patch.json());
  }
  Json reply;
  call.engine.store().write([&](store::Transaction& transaction) {
    call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
      call.hand_environment_to(edit);
      engine::perform(call.engine, edit, {.kind = engine::ActKind::edit, .task = call.text("task"), .edit = changes});
    });
    reply = task_view(transaction.task(call.text("run"), call.text("task")));
    call.remember(transaction, reply);
  });
  return reply;
}

Json list_steps(Call& call, store::Reader& reader) {
  const Paging paging(call);
  const core::Task task = reader.task(call.text("run"), call.text("task")).task;
  const int number = call.has("attempt") ? chosen_attempt(call, reader).number : task.attempts;
  const engine::Activity activity =
      engine::read_activity(call.engine.repository(), {reader.run(call.text("run")).id, task.id, number},
                            paging.cursor.value_or(0), paging.size);
  const std::string end = std::to_string(activity.end);
  return {{"items", activity.steps},
          {"next_cursor", activity.has_more ? Json(end) : Json()},
          {"end_cursor", end},
          {"attempt", number},
          {"growing", number == task.attempts && task.status == core::TaskStatus::running}};
}

Json agent_view(const config::AgentProfile& profile, platform::Environment environment,
                const engine::AgentPause& pause) {
  environment.overlay(profile.env);
  const bool installed =
      profile.builtin
          ? engine::builtin_obstacle(profile, config::user_config_file(environment), environment, "chat").empty()
          : environment.find_program(profile.program).has_value();
  return {{"name", profile.name},
          {"runtime", profile.runtime},
          {"program", profile.program},
          {"model", profile.model},
          {"auth", profile.auth},
          {"installed", installed},
          {"description", profile.builtin ? profile.builtin->description : ""},
          {"max_parallel", profile.max_parallel},
          {"fallback", profile.fallback},
          {"paused_until", pause.until},
          {"pause_reason", pause.reason}};
}

Json list_agents(Call& call, store::Reader& reader) {
  const platform::Environment environment = call.environment(reader);
  auto pauses = engine::agent_pauses(reader);
  Json items = Json::array();
  for (const config::AgentProfile& profile : config::load_user_config(config::user_config_file(environment)).agents) {
    items.push_back(agent_view(profile, environment, pauses[profile.name]));
  }
  return whole_list(items);
}

Json resume_agent(Call& call, store::Transaction& transaction) {
  const platform::Environment environment = call.environment(transaction);
  const config::AgentProfile profile =
      config::load_user_config(config::user_config_file(environment)).agent(lower(call.text("agent")));
  call.engine.agents().end_pause(transaction, profile.name);
  return agent_view(profile, environment, {});
}

} // namespace

std::vector<Operation> steering_operations() {
  return {
      {.name = "pause_run",
       .summary = "Start no more tasks or checks of a run. It is `waiting` once those that are running have ended.",
       .route = "POST /runs/{run}/pause",
       .parameters = {run_parameter(),
                      {"now", Type::boolean,
                       "Interrupt running attempts too. They keep their files and use up nothing."}},
       .reply = "Run",
       .takes_chats = true,
       .handler = set_paused<true>},
      {.name = "resume_run",
       .summary = "Let a paused run go on.",
       .route = "POST /runs/{run}/resume",
       .parameters = {run_parameter()},
       .reply = "Run",
       .takes_chats = true,
       .handler = set_paused<false>},
      {.name = "leave_note",
       .summary = "Tell a running or pending task's agent something.",
       .route = "POST /runs/{run}/tasks/{task}/notes",
       .parameters = {run_parameter(), task_parameter(), {"text", Type::text, "", true}},
       .reply = "Task",
       .status = 202,
       .takes_chats = true,
       .handler = leave_note},
      {.name = "edit_result",
       .summary = "Change a task's result by hand. That is a new attempt, audited and checked; then its descendants "
                  "run again.",
       .route = "POST /runs/{run}/tasks/{task}/edit",
       .parameters = {run_parameter(), task_parameter()},
       .body = "ResultEdit",
       .reply = "Task",
       .status = 202,
       .handler = edit_result},
      {.name = "list_steps",
       .summary = "What an attempt's agent did, step by step. `end_cursor` says where to go on from.",
       .route = "GET /runs/{run}/tasks/{task}/activity",
       .parameters = with_paging({run_parameter(), task_parameter(), attempt_parameter()}),
       .reply = "Step[]",
       .takes_chats = true,
       .handler = list_steps},
      {.name = "list_agents",
       .summary = "The agent profiles, and which are paused at a usage limit.",
       .route = "GET /agents",
       .reply = "Agent[]",
       .handler = list_agents},
      {.name = "resume_agent",
       .summary = "End an agent's pause early.",
       .route = "POST /agents/{agent}/resume",
       .parameters = {{"agent", Type::text, "The profile's name.", true}},
       .reply = "Agent",
       .handler = resume_agent},
  };
}

} // namespace agentd::api
