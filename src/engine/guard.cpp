#include "agentd/engine/guard.hpp"

#include "agentd/config/user_config.hpp"
#include "agentd/core/commands.hpp"
#include "agentd/core/file_uses.hpp"
#include "agentd/core/lockfiles.hpp"
#include "agentd/engine/activity.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/observation.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

using core::Access;
using core::FileUse;
using platform::path_below;
using platform::real_path;

constexpr std::size_t k_longest_reason = 2000;

/// Judges as the audit will, so that it refuses little that the audit would let pass. Git is asked only about a path
/// that the card does not allow.
class Guard {
public:
  Guard(Engine& engine, const AttemptKey& key, store::Reader& reader)
      : m_engine(engine), m_run(reader.run(key.run_id)), m_card(reader.task(key.run_id, key.task_id).card),
        m_attempt(reader.attempt(key.run_id, key.task_id, key.number)), m_tree(real_path(m_attempt.worktree)),
        m_environment(engine.environments().for_run(m_run)), m_home(real_path(m_environment.home())),
        m_scope(m_card.allowed_paths, m_card.blocked_paths, m_run.settings.exemptions) {}

  std::string objection_to(const ToolCall& call) const {
    const fs::path folder = m_tree / call.folder;
    for (const std::string& written : call.exact ? call.writes : Strings()) {
      const std::string path = fs::path(written).lexically_normal();
      if (m_card.role != core::Role::worker || !m_scope.allows(path)) {
        return explain(path);
      }
    }
    for (const auto& [paths, access] :
         {std::pair{&call.reads, Access::show}, {&call.writes, Access::write}, {&call.removals, Access::remove}}) {
      for (const std::string& path : *paths) {
        if (std::string objection = judge(locate(folder, path), access); !objection.empty()) {
          return objection;
        }
      }
    }
    return call.command.empty() ? "" : judge_command(call.command, folder);
  }

private:
  fs::path locate(const fs::path& folder, const std::string& path) const {
    return path == "~" || path.starts_with("~/") ? m_home / ("." + path.substr(1)) : folder / path;
  }

  std::string judge_command(const std::string& line, const fs::path& folder) const {
    if (const std::string problem = core::problem_with_command(line, m_card.allowed_commands, m_card.blocked_commands);
        !problem.empty()) {
      return problem + ". Go on without it, or report blocked.";
    }
    for (const FileUse& use : core::files_in_command(line)) {
      for (const fs::path& file : files_of(use, folder)) {
        std::string objection = judge(file, use.access);
        if (!objection.empty() && !may_become_folder(file, use)) {
          return objection;
        }
      }
    }
    return "";
  }

  /// In `mkdir build && cp a build`, the target is a folder only by the time of the copy.
  bool may_become_folder(const fs::path& target, const FileUse& use) const {
    std::error_code absent;
    return !use.source.empty() && !fs::exists(target, absent) && judge(target / use.source, Access::write).empty();
  }

  std::vector<fs::path> files_of(const FileUse& use, const fs::path& folder) const {
    const fs::path named = locate(folder, use.path);
    std::error_code absent;
    if (use.wildcard) {
      return platform::files_matching(named);
    }
    if (use.access == Access::write) {
      return {!use.source.empty() && fs::is_directory(named, absent) ? named / use.source : named};
    }
    // A word that names no file is a pattern, a message or the like.
    return fs::exists(fs::symlink_status(named, absent)) ? std::vector{named} : std::vector<fs::path>();
  }

  std::string judge(const fs::path& file, Access access) const {
    if (path_below(file.lexically_normal(), "/dev")) {
      return ""; // Its links would lead to the daemon's own streams.
    }
    // After a link, ".." leads to one place for the kernel and to another for a tool that tidies the path first.
    for (const fs::path& way : {file, file.lexically_normal()}) {
      const fs::path entry = (real_path(way.parent_path()) / way.filename()).lexically_normal();
      std::string objection = access == Access::write    ? judge_change(real_path(way), access)
                              : access == Access::remove ? judge_change(entry, access)
                                                         : judge_read(entry, access);
      if (objection.empty() && access <= Access::show) {
        objection = judge_read(real_path(way), access);
      }
      if (!objection.empty() || way == file.lexically_normal()) {
        return objection;
      }
    }
    return "";
  }

