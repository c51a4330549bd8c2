#include "agentd/api/run_start.hpp"
#include "agentd/api/views.hpp"
#include "agentd/attachments/uploads.hpp"
#include "agentd/core/json.hpp"
#include "agentd/delivery/land.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/evals.hpp"

namespace agentd::api {
namespace {

constexpr std::int64_t k_default_wait_ms = 30'000;

Json create_run(Call& call) {
  const platform::Environment environment = call.environment();
  const git::Repository repository = call.repository(call.text("checkout"), environment);
  const auto document = config::Document::parse(call.request.body, call.has("file") ? call.text("file") : "body");
  engine::RunPlan plan = engine::plan_run(repository, document, call.text("base"), environment);
  plan.attachments = attachments::uploaded_files(repository.state_folder(), split(call.text("attachments"), ','));
  return start_run(call, std::move(plan), environment);
}

Json list_runs(Call& call, store::Reader& reader) {
  const Paging paging(call);
  store::RunFilter filter{.status = from_name<core::RunStatus>(call.text("status")),
                          .kind = from_name<core::RunKind>(call.text("kind")),
                          .scheduled = call.has("scheduled") ? std::optional(call.flag("scheduled")) : std::nullopt};
  if (call.has("eval")) {
    filter.eval = store::eval_named(reader, call.text("eval"))["id"];
  } else if (!filter.kind) {
    filter.kind = core::RunKind::work;
  }
  const auto runs = store::runs_by_origin(reader, filter, paging.cursor.value_or(store::k_newest), paging.size + 1);
  return paging.page(runs, run_view, [](const core::Run& run) { return store::run_number(run.id); });
}

Json get_run(Call& call, store::Reader& reader) {
  const core::Run run = reader.run(call.text("run"));
  return run_view(run.in_checkout() ? engine::observe_checkout(call.engine, run.id) : run);
}

Json wait_for_run(Call& call) {
  call.wait_until(Millis(call.integer("timeout", k_default_wait_ms)), "", [&](store::Reader& reader) {
    const core::Run run = reader.run(call.text("run"));
    return run.status != core::RunStatus::running &&
           !(run.replay && run.replay->status == core::ReplayStatus::replaying);
  });
  return run_view(engine::observe_checkout(call.engine, call.text("run")));
}

Json start_checks(Call& call) {
  engine::request_checks(call.engine, call.text("run"));
  return run_view(call.engine.read_run(call.text("run")));
}

Json finish_run(Call& call) {
  return run_view(engine::finish_run(call.engine, call.text("run")));
}

Json cancel_run(Call& call, store::Transaction& transaction) {
  return run_view(call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    engine::perform(call.engine, edit, {engine::ActKind::cancel_run});
  }));
}

Json retry_run(Call& call, store::Transaction& transaction) {
  return run_view(call.engine.change_run(transaction, call.text("run"), [&](engine::RunEdit& edit) {
    call.hand_environment_to(edit);
    engine::perform(call.engine, edit, {engine::ActKind::retry_run});
  }));
}

Json waive_gate(Call& call) {
  engine::observe_checkout(call.engine, call.text("run"));
  return run_view(call.engine.change_run(call.text("run"), [&](engine::RunEdit& edit) {
    core::waive_gate(edit.state, call.argument("gate").get<core::GateId>(), call.text("reason"), platform::timestamp());
    edit.emit("gate.waived", "", edit.run.waivers.back());
  }));
}

Json land_run(Call& call) {
  const delivery::LandOptions options{call.text("onto"), call.text("message"), call.flag("squash"),
                                      call.flag("no_commit"), call.flag("unverified")};
  const auto result = delivery::land(call.engine, call.text("run"), options, call.environment(), call.request.stop);
  Json reply = result.landing;
  reply.update({{"run_id", call.text("run")},
                {"changed", !result.files.empty()},
                {"files", result.files},
                {"verified_again", result.verified_again},
                {"summary", result.summary}});
  return reply;
}

Json delete_run(Call& call) {
  return {{"deleted", call.text("run")},
          {"kept_refs", engine::delete_run(call.engine, call.text("run"), call.flag("force"))}};
}

} // namespace

