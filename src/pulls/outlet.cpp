#include "agentd/pulls/outlet.hpp"

#include "agentd/core/change_review.hpp"
#include "agentd/delivery/report.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <cctype>

namespace agentd::pulls {
namespace {

constexpr std::size_t k_most_description_bytes = 60'000; // GitHub takes 65,536 characters.
constexpr std::chrono::minutes k_push_timeout{15};

std::mutex& turn() {
  static std::mutex mutex;
  return mutex;
}

core::Run run_with_branch(engine::Engine& engine, const std::string& run_id) {
  core::Run run = engine.read_run(run_id);
  core::refuse_change_review(run, "pushed");
  if (run.workspace != core::Workspace::branch || run.kind != core::RunKind::work) {
    throw conflict("nothing_to_push", fmt::format("{} has no branch of its own, so there is nothing to push", run.id));
  }
  return run;
}

/// The length of the escape, the code span or the unmatched backticks that `text` starts with, or else 1.
std::size_t literal_length(std::string_view text) {
  const auto ticks_at = [&](std::size_t at) { return std::min(text.find_first_not_of('`', at), text.size()) - at; };
  const std::size_t fence = ticks_at(0);
  if (fence == 0) {
    return text.starts_with("\\`") || text.starts_with("\\\\") ? 2 : 1;
  }
  for (std::size_t at = text.find_first_of("`\n", fence); at != std::string_view::npos && text[at] == '`';
       at = text.find_first_of("`\n", at + ticks_at(at))) {
    if (ticks_at(at) == fence) {
      return at + fence;
    }
  }
  return fence;
}

/// An agent's words must not notify people, so a zero-width space follows the @. Code notifies nobody, and is left fit
/// to copy.
std::string without_mentions(std::string_view markdown) {
  std::string text;
  while (!markdown.empty()) {
    const std::string_view piece = markdown.substr(0, literal_length(markdown));
    const bool is_mention =
        piece == "@" && (text.empty() || std::isalnum(static_cast<unsigned char>(text.back())) == 0);
    text.append(piece).append(is_mention ? "&#8203;" : "");
    markdown.remove_prefix(piece.size());
  }
  return text;
}

} // namespace

bool note_ending(Pull& pull, const github::PullRequest& present) {
  const bool merged = present.state == "merged";
  pull.reason =
      merged ? "it has been merged" : "it was closed without being merged; reopen it, or pass --branch for a new one";
  const State before = std::exchange(pull.state, merged ? State::merged : State::closed);
  return before != pull.state;
}

std::string digest_of(const std::string& description) {
  return sha256_hex(trim(replace_all(description, "\r\n", "\n")));
}

Outlet::Outlet(engine::Engine& engine, const std::string& run_id, const platform::Environment& environment,
               std::stop_token stop)
    : m_engine(engine), m_turn(turn()), m_site(engine.repository(), run_with_branch(engine, run_id), environment),
      m_masker(trace::Masker::for_run(engine, m_site.run, environment)), m_stop(std::move(stop)),
      m_deliverable(engine.store().read([&](store::Reader& reader) {
        return reader.run(run().id).tip == run().tip && pulls::is_deliverable(reader, run().id);
      })) {}

github::Client Outlet::client(const std::string& repo) const {
  return {github::repo_named(repo, ""), m_site.environment, m_stop};
}

std::map<std::string, Strings> Outlet::changed_files() const {
  const Strings paths = core::paths_of(shadow().diff(run().base_tree, run().tree));
  return m_engine.store().read([&](store::Reader& reader) {
    std::map<std::string, Strings> files;
    for (const std::string& path : paths) {
      files[path] = reader.authors_of(run().id, path);
    }
    return files;
  });
}

std::map<std::string, std::string> Outlet::sole_authors() const {
  std::map<std::string, std::string> files;
  for (const auto& [path, authors] : changed_files()) {
    if (authors.size() != 1) {
      throw conflict("cannot_split", fmt::format("{} cannot have a pull request for each Worker: {} was changed by {}",
                                                 run().id, path, authors.empty() ? "an earlier run" : join(authors)));
    }
    files[path] = authors.front();
  }
  return files;
}

std::string Outlet::commit_for(const Pull& pull) const {
  std::string tree = run().tree;
  if (!pull.task.empty()) {
    Strings others;
    for (const auto& [path, author] : sole_authors()) {
      if (author != pull.task) {
        others.push_back(path);
      }
    }
    tree = shadow().revert_paths(tree, run().base_tree, others);
  }
  for (const std::string& earlier : {pull.pushing, pull.commit}) {
    if (!earlier.empty() && shadow().tree_of(earlier) == tree && (pull.pushing.empty() || earlier == pull.pushing)) {
      return earlier;
    }
  }
  if (pull.task.empty()) {
    return run().tip;
  }
  const std::string parent = !pull.pushing.empty() ? pull.pushing : !pull.commit.empty() ? pull.commit : run().base;
  std::string commit =
      shadow().commit(tree, {parent},
                      fmt::format("{0}: {1}\n\nAgentd-Task: {2}/{0}", pull.task,
                                  parent == run().base ? head(first_line(run().title), 100) : "rework", run().id));
  git::set_refs(m_site.refs(), {{engine::ref_prefix(run().id) + "/pushed/" + pull.task, commit}});
  return commit;
}

void Outlet::require_unmoved(const Pull& pull) const {
  const std::string ref = "refs/heads/" + pull.to.branch;
  const auto listed =
      git().attempt({"ls-remote", "--", git().value({"remote", "get-url", "--push", "--", pull.to.remote}), ref});
  if (!listed.succeeded()) {
    throw Error(ErrorKind::unavailable, "remote_failed",
                fmt::format("git cannot read {}: {}", pull.to.remote, without_secrets(tail(trim(listed.err), 1000))));
  }
  std::string there;
  for (const std::string& line : split(listed.out, '\n')) {
    there = line.ends_with("\t" + ref) ? line.substr(0, line.find('\t')) : there;
  }
  if (there == pull.commit || (!there.empty() && there == pull.pushing)) {
    return;
  }
  // The owner may have pushed the run's branch by hand.
  if (!there.empty() && pull.task.empty() && shadow().is_ancestor(there, run().tip) &&
      !shadow().is_ancestor(there, pull.commit.empty() ? run().base : pull.commit)) {
    return;
  }
  if (pull.commit.empty()) {
    throw conflict("branch_taken", fmt::format("nothing was pushed: {} already has a branch {} with other work; choose "
                                               "another name with --branch",
                                               pull.to.remote, pull.to.branch));
  }
  throw conflict(
      "remote_moved",
      fmt::format("{} on {} {} since agentd pushed {}, and agentd never pushes by force; the run's work is on "
                  "your branch {}",
                  pull.to.branch, pull.to.remote,
                  there.empty() ? "has been deleted" : "has moved to " + there.substr(0, 10), pull.commit.substr(0, 10),
                  run().branch()));
}

bool Outlet::push(Pull& pull) const {
  const std::string commit = commit_for(pull);
  if (commit == pull.commit) {
    return false;
  }
  require_unmoved(pull);
  pull.pushing = commit;
  save(pull);
  // With the user's hooks, which may look for secrets.
  const auto pushed = git::Git::as_user(m_site.repository.root, m_site.environment)
                          .with_timeout(k_push_timeout)
                          .stopped_by(m_stop)
                          .attempt({"push", "--no-follow-tags", "--recurse-submodules=no", "--", pull.to.remote,
                                    fmt::format("{}:refs/heads/{}", commit, pull.to.branch)});
  if (!pushed.succeeded()) {
    throw conflict("push_failed", fmt::format("git push to {} {}: {}", pull.to.remote, pushed.describe(),
                                              tail(without_secrets(std::string(trim(pushed.out + pushed.err))), 2000)));
  }
  pull.commit = std::exchange(pull.pushing, "");
  pull.tree = run().tree;
  pull.pushed_at = platform::timestamp();
  pull.checks.clear();
  pull.state = State::open;
  pull.reason = fmt::format("pushed {} to {} on {}", commit.substr(0, 10), pull.to.branch, pull.to.remote);
  save(pull, "pull_request.pushed");
  return true;
}

std::string Outlet::without_secrets(std::string text) const {
  m_masker.mask_text(text);
  return text;
}

std::string Outlet::description(const Pull& pull) const {
  // Masked before it is rendered, as escaping or cutting a secret would disguise it.
  std::string report = dump_json(delivery::make_report(m_engine, run().id));
  m_masker.mask_json(report);
  std::string text = delivery::render_report(Json::parse(report));
  static const RE2 attempt_folder(R"(WORKTREES/\S*?/tree\b)");
  for (const auto& [folder, name] :
       std::initializer_list<std::pair<std::string, const char*>>{{run().place.worktrees, "WORKTREES"},
                                                                  {run().place.checkout, "."},
                                                                  {m_site.repository.root.string(), "."},
                                                                  {m_site.environment.home().string(), "~"}}) {
    if (folder.size() > 1) {
      RE2::GlobalReplace(&text, RE2(R"((^|[^\w.-]))" + RE2::QuoteMeta(folder) + R"((\b|$))"),
                         std::string("\\1") + name);
    }
  }
  RE2::GlobalReplace(&text, attempt_folder, ".");
  text = without_mentions(text);
  if (!pull.task.empty()) {
    text = fmt::format("This has only the files of the Worker `{}`. The gates below are for the whole run, not for "
                       "this part alone.\n\n{}",
                       pull.task, text);
  }
  if (text.size() > k_most_description_bytes) {
    text = fmt::format("{}\n\nThe report is cut here; `agentd report {}` prints all of it.\n",
                       head(text, k_most_description_bytes), run().id);
  }
  return text;
}

void Outlet::redescribe(Pull& pull, const github::PullRequest& present) const {
  if (digest_of(present.body) != pull.body_digest) {
    return;
  }
  if (const std::string body = description(pull); digest_of(body) != pull.body_digest) {
    client(pull.to.repo).send("PATCH", fmt::format("pulls/{}", pull.number), {{"body", body}});
    pull.body_digest = digest_of(body);
    save(pull);
  }
}

void Outlet::save(const Pull& pull, const std::string& event) const {
  m_engine.store().write([&](store::Transaction& transaction) { pulls::save(transaction, run().id, pull, event); });
}

} // namespace agentd::pulls
