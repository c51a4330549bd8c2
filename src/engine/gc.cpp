#include "agentd/engine/gc.hpp"

#include "agentd/attachments/uploads.hpp"
#include "agentd/core/change_review.hpp"
#include "agentd/engine/claims.hpp"
#include "agentd/engine/run_lifecycle.hpp"
#include "agentd/engine/worktree_home.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/walk.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using platform::size_of_tree;

/// Whether a branch or tag of the user's, here or on a remote, contains the commit.
bool user_has(const git::Git& git, const std::string& commit) {
  const auto refs = git.value_if_any(
      {"for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads", "refs/remotes", "refs/tags"});
  return std::ranges::any_of(split(refs.value_or(""), '\n'),
                             [](const std::string& ref) { return !ref.starts_with("refs/heads/agentd/"); });
}

bool is_committed(const core::Run& run, const git::Git& git) {
  const auto differing_from = [&](const std::string& commit) {
    return git.records({"diff-tree", "-r", "-z", "--name-only", "--no-renames", commit, run.tip});
  };
  const Strings changed = differing_from(run.base);
  return std::ranges::none_of(differing_from("HEAD"), [&](const std::string& path) { return contains(changed, path); });
}

/// What the run's refs hold that the user has nowhere else, or "".
std::string unlanded_commits(const core::Run& run, const git::Git& git) {
  if (!git::list_refs(git, {ref_prefix(run.id) + "/displaced"}).empty()) {
    return "it holds a commit that was put aside from its branch";
  }
  if (run.in_checkout()) {
    return "";
  }
  const std::string branch = git::resolve_commit(git, "refs/heads/" + run.branch()).value_or(run.tip);
  if (!git.attempt({"merge-base", "--is-ancestor", branch, run.tip}).succeeded() && !user_has(git, branch)) {
    return fmt::format("{} has commits that are on no other branch", run.branch());
  }
  if (run.tree == run.base_tree || user_has(git, run.tip)) {
    return "";
  }
  if (!run.landing) {
    return "its work was not landed";
  }
  if (const std::string& commit = run.landing->commit; !commit.empty()) {
    return user_has(git, commit)
               ? ""
               : fmt::format("it was landed as {}, which is on none of your branches now", commit.substr(0, 10));
  }
  return is_committed(run, git) ? ""
                                : "it was landed without a commit, and HEAD does not have its files as it left them";
}

std::string unmerged_attempts(const core::Run& run, store::Reader& reader) {
  for (const core::Task& task : reader.task_states(run.id)) {
    if (unfinished_work(reader.attempts(run.id, task.id)) != nullptr) {
      return fmt::format("the work of {} was never merged", task.id);
    }
  }
  return "";
}

class Collector {
public:
  Collector(Engine& engine, const platform::Environment& environment, bool dry_run)
      : m_engine(engine), m_git(git::Git::quiet(engine.repository().root, environment)), m_dry_run(dry_run),
        m_runs(engine.store().read([](store::Reader& all) { return all.runs(store::k_newest, store::k_no_limit); })),
        m_roots{worktrees_root(engine.repository(), environment)} {
    for (const core::Run& run : m_runs) {
      if (!run.place.worktrees.empty()) {
        m_roots.insert(worktrees_root(run));
      }
    }
  }

  GcReport collect(Millis age, const std::stop_token& stop) {
    measure();
    for (const fs::path& root : m_roots) {
      m_report.freed_bytes += size_of_tree(root / "trash");
      std::error_code none;
      for (const auto& entry : fs::directory_iterator(root, none)) {
        if (entry.path() == pool_folder(root)) {
          collect_homes(root, entry.path());
        } else if (store::run_number(entry.path().filename().string()) > 0) {
          collect_homes(root, entry.path() / "tasks");
        }
      }
    }
    for (std::size_t at = 0; at < m_runs.size() && !stop.stop_requested(); ++at) {
      collect_run(m_runs[at], age, m_report.runs[at]);
    }
    for (const fs::path& root : m_dry_run ? std::set<fs::path>() : m_roots) {
      empty_trash(root, stop);
    }
    return m_report;
  }

private:
  void measure() {
    const git::Repository& repository = m_engine.repository();
    for (const auto& entry : fs::directory_iterator(repository.state_folder())) {
      const bool is_store = entry.path().filename().string().starts_with("agentd.db");
      (is_store ? m_report.store_bytes : m_report.log_bytes) += size_of_tree(entry.path());
    }
    for (const fs::path& root : m_roots) {
      std::error_code none;
      for (const auto& entry : fs::directory_iterator(root, none)) {
        const bool is_pool = entry.path() == pool_folder(root);
        (is_pool ? m_report.pool_bytes : m_report.worktree_bytes) += m_sizes[entry.path()] = size_of_tree(entry.path());
      }
    }
    for (const core::Run& run : m_runs) {
      m_report.runs.push_back({run.id, run.status, size_of_tree(run_folder(repository, run.id)),
                               m_sizes[run.place.worktrees], "gc was stopped"});
    }
  }

