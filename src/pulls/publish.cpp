#include "agentd/pulls/publish.hpp"

#include "agentd/engine/acts.hpp"
#include "agentd/pulls/outlet.hpp"
#include "agentd/store/pull_requests.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::pulls {
namespace {

void require_deliverable(const Outlet& outlet, bool may_be_unverified) {
  const core::Run& run = outlet.run();
  if (!outlet.is_deliverable()) {
    const core::Gate& gate = run.gates[core::GateId::final_delivery];
    throw conflict("gates_not_passed", fmt::format("{} cannot be pushed: it is {} and final_delivery is {} ({})",
                                                   run.id, name_of(run.status), name_of(gate.status),
                                                   run.reason.empty() ? gate.reason : run.reason));
  }
  if (run.gates[core::GateId::verify].basis == core::Basis::none && !may_be_unverified) {
    throw conflict("not_verified", fmt::format("{} is not verified: it has no verify command and no Verifier. Pass "
                                               "--unverified to push it anyway",
                                               run.id));
  }
}

void require_branch_name(const Outlet& outlet, const std::string& name) {
  if (name.starts_with('-') || name.starts_with("refs/") || name == "HEAD" ||
      !outlet.git().attempt({"check-ref-format", "refs/heads/" + name}).succeeded()) {
    throw bad_input("invalid_argument", fmt::format(R"("{}" cannot be the name of a branch)", head(name, 100)));
  }
}

/// A pull request shows every commit that its base branch lacks, and pushing publishes them.
void require_published_base(const Outlet& outlet, const github::Client& client, const std::string& branch,
                            bool include_base) {
  const core::Run& run = outlet.run();
  const std::string tip =
      text_member(member(client.find("git/ref/heads/" + github::url_encoded(branch)), "object"), "sha");
  if (tip.empty()) {
    throw bad_input("no_target", fmt::format(R"({} has no branch "{}"; push it, or name another with --base)",
                                             client.repo().full_name(), branch));
  }
  if (tip == run.base || member(client.find(fmt::format("compare/{}...{}", tip, run.base)), "ahead_by") == 0) {
    return;
  }
  if (run.from_working_tree) {
    throw conflict(
        "base_not_pushed",
        fmt::format("nothing was pushed: {0} started from your working tree, so its branch would publish "
                    "work that you have not committed or pushed. Use `agentd land {0}`, and commit what you choose",
                    run.id));
  }
  if (!include_base) {
    throw conflict(
        "base_not_pushed",
        fmt::format("nothing was pushed: {} started from {}, which is not on {} in {}. Push that first, name "
                    "another branch with --base, or pass --include-base to publish those commits too",
                    run.id, run.base.substr(0, 10), branch, client.repo().full_name()));
  }
}

Destination find_destination(const Outlet& outlet, const PublishOptions& options) {
  const github::Remote remote = github::push_remote(outlet.git(), options.remote);
  const github::Repo repo = options.repo.empty() ? github::base_remote(outlet.git()).repo
                                                 : github::repo_named(options.repo, remote.repo.host);
  const github::Client client = outlet.client(repo.full_name());
  const std::string default_branch = text_member(client.get(""), "default_branch");
  const std::string& target = outlet.run().target;
  Destination to{.remote = remote.name,
                 .head_owner = remote.repo.owner,
                 .branch = options.branch.empty() ? outlet.run().branch() : options.branch,
                 .repo = repo.full_name(),
                 .base = !options.base.empty() ? options.base
                         : !target.empty()     ? target
                                               : default_branch};
  require_branch_name(outlet, to.branch);
  require_branch_name(outlet, to.base);
  if (to.branch == to.base || to.branch == default_branch) {
    throw bad_input("invalid_argument", fmt::format("--branch must name a new branch, not {}", to.branch));
  }
  require_published_base(outlet, client, to.base, options.include_base);
  return to;
}

/// Gives each Worker that has changed a file, and has no pull request yet, its own.
void add_workers(const Outlet& outlet, const Destination& to, std::vector<Pull>& pulls) {
  for (const auto& entry : outlet.sole_authors()) {
    const std::string& task = entry.second;
    if (std::ranges::find(pulls, task, &Pull::task) == pulls.end()) {
      pulls.push_back({.task = task, .to = to});
      pulls.back().to.branch += "-" + task;
      require_branch_name(outlet, pulls.back().to.branch);
    }
  }
}

/// The findings of closed pull requests go to those that replace them. Nothing else could put them to the test, and
/// they would hold back every later push.
void hand_on_findings(const std::vector<Pull>& replaced, std::vector<Pull>& pulls) {
  for (const Pull& earlier : replaced) {
    const auto same = std::ranges::find(pulls, earlier.task, &Pull::task);
    (same == pulls.end() ? pulls.front() : *same).findings.insert(earlier.findings.begin(), earlier.findings.end());
  }
}

/// Without the Worker's part of the branch's name.
Destination common_destination(const Pull& pull) {
  Destination to = pull.to;
  to.branch.resize(to.branch.size() - (pull.task.empty() ? 0 : pull.task.size() + 1));
  return to;
}

bool asks_for_another(const PublishOptions& options, const Pull& pull) {
  const Destination to = common_destination(pull);
  const auto differs = [](const std::string& asked, const std::string& stored) {
    return !asked.empty() && asked != stored;
  };
  return differs(options.remote, to.remote) || differs(options.base, to.base) || differs(options.branch, to.branch) ||
         (options.per_worker && pull.task.empty()) ||
         (!options.repo.empty() &&
          lower(github::repo_named(options.repo, github::repo_named(to.repo, "").host).full_name()) != lower(to.repo));
}

void open(const Outlet& outlet, Pull& pull, const PublishOptions& options) {
  const github::Client client = outlet.client(pull.to.repo);
  const std::string source = pull.to.head_owner + ":" + pull.to.branch;
  std::optional<github::PullRequest> opened = github::open_pull_request_from(client, source);
  const std::string body = outlet.description(pull);
  pull.reason = opened ? "it was open already" : "opened";
  if (!opened) {
    const std::string title = first_line(trim(options.title).empty() ? outlet.run().title : trim(options.title));
    opened = github::create_pull_request(client, {{"title", head(outlet.without_secrets(title), 180) +
                                                                (pull.task.empty() ? "" : " (" + pull.task + ")")},
                                                  {"head", source},
                                                  {"base", pull.to.base},
                                                  {"body", body},
                                                  {"draft", options.draft}});
  }
  pull.number = opened->number;
  pull.url = opened->url;
  pull.to.base = opened->base_branch;
  pull.body_digest = digest_of(body);
  outlet.save(pull, "pull_request.opened");
}

} // namespace