  bool is_secret(const std::string& path, bool is_folder) const {
    // agentd.yaml is blocked so that no agent edits its own checks; it holds no secret.
    Strings exempt = m_run.settings.exemptions;
    exempt.emplace_back("agentd.yaml");
    const std::string judged = is_folder && !m_scope.blocks(path) ? path + "/_" : path;
    return m_scope.blocks(judged) && core::Scope({}, m_card.blocked_paths, exempt).blocks(judged);
  }

  bool is_blocked_in_home(const std::string& path) const {
    // The sandbox cannot hide its own login from an agent, but the model need not see it.
    Strings patterns = {".claude/.credentials.json", ".gemini/oauth_creds.json", ".local/share/opencode/auth.json"};
    for (const Strings* list : {&core::default_blocked_paths(), &m_card.blocked_paths}) {
      for (const std::string& pattern : *list) {
        if (pattern.starts_with("~/")) {
          patterns.push_back(pattern.substr(2));
        }
      }
    }
    const core::PathSet blocked(patterns);
    return blocked.contains(path) || blocked.contains(path + "/_");
  }

  std::string judge_read(const fs::path& file, Access access) const {
    if (path_below(file, real_path(attachments_folder(m_engine.repository(), m_run.id)))) {
      return "";
    }
    std::error_code absent;
    const bool is_folder = fs::is_directory(file, absent);
    const auto refusal = [](const std::string& name) {
      return name + " is a secret or a blocked path, which no approval opens. Go on without it, or report blocked.";
    };
    if (const auto path = path_below(file, m_tree)) {
      if (path->empty() || !is_secret(*path, is_folder)) {
        return "";
      }
      if (!core::PathSet(m_run.settings.copy).contains(*path)) {
        return refusal(*path);
      }
      return access == Access::pass ? ""
                                    : *path + " is a secret that was copied here for the project's programs. They "
                                              "and the shell's `.` may load it, but you may not see it.";
    }
    for (const fs::path& root : {real_path(m_run.place.checkout), m_engine.repository().root, m_home}) {
      const auto path = path_below(file, root);
      if (path && !path->empty() && (is_secret(*path, is_folder) || (root == m_home && is_blocked_in_home(*path)))) {
        return refusal(file.string());
      }
    }
    return "";
  }

  std::string judge_change(const fs::path& file, Access access) const {
    const auto path = path_below(file, m_tree);
    if (!path) {
      return is_scratch(file) ? ""
                              : fmt::format("{} is outside your folder, {}. Work there, and keep scratch files in the "
                                            "temp folder.",
                                            file.string(), m_tree.string());
    }
    if (may_change(*path)) {
      return "";
    }
    const RunSite site(m_engine, m_run);
    if (m_card.role == core::Role::worker &&
        core::scope_with_lockfiles(m_card, m_run.settings.exemptions,
                                   package_files(site.shadow, m_attempt.start_tree, {*path}))
            .allows(*path)) {
      return "";
    }
    const Strings tracked =
        site.shadow.git()
            .with_variable("GIT_LITERAL_PATHSPECS", "1")
            .records({"ls-tree", "-r", "-z", "--name-only", m_attempt.start_tree, "--", path->empty() ? "." : *path});
    if (access == Access::remove) {
      // What git did not have at the start may go, or a stray file could never be cleared away.
      const auto lost = std::ranges::find_if(tracked, [&](const std::string& name) { return !may_change(name); });
      return lost == tracked.end() ? "" : explain(*lost);
    }
    const bool is_harmless = tracked.empty() && !m_scope.blocks(*path) && is_ignored(site, *path);
    return is_harmless ? "" : explain(*path);
  }

