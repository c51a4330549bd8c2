#pragma once

#include "agentd/evals/gate.hpp"
#include "agentd/evals/trial.hpp"

namespace agentd::store {
class Transaction;
}

namespace agentd::evals {

struct Order {
  std::string title;
  Suite suite;
  Setting setting; ///< Without an id, and with the agent as the user named it.
  Gate gate;
  int repeats = 1;
  int parallel = 1;
};

/// Stores an evaluation, which then goes on as a job. It throws before that if the agent cannot be run or the baseline
/// does not fit. `also` can add to the same transaction.
Evaluation start_evaluation(engine::Engine& engine, Order order,
                            const std::function<void(store::Transaction&, const Evaluation&)>& also);

/// It is `cancelled` once its trials have stopped.
void cancel_evaluation(engine::Engine& engine, const std::string& id);

/// With its runs. Throws `eval_running`.
void delete_evaluation(engine::Engine& engine, const std::string& id);

/// For a new daemon, before it resumes runs: nothing would grade those of the last daemon's evaluations.
void end_interrupted(engine::Engine& engine);

} // namespace agentd::evals
