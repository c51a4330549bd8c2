#pragma once

#include "agentd/core/activity.hpp"
#include "agentd/engine/task_tokens.hpp"
#include "agentd/git/repository.hpp"

namespace agentd::engine {

/// Appends to the attempt's file of steps. Long texts are cut, and a full file takes no more.
void record_step(const git::Repository& repository, const AttemptKey& key, core::Step step);

struct Activity {
  std::vector<core::Step> steps;
  std::uint64_t end = 0; ///< The offset to go on from.
  bool has_more = false;
};

Activity read_activity(const git::Repository& repository, const AttemptKey& key, std::uint64_t offset,
                       std::size_t limit);

} // namespace agentd::engine
