#pragma once

#include "agentd/engine/run_site.hpp"
#include "agentd/github/pull_request.hpp"
#include "agentd/pulls/pull.hpp"
#include "agentd/trace/masker.hpp"

#include <mutex>

namespace agentd::pulls {

/// A run as it stands, with the owner's means to push it and to reach GitHub. One exists at a time, so that two
/// commands never push or record the same thing twice.
class Outlet {
public:
  Outlet(engine::Engine& engine, const std::string& run_id, const platform::Environment& environment,
         std::stop_token stop);

  const core::Run& run() const { return m_site.run; }
  const git::Shadow& shadow() const { return m_site.shadow; }
  bool is_deliverable() const { return m_deliverable; }
  git::Git git() const { return m_site.refs().stopped_by(m_stop); }
  github::Client client(const std::string& repo) const;

  /// The files that the run changed, each with the Workers that changed it, the latest first.
  std::map<std::string, Strings> changed_files() const;

  /// The same files, each with its one Worker. Throws `cannot_split` if one has several, or none.
  std::map<std::string, std::string> sole_authors() const;

  /// Throws `remote_moved` or `branch_taken` unless the remote branch is where agentd left it.
  void require_unmoved(const Pull& pull) const;

  /// Brings the remote branch up to the run's tree, never by force. Returns whether there was anything to push.
  bool push(Pull& pull) const;

  /// The run's report, fit to publish.
  std::string description(const Pull& pull) const;

  /// Brings the description up to date, unless a person has edited it.
  void redescribe(Pull& pull, const github::PullRequest& present) const;

  std::string without_secrets(std::string text) const;

  void save(const Pull& pull, const std::string& event = "") const;

private:
  std::string commit_for(const Pull& pull) const;

  engine::Engine& m_engine;
  const std::lock_guard<std::mutex> m_turn;
  const engine::RunSite m_site;
  const trace::Masker m_masker;
  const std::stop_token m_stop;
  bool m_deliverable = false;
};

/// For a pull request that is no longer open. Returns whether that is news.
bool note_ending(Pull& pull, const github::PullRequest& present);

/// The same for a description and for what GitHub gives back of it.
std::string digest_of(const std::string& description);

} // namespace agentd::pulls
