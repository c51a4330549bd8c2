#include "agentd/cli/output.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

std::string describe_removals(const Json& reply) {
  const bool dry_run = reply["dry_run"];
  const auto verdict = [&](const Json& item) -> std::string {
    return item["removed"] == false ? "kept: " + text_member(item, "reason") : dry_run ? "would remove" : "removed";
  };
  std::vector<Strings> sizes;
  for (const char* part : {"store", "logs", "worktrees", "pool"}) {
    sizes.push_back({part, size_text(reply["bytes"][part])});
  }
  std::vector<Strings> runs = {{"RUN", "STATUS", "LOGS", "WORKTREES", "OUTCOME"}};
  for (const Json& run : reply["runs"]) {
    runs.push_back(
        {run["id"], run["status"], size_text(run["log_bytes"]), size_text(run["worktree_bytes"]), verdict(run)});
  }
  std::vector<Strings> worktrees = {{"WORKTREE", "SIZE", "OUTCOME"}};
  for (const Json& worktree : reply["worktrees"]) {
    worktrees.push_back({worktree["path"], size_text(worktree["bytes"]), verdict(worktree)});
  }
  std::string text = table(sizes);
  for (const auto* rows : {&runs, &worktrees}) {
    text += rows->size() > 1 ? "\n" + table(*rows) : "";
  }
  return fmt::format("{}\n{} {}.", text, dry_run ? "Would free" : "Freed", size_text(reply["freed_bytes"]));
}

ExitCode collect_garbage(Invocation& invocation) {
  Json body = {{"dry_run", invocation.has("dry-run")}};
  if (invocation.has("older-than")) {
    body["older_than"] = invocation.value("older-than");
  }
  const Json reply = invocation.link().call("POST", "/gc", dump_json(body), daemon::WithEnvironment::yes);
  invocation.print(reply, describe_removals(reply));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> gc_verbs() {
  return {
      {"gc",
       "Show disk use; remove old runs and idle worktrees, but no work that was not landed",
       {{"--dry-run", "Only say what would be removed", Takes::nothing},
        {"--older-than", "Prune runs that ended longer ago than this, such as 7d; by default the setting `retention`"}},
       collect_garbage,
       Outside::joins},
  };
}

} // namespace agentd::cli
