#pragma once

#include "agentd/core/scheduler.hpp"
#include "agentd/store/transaction.hpp"

namespace agentd::engine {

/// A run's state while one transaction changes it.
class RunEdit {
public:
  RunEdit(store::Transaction& transaction, core::RunState& state)
      : transaction(transaction), state(state), run(state.run) {}

  /// Adds checked cards, whose agents are settled.
  void add_cards(std::vector<core::Card> cards);

  /// The same for a card that takes the place of one that has not been attempted.
  void replace_card(core::Position position, core::Card card);

  /// Stores the attempt that the task has just counted, at the run's tip.
  void start_attempt(core::Position position);

  void emit(const std::string& type, const std::string& task_id, const Json& data);

  /// Writes the tasks that changed, with their events. Returns them.
  std::set<core::Position> save_tasks();

  /// Writes the run, with events for how it differs from `before`.
  void save_run(const core::Run& before);

  store::Transaction& transaction;
  core::RunState& state;
  core::Run& run;

private:
  std::map<std::string, core::Card> m_new_cards;
};

/// What lists and events say of the task.
bool shows_as_ready(const core::RunState& state, core::Position position);

core::RunState load_run_state(store::Reader& reader, const std::string& run_id);

} // namespace agentd::engine
