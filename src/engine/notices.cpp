#include "agentd/engine/notices.hpp"

#include "agentd/engine/agent_desk.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr const char* k_notices_setting = "notices";
constexpr std::chrono::seconds k_notify_timeout{30};
constexpr std::chrono::seconds k_pause_worth_telling{300};
constexpr std::chrono::seconds k_grace_at_shutdown{2};

Json queued(store::Reader& reader) {
  const std::string text = reader.setting(k_notices_setting);
  return text.empty() ? Json::array() : Json::parse(text);
}

/// The status and the reason to tell, if there is news.
std::optional<std::pair<core::RunStatus, std::string>> news_of(const core::RunState& state, const core::Run& before,
                                                               const std::vector<core::Approval>& approvals_before) {
  const core::Run& run = state.run;
  bool has_pending = false;
  for (const core::Approval& approval : state.approvals) {
    has_pending = has_pending || approval.is_pending();
    if (approval.is_pending() && std::ranges::count(approvals_before, approval.id, &core::Approval::id) == 0) {
      return {{core::RunStatus::waiting, approval.id + ": " + approval.describe()}};
    }
  }
  if (run.status == core::RunStatus::running) {
    const std::string soon = platform::timestamp_before(-k_pause_worth_telling.count());
    const bool is_held = run.reason != before.reason && std::ranges::any_of(state.agents, [&](const auto& entry) {
                           return entry.second.paused_until > soon && run.reason.ends_with(entry.second.paused_until);
                         });
    return is_held ? std::optional(std::pair(core::RunStatus::waiting, run.reason)) : std::nullopt;
  }
  // A run in a checkout waits after every step, and the owner knows of a pause.
  const core::Tally& launched = state.tasks.launched_tally();
  const bool waits = run.status == core::RunStatus::waiting && !has_pending && !run.paused &&
                     (run.in_checkout() ? launched.stuck() : launched.total()) > 0;
  const bool ended = run.status == core::RunStatus::failed || run.status == core::RunStatus::completed;
  return run.status != before.status && (waits || ended) ? std::optional(std::pair(run.status, run.reason))
                                                         : std::nullopt;
}

/// Returns what went wrong, or "". The command is the user's own, so it runs outside the sandbox.
std::string send(Engine& engine, const core::Run& run, const Json& notice, const std::stop_token& stop) {
  try {
    platform::Environment environment = engine.environments().for_run(run);
    environment.set("AGENTD_RUN", run.id);
    environment.set("AGENTD_TITLE", printable_line(head(run.title, 1000)));
    environment.set("AGENTD_STATUS", notice["status"]);
    environment.set("AGENTD_REASON", printable_line(text_member(notice, "reason")));
    std::string output;
    const auto keep = [&](std::string_view chunk) { output = tail(output + tail(chunk, 300), 300); };
    const auto result = platform::run_process({.arguments = {"/bin/sh", "-c", user_config_of(run)->notify},
                                               .directory = engine.repository().root,
                                               .environment = environment,
                                               .timeout = k_notify_timeout,
                                               .stop = stop,
                                               .on_stdout = keep,
                                               .on_stderr = keep});
    return result.succeeded() ? "" : std::string(trim(result.describe() + " " + output));
  } catch (const Error& error) {
    return fmt::format("could not be run: {}", error.what());
  }
}

void send_queued(Engine& engine) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  // `agentd stop` often follows a run's end at once. What is cut short stays queued for the next daemon.
  std::stop_source cut_short;
  const std::jthread timer([&](const std::stop_token& done) {
    while (!engine.is_shutting_down() && platform::pause_for(Millis(100), done)) {
    }
    platform::pause_for(k_grace_at_shutdown, done);
    cut_short.request_stop();
  });
  for (Json notices; !(notices = engine.store().read(queued)).empty();) {
    const auto run = engine.store().read([&](store::Reader& reader) { return reader.find_run(notices[0]["run"]); });
    const std::string problem = run ? send(engine, *run, notices[0], cut_short.get_token()) : "";
    if (!problem.empty() && cut_short.stop_requested()) {
      return;
    }
    engine.store().write([&](store::Transaction& transaction) {
      Json rest = queued(transaction);
      rest.erase(0);
      transaction.save_setting(k_notices_setting, dump_json(rest));
      if (!problem.empty() && transaction.find_run(run->id)) {
        engine.change_run(transaction, run->id,
                          [&](RunEdit& edit) { append_new(edit.run.warnings, {"the notify command " + problem}); });
      }
    });
  }
}

} // namespace

void queue_notice(Engine& engine, RunEdit& edit, const core::Run& before,
                  const std::vector<core::Approval>& approvals_before) {
  const auto news = news_of(edit.state, before, approvals_before);
  if (!news || edit.run.imported || edit.run.is_replaying() || !edit.run.eval.empty() ||
      edit.run.kind != core::RunKind::work || user_config_of(edit.run)->notify.empty()) {
    return;
  }
  Json notices = queued(edit.transaction);
  notices.push_back({{"run", edit.run.id}, {"status", news->first}, {"reason", head(news->second, 2000)}});
  edit.transaction.save_setting(k_notices_setting, dump_json(notices));
  edit.transaction.after_commit([&engine] { start_sending_notices(engine); });
}

void start_sending_notices(Engine& engine) {
  engine.jobs().start("notices", [&engine](const auto& /*stop*/) { send_queued(engine); });
}

} // namespace agentd::engine
