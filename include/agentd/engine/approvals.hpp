#pragma once

#include "agentd/engine/run_edit.hpp"

namespace agentd::engine {

/// Who decides for a run that nobody watches.
constexpr const char* k_by_policy = "on_approval";

/// As it is served: with its `summary`.
Json approval_view(const core::Approval& approval);

/// Stores a request, and denies it at once if the run's `on_approval` says so. If an agent has asked for the same
/// before, that one is returned, decided or not.
core::Approval request_approval(RunEdit& edit, core::Approval request);

/// Stores how a request ended.
void store_decision(RunEdit& edit, core::Approval approval);

struct Decision {
  bool approved = false;
  std::string by;
  std::string note;
  Strings scope; ///< Less than was asked for, if not empty.
  bool expires_after_task = true;
  std::string worker;  ///< For a blocker with choices.
  core::Budget budget; ///< For a budget, in place of the proposed limits.
  Strings answers;     ///< For questions, in their order.
};

/// Throws `unknown_approval`.
core::Approval find_approval(store::Reader& reader, const std::string& run_id, const std::string& id);

/// Throws `already_decided`.
void require_pending(const core::Approval& approval);

/// An approved scope widens the card; an approved skill widens nothing. A task that stopped to wait goes on.
core::Approval decide_approval(RunEdit& edit, const std::string& id, const Decision& decision);

} // namespace agentd::engine
