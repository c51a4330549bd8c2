#include "agentd/api/call.hpp"
#include "agentd/api/views.hpp"
#include "agentd/config/cards.hpp"
#include "agentd/config/field.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/boundary.hpp"
#include "agentd/engine/chat.hpp"
#include "agentd/engine/chat_workspace.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/evals.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_longest_message = 1U << 20U;
constexpr std::size_t k_longest_title = 200;
constexpr std::int64_t k_most_days = 3650;

Json chat_view(const core::Run& run) {
  return {{"id", run.id},
          {"title", run.title},
          {"agent", run.settings.agent},
          {"model", run.settings.model},
          {"status", run.status},
          {"reason", run.reason},
          {"created_at", run.created_at},
          {"active_at", run.active_at},
          {"turns", run.counts.at("total")},
          {"spent", run.spent},
          {"workspace", engine::chat_workspace(run).string()}};
}

core::Run named_chat(const Call& call, store::Reader& reader) {
  if (!reader.is_chat(call.text("run"))) {
    throw not_found("unknown_run", fmt::format("there is no conversation \"{}\"", head(call.text("run"), 80)));
  }
  return reader.run(call.text("run"));
}

/// The conversation, and the environment that its next turn would get.
std::pair<core::Run, platform::Environment> chat_in_place(const Call& call) {
  core::Run run = call.read([&](store::Reader& reader) { return named_chat(call, reader); });
  if (call.request.caller.environment.empty()) {
    return {run, call.engine.environments().for_run(run)};
  }
  const platform::Environment environment = call.environment();
  run.place.user_config = config::user_config_file(environment);
  return {run, environment};
}

std::string title_in(const Call& call, const fs::path& user_config, const platform::Environment& environment) {
  return head(first_line(trim(engine::without_keys(call.text("title"), user_config, environment))), k_longest_title);
}

Json create_chat(Call& call) {
  const platform::Environment environment = call.environment();
  const auto budget = config::Document::of(call.argument("budget"), "budget");
  const engine::NewChat chat{call.text("agent"), call.text("model"),
                             title_in(call, config::user_config_file(environment), environment),
                             config::read_budget(config::Field(budget), {})};
  return chat_view(engine::open_chat(
      call.engine, engine::plan_chat(call.engine.repository(), chat, environment), environment,
      [&](store::Transaction& transaction, const core::Run& run) { call.remember(transaction, chat_view(run)); }));
}

Json list_chats(Call& call, store::Reader& reader) {
  const Paging paging(call);
  return paging.page(store::runs_by_origin(reader, {.kind = core::RunKind::chat},
                                           paging.cursor.value_or(store::k_newest), paging.size + 1),
                     chat_view, [](const core::Run& run) { return store::run_number(run.id); });
}

Json get_chat(Call& call, store::Reader& reader) {
  return chat_view(named_chat(call, reader));
}

Json change_chat(Call& call) {
  const auto [run, environment] = chat_in_place(call);
  if (call.has("model")) {
    engine::require_chat_agent(run.settings.agent, call.text("model"), run.place.user_config, environment);
  }
  const std::string title = title_in(call, run.place.user_config, environment);
  return chat_view(call.engine.change_run(run.id, [&](engine::RunEdit& edit) {
    edit.run.title = title.empty() ? edit.run.title : title;
    edit.run.settings.model = call.has("model") ? call.text("model") : edit.run.settings.model;
    edit.emit("conversation.changed", "", {{"title", edit.run.title}, {"model", edit.run.settings.model}});
  }));
}

Json post_message(Call& call) {
  const std::string written = call.text("text");
  if (trim(written).empty()) {
    throw bad_input("invalid_argument", "the message is empty");
  }
  if (written.size() > k_longest_message) {
    throw Error(ErrorKind::too_large, "too_large",
                "a message may have 1 MiB; put longer text in a file in the conversation's folder");
  }
  const auto [run, environment] = chat_in_place(call);
  const std::string text = engine::without_keys(written, run.place.user_config, environment);
  Json reply = {{"run", run.id}};
  call.engine.change_run(run.id, [&](engine::RunEdit& edit) {
    call.hand_environment_to(edit);
    engine::refuse_replay(edit.run);
    reply["after"] = edit.transaction.last_seq();
    const core::Message message = engine::add_turn(edit, text);
    reply.update({{"turn", message.task_id}, {"message", engine::message_view(message)}});
    call.remember(edit.transaction, reply);
  });
  return reply;
}

Json page_of_messages(const Call& call, store::Reader& reader, const std::string& task_id) {
  const Paging paging(call);
  const std::string run_id = call.text("run");
  const std::string known_task = task_id.empty() ? "" : reader.task(run_id, task_id).task.id;
  return paging.page(reader.messages(run_id, known_task, paging.cursor.value_or(0), paging.size + 1),
                     engine::message_view, [](const core::Message& message) { return message.id; });
}

