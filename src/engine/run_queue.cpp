#include "agentd/engine/run_queue.hpp"

#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/store/turns.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

void move_to(core::Run& run, const core::Run& renewed) {
  for (std::string& warning : run.warnings) {
    warning = replace_all(warning, run.base.substr(0, 10), renewed.base.substr(0, 10));
  }
  run.base = run.tip = renewed.base;
  run.base_tree = run.tree = renewed.base_tree;
  run.untracked_mark = renewed.untracked_mark;
  run.hooks_mark = renewed.hooks_mark;
  run.audit.current = false;
  run.branch_stale = true;
}

void take_turn(Engine& engine, const std::string& key, const std::stop_token& stop) {
  const std::lock_guard tips(engine.locks().tip);
  const auto turns = engine.store().read([&](store::Reader& reader) { return store::turns_for(reader, key); });
  if (turns.empty() || stop.stop_requested()) {
    return;
  }
  const store::Turn& turn = turns.front();
  const core::Run run = engine.read_run(turn.run_id);
  if (run.queued_behind.empty()) {
    return;
  }
  std::optional<core::Run> renewed;
  std::string warning;
  try {
    renewed = turn.base.empty() ? renewed : with_present_base(engine, run, turn.base);
  } catch (const std::exception& error) {
    warning = fmt::format("it starts from its base as that was when it was queued: {}", error.what());
  }
  engine.record_outcome(run.id, [&](RunEdit& edit) {
    // It may have been cancelled meanwhile, or even retried.
    const auto present = store::turns_for(edit.transaction, key);
    if (present.empty() || present.front().run_id != run.id || edit.run.queued_behind.empty()) {
      return;
    }
    edit.run.queued_behind.clear();
    if (renewed) {
      move_to(edit.run, *renewed);
    } else if (!warning.empty()) {
      edit.run.warnings.push_back(warning);
    }
  });
}

} // namespace

void refuse_overlap(store::Reader& reader, const core::Run& run) {
  const std::string& key = run.settings.concurrency_key;
  if (key.empty() || run.settings.overlap != core::Overlap::skip) {
    return;
  }
  if (const auto turns = store::turns_for(reader, key); !turns.empty()) {
    const core::Run holder = reader.run(turns.front().run_id);
    throw conflict("run_skipped", fmt::format(R"(skipped, as {} is still {} with the concurrency key "{}")", holder.id,
                                              name_of(holder.status), key));
  }
}

void join_queue(store::Transaction& transaction, core::Run& run, const std::string& base) {
  if (const std::string& key = run.settings.concurrency_key; !key.empty()) {
    const auto turns = store::turns_for(transaction, key);
    run.queued_behind = turns.empty() ? "" : turns.back().run_id;
    store::add_turn(transaction, {run.id, key, base});
  }
}

void leave_queue(Engine& engine, store::Transaction& transaction, const core::Run& run) {
  const std::string key = run.settings.concurrency_key;
  const auto turns = key.empty() ? std::vector<store::Turn>() : store::turns_for(transaction, key);
  const auto own = std::ranges::find(turns, run.id, &store::Turn::run_id);
  if (own == turns.end()) {
    return;
  }
  store::remove_turn(transaction, run.id);
  if (own + 1 == turns.end()) {
    return;
  }
  if (own == turns.begin()) {
    transaction.after_commit([&engine, key] { start_turn(engine, key); });
  } else {
    engine.change_run(transaction, (own + 1)->run_id,
                      [&](RunEdit& edit) { edit.run.queued_behind = (own - 1)->run_id; });
  }
}

void start_turn(Engine& engine, const std::string& key) {
  engine.jobs().start("turn of " + key, [&engine, key](const std::stop_token& stop) { take_turn(engine, key, stop); });
}

} // namespace agentd::engine
