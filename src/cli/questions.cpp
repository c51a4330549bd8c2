#include "agentd/cli/questions.hpp"

#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/json.hpp"
#include "agentd/platform/keyboard.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

bool decide(daemon::Link& link, const core::Approval& approval, const std::stop_token& stop) {
  const auto ask = [&](const std::string& prompt) {
    write_text(stderr, prompt);
    return std::string(trim(platform::read_line(stop).value_or("")));
  };
  tell(fmt::format("\n{}: {}", approval.id, printable_line(approval.describe())));
  if (const std::string detail(trim(approval.is_for_owner() ? approval.detail : approval.reason)); !detail.empty()) {
    tell("  " + replace_all(tail(detail, 1000), "\n", "\n  "));
  }
  const std::string answer = lower(ask("Approve? [y]es, [n]o, or Enter to decide later: "));
  const bool approved = answer == "y" || answer == "yes";
  if (!approved && answer != "n" && answer != "no") {
    return false;
  }
  Json body = Json::object();
  if (approved && approval.choices.size() > 1) {
    body["worker"] = ask(fmt::format("Which Worker ({})? ", join_some(approval.choices, 20)));
  }
  if (approved && approval.kind == core::ApprovalKind::blocker) {
    body["note"] = ask("A note for the agent, if any: ");
  }
  if (stop.stop_requested()) {
    return false;
  }
  try {
    link.call("POST",
              fmt::format("{}/approvals/{}/{}", run_path(approval.run_id), approval.id, approved ? "approve" : "deny"),
              dump_json(body));
  } catch (const Error& error) {
    if (error.code() != "worker_needed" && error.code() != "already_decided") {
      throw;
    }
    tell(error.what());
  }
  return true;
}

} // namespace

bool ask_at_terminal(daemon::Link& link, const std::string& run_id, const std::stop_token& stop) {
  if (!is_terminal(stdin) || !is_terminal(stderr) || link.get(run_path(run_id))["status"] != "waiting") {
    return false;
  }
  for (const core::Approval approval : link.get_all(run_path(run_id) + "/approvals")) {
    if (approval.is_pending()) {
      return decide(link, approval, stop);
    }
  }
  return false;
}

} // namespace agentd::cli