Json list_chat_messages(Call& call, store::Reader& reader) {
  named_chat(call, reader);
  return page_of_messages(call, reader, call.text("turn"));
}

Json list_task_messages(Call& call, store::Reader& reader) {
  return page_of_messages(call, reader, call.text("task"));
}

Json cancel_chat_turns(Call& call, store::Transaction& transaction) {
  return chat_view(call.engine.change_run(transaction, named_chat(call, transaction).id, [&](engine::RunEdit& edit) {
    engine::perform(call.engine, edit, {engine::ActKind::cancel_turns});
  }));
}

Json get_usage(Call& call, store::Reader& reader) {
  const std::chrono::seconds span =
      std::chrono::days(std::clamp<std::int64_t>(call.integer("days", 30), 1, k_most_days) - 1);
  Json items = Json::array();
  for (const store::ModelUse& use : reader.model_use(platform::timestamp_before(span.count()).substr(0, 10))) {
    items.push_back({{"day", use.day},
                     {"agent", use.agent},
                     {"model", use.model},
                     {"calls", use.calls},
                     {"failed_calls", use.failed_calls},
                     {"unpriced_calls", use.unpriced_calls},
                     {"input_tokens", use.usage.input_tokens},
                     {"cached_input_tokens", use.usage.cached_input_tokens},
                     {"output_tokens", use.usage.output_tokens},
                     {"known_cost_usd", use.usage.known_cost()}});
  }
  return whole_list(items);
}

} // namespace

std::vector<Operation> chat_operations() {
  const Parameter model{"model", Type::text, "provider/name or an alias, in place of the agent's."};
  const Parameter title{"title", Type::text, "By default, the start of the first message."};
  return {
      {.name = "create_conversation",
       .summary = "Open a conversation with a built-in agent.",
       .route = "POST /conversations",
       .parameters = {{"agent", Type::text, "An agent with the runtime builtin."},
                      model,
                      title,
                      {"budget", Type::object, "Limits for the whole conversation: cost, tokens and time."}},
       .reply = "Conversation",
       .status = 201,
       .handler = create_chat},
      {.name = "list_conversations",
       .summary = "Conversations, newest first.",
       .route = "GET /conversations",
       .parameters = with_paging({}),
       .reply = "Conversation[]",
       .handler = list_chats},
      {.name = "get_conversation",
       .summary = "One conversation. Being a run, it is deleted by DELETE /runs/{run}.",
       .route = "GET /conversations/{run}",
       .parameters = {run_parameter()},
       .reply = "Conversation",
       .handler = get_chat},
      {.name = "change_conversation",
       .summary = "Rename a conversation, or give its next turns another model.",
       .route = "PATCH /conversations/{run}",
       .parameters = {run_parameter(), title, model},
       .reply = "Conversation",
       .handler = change_chat},
      {.name = "post_message",
       .summary = "Say something. Its turn starts when those before it have ended, whether or not anyone listens.",
       .route = "POST /conversations/{run}/messages",
       .parameters = {run_parameter(), {"text", Type::text, "", true}},
       .reply = "PostedMessage",
       .status = 202,
       .handler = post_message},
      {.name = "list_conversation_messages",
       .summary = "A conversation's whole history, by age. task_id names each message's turn.",
       .route = "GET /conversations/{run}/messages",
       .parameters = with_paging({run_parameter(), {"turn", Type::text, "Only this turn's, such as t1."}}),
       .reply = "Message[]",
       .handler = list_chat_messages},
      {.name = "list_task_messages",
       .summary = "The built-in agent's history of a task, over all its attempts.",
       .route = "GET /runs/{run}/tasks/{task}/messages",
       .parameters = with_paging({run_parameter(), task_parameter()}),
       .reply = "Message[]",
       .takes_chats = true,
       .handler = list_task_messages},
      {.name = "cancel_turns",
       .summary = "Stop the turn that is running and those that wait.",
       .route = "POST /conversations/{run}/cancel",
       .parameters = {run_parameter()},
       .reply = "Conversation",
       .handler = cancel_chat_turns},
      {.name = "stream_conversation",
       .summary = "The conversation's events, and `draft` events with the reply as it is written.",
       .route = "GET /conversations/{run}/events",
       .parameters = {run_parameter(), {"after", Type::integer, "Start after this seq; 0 for all."}},
       .handler = EventStream{.with_drafts = true}},
      {.name = "get_usage",
       .summary = "What the built-in agent's model calls have used, by day (UTC), agent and model.",
       .route = "GET /usage",
       .parameters = {{"days", Type::integer, "Today included; the default is 30."}},
       .reply = "ModelUse[]",
       .handler = get_usage},
  };
}

} // namespace agentd::api