  void collect_homes(const fs::path& root, const fs::path& folder) {
    const bool pool_in_use = std::ranges::count(m_runs, core::RunStatus::running, &core::Run::status) > 0;
    for (const IdleHome& home : idle_homes(m_engine, folder)) {
      GcWorktree found{tree_in(home.path), size_of_tree(home.path), home.state == IdleHome::State::pooled};
      if (home.state == IdleHome::State::held) {
        found.kept_because = fmt::format("it may hold the only copy of work in {}", home.run_id);
        m_held[home.run_id] = found.path;
      } else if (found.pooled && pool_in_use) {
        found.kept_because = "a run is using the pool";
      } else {
        m_report.freed_bytes += found.bytes;
        if (!m_dry_run) {
          discard_home(root, home);
        }
      }
      m_report.worktrees.push_back(found);
    }
  }

  std::string reason_to_keep(const core::Run& run, Millis age) {
    if (run.is_thread() && !run.replay) {
      return "it is a thread, which goes with " + run.parent;
    }
    if (run.is_chat() && run.eval.empty()) {
      return "it is a conversation, which only `agentd delete` removes";
    }
    if (!run.has_ended()) {
      return "it has not ended";
    }
    if (run.eval.empty() && run.has_artefacts() && (run.changed_files() || !run.parent.empty())) {
      return "it has artefacts, which only `agentd delete` removes";
    }
    if (run.ended_at > platform::timestamp_before(std::chrono::ceil<std::chrono::seconds>(age).count())) {
      return "it is too recent";
    }
    if (!run.eval.empty() || core::is_change_review(run)) {
      return ""; // Its files are a case's or somebody else's commits, and no work of agentd's.
    }
    if (m_held.contains(run.id)) {
      return "some of its work is only in " + m_held[run.id].string();
    }
    if (git::checkout_of_branch(m_git, run.branch())) {
      return run.branch() + " is checked out";
    }
    const std::string unlanded = unlanded_commits(run, m_git);
    return !unlanded.empty() ? unlanded
                             : m_engine.store().read([&](store::Reader& all) { return unmerged_attempts(run, all); });
  }

  void collect_run(const core::Run& listed, Millis age, GcRun& verdict) {
    try {
      // Measuring takes a while, in which the run may have been retried.
      verdict.kept_because = reason_to_keep(m_engine.read_run(listed.id), age);
      if (verdict.kept_because.empty() && !m_dry_run) {
        delete_run(m_engine, listed.id, true);
      }
    } catch (const Error& error) {
      verdict.kept_because = error.what();
    }
    m_report.freed_bytes += verdict.kept_because.empty() ? verdict.log_bytes : 0;
  }

  Engine& m_engine;
  const git::Git m_git;
  const bool m_dry_run;
  const std::vector<core::Run> m_runs;
  std::set<fs::path> m_roots; ///< Runs that were created with another state home have theirs elsewhere.
  std::map<fs::path, std::uint64_t> m_sizes;
  std::map<std::string, fs::path> m_held; ///< By run.
  GcReport m_report;
};

} // namespace

GcReport collect_garbage(Engine& engine, const platform::Environment& environment, Millis age, bool dry_run,
                         const std::stop_token& stop) {
  if (!dry_run) {
    attachments::discard_old_uploads(engine.repository().state_folder());
  }
  return Collector(engine, environment, dry_run).collect(age, stop);
}

} // namespace agentd::engine