  bool may_change(const std::string& path) const {
    return m_card.role == core::Role::worker && !path.empty() && !m_scope.blocks(path) &&
           (m_scope.allows(path) || m_scope.allowed().names(path + "/_"));
  }

  bool is_ignored(const RunSite& site, const std::string& path) const {
    return site.shadow.git()
        .in_folder(m_tree)
        .with_variable("GIT_WORK_TREE", m_tree)
        .attempt({"check-ignore", "--no-index", "-z", "--stdin"}, git::nul_separated({"./" + path}))
        .succeeded();
  }

  /// The innermost of these folders decides, since a checkout can itself lie in a temp folder.
  bool is_scratch(const fs::path& file) const {
    const auto depth = [&](const std::vector<fs::path>& folders) {
      std::size_t deepest = 0;
      for (const fs::path& folder : folders) {
        const fs::path real = folder.is_absolute() ? real_path(folder) : "";
        deepest = !real.empty() && path_below(file, real) ? std::max(deepest, real.native().size()) : deepest;
      }
      return deepest;
    };
    const fs::path own = m_tree.parent_path();
    const std::size_t kept = depth({m_run.place.checkout, m_engine.repository().root, m_home,
                                    m_environment.state_home() / "agentd", m_run.place.worktrees, own / "git"});
    if (depth({"/tmp", "/var/tmp", m_environment.get("TMPDIR"), own}) > kept) {
      return true;
    }
    std::vector<fs::path> writable;
    for (const std::string& path : config::user_config_in_force(m_run.place.user_config)->sandbox.writable) {
      writable.push_back(locate(m_home, path));
    }
    return depth(writable) > kept;
  }

  std::string explain(const std::string& path) const {
    if (m_card.role != core::Role::worker) {
      return fmt::format("{} may not be changed: the role {} only reads. Report what should change, and keep scratch "
                         "files in the temp folder.",
                         path, name_of(m_card.role));
    }
    if (m_scope.blocks(path)) {
      return path + " is a blocked path, which no approval opens. Go on without it, or report blocked.";
    }
    return fmt::format("{} is outside your allowed paths: {}. If the task needs it, ask with the request_scope tool{}",
                       path, join_some(m_card.allowed_paths, 20),
                       m_attempt.sandbox == "scope"
                           ? ", without waiting, and report blocked: this sandbox cannot open a folder while you "
                             "run, so you are started again once it is approved."
                           : "; once that is approved, try again.");
  }

  Engine& m_engine;
  const core::Run m_run;
  const core::Card m_card;
  const core::Attempt m_attempt;
  const fs::path m_tree;
  const platform::Environment m_environment;
  const fs::path m_home;
  const core::Scope m_scope;
};

std::string title_of(const ToolCall& call) {
  if (!call.command.empty()) {
    return call.command;
  }
  Strings changed = call.writes;
  append_new(changed, call.removals);
  return changed.empty() ? "Read " + join_some(call.reads) : "Edit " + join_some(changed);
}

} // namespace

std::string objection_to(Engine& engine, const AttemptKey& key, const ToolCall& call) {
  const Guard guard = engine.store().read([&](store::Reader& reader) { return Guard(engine, key, reader); });
  std::string objection = guard.objection_to(call);
  if (!objection.empty()) {
    const core::Step step{core::StepKind::refusal, title_of(call), head(objection, k_longest_reason), true};
    record_step(engine.repository(), key, step);
    engine.store().write([&](store::Transaction& transaction) {
      transaction.emit("attempt.refused", key.run_id, key.task_id, {{"number", key.number}, {"reason", step.detail}});
    });
  }
  return objection;
}

std::string objection_to(Engine& engine, const AttemptKey& key, const core::Action& action) {
  ToolCall call{.folder = action.directory};
  if (action.kind == core::ActionKind::command) {
    call.command = action.target;
  } else {
    (action.kind == core::ActionKind::edit ? call.writes : call.reads).push_back(action.target);
  }
  return objection_to(engine, key, call);
}

} // namespace agentd::engine
