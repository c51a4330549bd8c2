#include "agentd/api/views.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/engine/threads.hpp"
#include "agentd/store/related_runs.hpp"

namespace agentd::api {
namespace {

Json thread_view(store::Reader& reader, const core::Run& thread) {
  Json questions = Json::array();
  for (const engine::Question& question : engine::questions_of(reader, thread)) {
    questions.push_back({{"task", question.task.id},
                         {"text", question.text},
                         {"status", question.task.status},
                         {"reason", question.task.reason},
                         {"answer", question.answer}});
  }
  return {{"id", thread.id},
          {"parent", thread.parent},
          {"quote", thread.quote.text.empty() ? Json() : Json(thread.quote)},
          {"title", thread.title},
          {"agent", thread.settings.agent},
          {"status", thread.status},
          {"reason", thread.reason},
          {"created_at", thread.created_at},
          {"spent", thread.spent},
          {"questions", std::move(questions)}};
}

core::Run named_thread(const Call& call, store::Reader& reader) {
  std::optional<core::Run> thread = reader.find_run(call.text("thread"));
  if (!thread || !thread->is_thread()) {
    throw not_found("unknown_thread", fmt::format("there is no thread \"{}\"", head(call.text("thread"), 80)));
  }
  return std::move(*thread);
}

Json create_thread(Call& call) {
  const platform::Environment environment = call.environment();
  const auto request = config::Document::of(call.request.arguments);
  Json reply;
  const auto commit = [&](const engine::StoreRun& store_run) {
    call.engine.store().write([&](store::Transaction& transaction) {
      transaction.run(call.text("run")); // It may have been deleted meanwhile.
      reply = thread_view(transaction, store_run(transaction));
      call.remember(transaction, reply);
    });
  };
  engine::open_run(call.engine, engine::plan_thread(call.engine, call.text("run"), config::Field(request), environment),
                   environment, commit);
  return reply;
}

Json list_threads(Call& call, store::Reader& reader) {
  const Paging paging(call);
  return paging.page(
      store::threads_of(reader, reader.run(call.text("run")).id, paging.cursor.value_or(store::k_newest),
                        paging.size + 1),
      [&](const core::Run& thread) { return thread_view(reader, thread); },
      [](const core::Run& thread) { return store::run_number(thread.id); });
}

Json get_thread(Call& call, store::Reader& reader) {
  return thread_view(reader, named_thread(call, reader));
}

Json add_question(Call& call, store::Transaction& transaction) {
  const auto ask = [&](engine::RunEdit& edit) {
    call.hand_environment_to(edit);
    engine::perform(call.engine, edit, {.kind = engine::ActKind::add_task, .text = call.text("text")});
  };
  return thread_view(transaction, call.engine.change_run(transaction, named_thread(call, transaction).id, ask));
}

} // namespace

std::vector<Operation> follow_up_operations() {
  const Parameter thread{"thread", Type::text, "The thread's id, such as r2.", true};
  const Parameter question{"text", Type::text, "The question.", true};
  return {
      {.name = "create_thread",
       .summary = "Ask about a run's result, or a selected part of it. Nothing is changed.",
       .route = "POST /runs/{run}/threads",
       .parameters = {run_parameter(),
                      question,
                      {"quote", Type::object, "The selection.", false, {}, "ThreadQuote"},
                      {"agent", Type::text, "Who answers; by default the run's agent."}},
       .reply = "Thread",
       .status = 201,
       .handler = create_thread},
      {.name = "list_threads",
       .summary = "The threads about a run, newest first.",
       .route = "GET /runs/{run}/threads",
       .parameters = with_paging({run_parameter()}),
       .reply = "Thread[]",
       .handler = list_threads},
      {.name = "get_thread",
       .summary = "A thread's questions and answers. Being a run, it is followed, cancelled and deleted below /runs.",
       .route = "GET /threads/{thread}",
       .parameters = {thread},
       .reply = "Thread",
       .handler = get_thread},
      {.name = "add_question",
       .summary = "Ask more in a thread. Questions are answered in turn.",
       .route = "POST /threads/{thread}/questions",
       .parameters = {thread, question},
       .reply = "Thread",
       .status = 201,
       .handler = add_question},
  };
}

} // namespace agentd::api