std::vector<Operation> run_operations() {
  return {
      {.name = "create_run",
       .summary = "Start a run from a run file.",
       .route = "POST /runs",
       .parameters = {{"base", Type::text, "Overrides the file's base: a ref, or working-tree."},
                      {"file", Type::text, "The file's name, for error messages."},
                      {"checkout", Type::text, "The linked worktree to start from, if not the main checkout."},
                      {"attachments", Type::text, "The ids of uploads, with commas between them."}},
       .body = "RunFile",
       .reply = "Run",
       .status = 201,
       .handler = create_run},
      {.name = "list_runs",
       .summary = "Runs, newest first.",
       .route = "GET /runs",
       .parameters = with_paging(
           {{"status", Type::text, "", false, names_of<core::RunStatus>()},
            {"kind", Type::text, "The default is work.", false, names_of<core::RunKind>()},
            {"scheduled", Type::boolean, "Only those that a schedule fired, or only the others."},
            {"eval", Type::text, "Those of this evaluation, of any kind. Otherwise such runs are left out."}}),
       .reply = "Run[]",
       .cached = true,
       .handler = list_runs},
      {.name = "get_run",
       .summary = "One run, with its gates and counts.",
       .route = "GET /runs/{run}",
       .parameters = {run_parameter()},
       .reply = "Run",
       .takes_chats = true,
       .handler = get_run},
      {.name = "wait_for_run",
       .summary = "The run, once it stops running or the time is up.",
       .route = "GET /runs/{run}/wait",
       .parameters = {run_parameter(), {"timeout", Type::duration, "Seconds, or such as 5m. The default is 30."}},
       .reply = "Run",
       .takes_chats = true,
       .handler = wait_for_run},
      {.name = "start_checks",
       .summary = "Start the run's checks on its present tree; for a checkout run, in place.",
       .route = "POST /runs/{run}/checks",
       .parameters = {run_parameter()},
       .reply = "Run",
       .status = 202,
       .handler = start_checks},
      {.name = "finish_run",
       .summary = "End a checkout run if its gates pass on the present files.",
       .route = "POST /runs/{run}/finish",
       .parameters = {run_parameter()},
       .reply = "Run",
       .handler = finish_run},
      {.name = "cancel_whole_run",
       .summary = "Stop a run. It is cancelled once its processes have ended.",
       .route = "POST /runs/{run}/cancel",
       .parameters = {run_parameter()},
       .reply = "Run",
       .takes_chats = true,
       .handler = cancel_run},
      {.name = "retry_run",
       .summary = "Try again every task and check that failed or was cancelled.",
       .route = "POST /runs/{run}/retry",
       .parameters = {run_parameter()},
       .reply = "Run",
       .handler = retry_run},
      {.name = "waive_gate",
       .summary = "Let a gate pass for the present tree. The report shows the waiver.",
       .route = "POST /runs/{run}/waive",
       .parameters = {run_parameter(),
                      {"gate", Type::text, "", true, names_of<core::GateId>()},
                      {"reason", Type::text, "Say why.", true}},
       .reply = "Run",
       .handler = waive_gate},
      {.name = "land_run",
       .summary = "Put a completed run's change on a branch, or into the checkout.",
       .route = "POST /runs/{run}/land",
       .parameters = {run_parameter(),
                      {"onto", Type::text, "The branch; by default the one that the run started from."},
                      {"squash", Type::boolean, "Make one commit, with the user's identity, hooks and signing."},
                      {"message", Type::text, "That commit's message. Implies squash."},
                      {"no_commit", Type::boolean, "Leave the change in the checkout, uncommitted."},
                      {"unverified", Type::boolean, "Land although nothing verified the result."}},
       .reply = "Landing",
       .handler = land_run},
      {.name = "delete_run",
       .summary = "Remove a run that is not running. Refs that hold work that was not landed are kept.",
       .route = "DELETE /runs/{run}",
       .parameters = {run_parameter(), {"force", Type::boolean, "Remove those refs too."}},
       .takes_chats = true,
       .handler = delete_run},
  };
}

} // namespace agentd::api
