#pragma once

#include "agentd/pulls/pull.hpp"

namespace agentd::pulls {

/// What is left empty is as it was the last time, or else follows from the run and the remotes.
struct PublishOptions {
  std::string remote;
  std::string repo;
  std::string base;
  std::string branch;
  std::string title;
  bool per_worker = false;
  bool draft = false;
  bool unverified = false;
  bool include_base = false; ///< Also publish commits of the run's base that the base branch lacks.
};

/// Pushes a delivered run and opens its pull requests. Done again, it only does what is left, or pushes what is new.
void publish(engine::Engine& engine, const std::string& run_id, const PublishOptions& options,
             const platform::Environment& environment, const std::stop_token& stop);

} // namespace agentd::pulls