void publish(engine::Engine& engine, const std::string& run_id, const PublishOptions& options,
             const platform::Environment& environment, const std::stop_token& stop) {
  const Outlet outlet(engine, run_id, environment, stop);
  const core::Run& run = outlet.run();
  engine::refuse_replay(run);
  std::vector<Pull> pulls = engine.store().read([&](store::Reader& reader) { return pulls_of(reader, run.id); });
  require_deliverable(outlet, options.unverified || !pulls.empty());

  std::map<std::string, github::PullRequest> live;
  for (Pull& pull : pulls) {
    if (pull.number == 0) {
      continue;
    }
    if (auto present = github::pull_request(outlet.client(pull.to.repo), pull.number); present.state == "open") {
      if (pull.is_over()) {
        pull.state = State::open;
        pull.reason = "it has been reopened";
        outlet.save(pull, "pull_request.updated");
      }
      live.emplace(pull.task, std::move(present));
    } else if (note_ending(pull, present)) {
      outlet.save(pull, "pull_request.updated");
    }
  }
  const bool starts_afresh = pulls.empty() || asks_for_another(options, pulls.front());
  if (starts_afresh && !live.empty()) {
    throw conflict(
        "already_published",
        fmt::format("{} already has the pull request {}; close it first, or leave out the options that differ", run.id,
                    live.begin()->second.url));
  }
  if (starts_afresh && !run.changed_files()) {
    throw conflict("nothing_to_push", fmt::format("{} changed nothing, so there is nothing to push", run.id));
  }
  const Destination to = starts_afresh ? find_destination(outlet, options) : common_destination(pulls.front());
  std::vector<Pull> replaced;
  if (starts_afresh) {
    replaced = std::exchange(pulls, options.per_worker ? std::vector<Pull>() : std::vector<Pull>{{.to = to}});
  }
  if (pulls.empty() || !pulls.front().task.empty()) {
    add_workers(outlet, to, pulls);
  }
  if (starts_afresh) {
    for (const Pull& pull : pulls) {
      outlet.require_unmoved(pull); // For all, before the first is pushed.
    }
    hand_on_findings(replaced, pulls);
    engine.store().write([&](store::Transaction& transaction) {
      store::forget_pull_requests(transaction, run.id);
      for (const Pull& pull : pulls) {
        save(transaction, run.id, pull);
      }
    });
  }

  for (Pull& pull : pulls) {
    const bool pushed = !pull.is_over() && outlet.push(pull);
    if (pull.number == 0) {
      open(outlet, pull, options);
    } else if (pushed) {
      outlet.redescribe(pull, live.at(pull.task));
    }
  }
}

} // namespace agentd::pulls
