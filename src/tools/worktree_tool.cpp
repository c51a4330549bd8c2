// Linked git worktrees for work done by hand. The engine's own worktrees are not among them.
#include "agentd/tools/workspace.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <set>

namespace agentd::tools {
namespace {

constexpr Millis k_setup_timeout = std::chrono::minutes(30);
constexpr std::string_view k_branch_prefix = "multi-agent/";

struct Worktree {
  fs::path path;
  std::string head;
  std::string branch; ///< "" on a detached HEAD.
};

/// The main checkout comes first.
std::vector<Worktree> list_worktrees(const Workspace& workspace) {
  std::vector<Worktree> worktrees;
  for (const std::string& line : split(workspace.git({"worktree", "list", "--porcelain", "-z"}), '\0')) {
    const std::string value = line.substr(line.find(' ') + 1);
    if (line.starts_with("worktree ")) {
      worktrees.push_back({value});
    } else if (line.starts_with("HEAD ")) {
      worktrees.back().head = value;
    } else if (line.starts_with("branch refs/heads/")) {
      worktrees.back().branch = value.substr(std::string_view("refs/heads/").size());
    }
  }
  return worktrees;
}

std::string branch_for(const std::string& task_id, const std::string& session) {
  std::string stem = session.empty() ? task_id : task_id + "-" + session;
  std::ranges::replace_if(
      stem, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '_' && c != '.'; }, '-');
  return std::string(k_branch_prefix) + stem;
}

fs::path worktrees_root(const config::Field& input, const Workspace& workspace) {
  if (const std::string named = input["worktrees_root"].text(); !named.empty()) {
    return fs::weakly_canonical(workspace.folder() / named);
  }
  const fs::path main = list_worktrees(workspace).front().path;
  return fs::weakly_canonical(platform::Environment::current().state_home()) / "agentd" / "linked" /
         fmt::format("{}-{}", main.filename().string(), sha256_hex(main.string()).substr(0, 12));
}

Worktree planned(const Workspace& workspace, const fs::path& root, const std::string& branch) {
  if (branch.starts_with('-') || !workspace.try_git({"check-ref-format", "refs/heads/" + branch}).succeeded()) {
    throw bad_input("invalid_branch", fmt::format("\"{}\" cannot be a branch's name", head(branch, 120)));
  }
  return {.path = root / replace_all(branch, "/", "-"), .branch = branch};
}

/// A card that may write may make and remove its own worktree, in the usual place, and no other.
void check_card(const config::Field& input, const Workspace& workspace, const std::string& branch) {
  const std::optional<core::Card>& card = workspace.card();
  if (!card) {
    return;
  }
  if (!workspace.may_write()) {
    throw forbidden(fmt::format("the task {} only reads, so it cannot create or remove a worktree", card->id));
  }
  const std::string own = branch_for(card->id, card->session_name);
  if (branch != own || input["worktrees_root"].has_value()) {
    throw forbidden(
        fmt::format("the task {} may have only the worktree of the branch {}, in the usual folder", card->id, own));
  }
}

/// Making the same worktree again changes nothing.
Json add_worktree(const config::Field& input, const Workspace& workspace, const Worktree& wanted) {
  const std::string base = input["base_ref"].text("HEAD");
  const auto commit = workspace.try_git({"rev-parse", "--quiet", "--verify", "--end-of-options", base + "^{commit}"});
  if (!commit.succeeded()) {
    throw bad_input("unknown_base", fmt::format("\"{}\" is not a commit", head(base, 120)));
  }
  const bool branch_existed =
      workspace.try_git({"show-ref", "--quiet", "--verify", "refs/heads/" + wanted.branch}).succeeded();
  const bool reused = fs::exists(wanted.path) && std::ranges::any_of(list_worktrees(workspace), [&](const auto& found) {
                        return found.path == wanted.path && found.branch == wanted.branch;
                      });
  if (!reused) {
    // Git would notice too, but only after making the branch.
    if (fs::exists(wanted.path) && !fs::is_empty(wanted.path)) {
      throw conflict("path_exists", fmt::format("{} exists and is not this worktree", wanted.path.string()));
    }
    Strings arguments = {"worktree", "add", "--quiet", input["force"].flag(false) ? "--force" : "--no-force"};
    if (!branch_existed) {
      arguments.insert(arguments.end(), {"-b", wanted.branch});
    }
    arguments.insert(arguments.end(), {"--", wanted.path, branch_existed ? wanted.branch : first_line(commit.out)});
    workspace.git(arguments);
  }
  return {{"ok", true},
          {"worktree_path", wanted.path.string()},
          {"branch", wanted.branch},
          {"base_ref", base},
          {"branch_existed", branch_existed},
          {"reused", reused},
          {"setup", Json::array()}};
}

std::string branch_to_create(const config::Field& input, const std::optional<core::Card>& card) {
  if (std::string branch = input["branch"].text(); !branch.empty()) {
    return branch;
  }
  return card ? branch_for(card->id, input["session_name"].text(card->session_name))
              : branch_for(required_text(input, "task_id"), input["session_name"].text());
}

Json create(const config::Field& input, const Workspace& workspace) {
  const std::string branch = branch_to_create(input, workspace.card());
  check_card(input, workspace, branch);
  const config::Field setup = input["setup"];
  Strings commands = setup.json().is_boolean() ? Strings() : setup.texts();
  for (const std::string& command : commands) {
    workspace.check_command(command, workspace.root());
  }
  const Worktree wanted = planned(workspace, worktrees_root(input, workspace), branch);
  Json result = add_worktree(input, workspace, wanted);
  if (setup.json() == true) {
    commands = config::detect_setup(project_files(wanted.path));
  }
  for (const std::string& command : commands) {
    const Json& step = result["setup"].emplace_back(workspace.run_shell(command, wanted.path, k_setup_timeout));
    if (step["ok"] == false) {
      result.update({{"ok", false}, {"error", fmt::format("the worktree is there, but `{}` failed in it", command)}});
      break;
    }
  }
  return result;
}

void require_nothing_lost(const Workspace& workspace, const Worktree& target, const Worktree& main,
                          bool delete_branch) {
  const auto refuse = [&](const std::string& what) {
    throw conflict("unsaved_work", fmt::format(R"({} has {}; nothing was removed. "force": true drops them)",
                                               target.path.string(), what));
  };
  if (fs::exists(target.path) &&
      !workspace.git({"status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none"}, target.path)
           .empty()) {
    refuse("uncommitted changes");
  }
  if (target.branch.empty() &&
      !workspace.git({"rev-list", "-1", target.head, "--not", "--branches", "--tags"}).empty()) {
    refuse("commits that are on no branch");
  }
  if (delete_branch && !workspace.try_git({"merge-base", "--is-ancestor", target.head, main.head}).succeeded()) {
    refuse("commits that are not merged into the main checkout");
  }
}

Json remove(const config::Field& input, const Workspace& workspace) {
  const fs::path path = fs::weakly_canonical(workspace.folder() / required_text(input, "path") / "");
  const std::vector<Worktree> worktrees = list_worktrees(workspace);
  const Worktree& main = worktrees.front();
  const auto target = std::find_if(worktrees.begin() + 1, worktrees.end(),
                                   [&](const Worktree& found) { return found.path / "" == path / ""; });
  if (target == worktrees.end()) {
    throw not_found("unknown_worktree", fmt::format("{} is not a linked worktree of this repository", path.string()));
  }
  check_card(input, workspace, target->branch);
  const bool force = input["force"].flag(false);
  const bool delete_branch = input["delete_branch"].flag(false) && !target->branch.empty();
  if (!force) {
    require_nothing_lost(workspace, *target, main, delete_branch);
  }
  workspace.git({"worktree", "remove", force ? "--force" : "--no-force", "--", target->path}, main.path);
  if (delete_branch) {
    workspace.git({"branch", "-D", "--", target->branch}, main.path);
  }
  return {{"ok", true},
          {"removed", target->path.string()},
          {"deleted_branch", delete_branch ? Json(target->branch) : Json()}};
}

Json plan(const config::Field& input, const Workspace& workspace) {
  if (workspace.card()) {
    throw forbidden("planning worktrees is for the main agent, not for a task");
  }
  const std::string name = required_text(input, "ownership");
  const std::optional<std::string> text = platform::read_file(workspace.folder() / name);
  if (!text) {
    throw not_found("no_such_file", fmt::format("{} does not exist", name));
  }
  const auto document = config::Document::parse(*text, name);
  const config::Field tasks = config::Field(document)["tasks"];
  if (!tasks.json().is_array()) {
    tasks.fail("invalid_document", "an ownership file has a list of \"tasks\"");
  }
  const fs::path root = worktrees_root(input, workspace);
  std::vector<Worktree> worktrees;
  std::set<std::string> branches;
  Json plans = Json::array();
  for (const config::Field& task : tasks.items()) {
    if (lower(task["role"].text()) != "worker" || !task["write_permission"].flag(true)) {
      continue;
    }
    const std::string id = required_text(task, "task_id");
    const std::string session = task["session_name"].text();
    const Worktree& worktree = worktrees.emplace_back(planned(workspace, root, branch_for(id, session)));
    if (!branches.insert(worktree.branch).second) {
      task.fail("invalid_document", fmt::format("two Workers would share the branch {}", worktree.branch));
    }
    plans.push_back({{"task_id", id},
                     {"session_name", session},
                     {"role", "Worker"},
                     {"branch", worktree.branch},
                     {"worktree_path", worktree.path.string()},
                     {"allowed_paths", task["allowed_paths"].texts()}});
  }
  Json result = {{"ok", true},
                 {"repo_root", workspace.root().string()},
                 {"worktrees_root", root.string()},
                 {"worker_count", plans.size()},
                 {"plans", plans}};
  if (input["create"].flag(false)) {
    Json& created = result["created"] = Json::array();
    for (const Worktree& worktree : worktrees) {
      created.push_back(add_worktree(input, workspace, worktree));
    }
  }
  return result;
}

Json list_action(const Workspace& workspace) {
  Json items = Json::array();
  for (const Worktree& worktree : list_worktrees(workspace)) {
    items.push_back({{"path", worktree.path.string()}, {"head", worktree.head}, {"branch", worktree.branch}});
  }
  return {{"ok", true}, {"worktrees", items}, {"count", items.size()}};
}

Json run_worktrees(const config::Field& input, const Workspace& workspace) {
  const std::string action = read_action(input, {"list", "create", "remove", "plan"});
  Json result = action == "create"   ? create(input, workspace)
                : action == "remove" ? remove(input, workspace)
                : action == "plan"   ? plan(input, workspace)
                                     : list_action(workspace);
  result["action"] = action;
  return result;
}

} // namespace

Tool worktree_tool() {
  return {"worktree_tool",
          "List, create, remove or plan linked git worktrees",
          {{"action", "list (the default), create, remove or plan"},
           {"session_name",
            "create: the branch is multi-agent/TASK_ID-SESSION_NAME. task_id names a card only with run_id"},
           {"branch", "create: another name for the branch"},
           {"base_ref", "create: where a new branch starts; by default HEAD"},
           {"worktrees_root", "create: the parent folder; by default below $XDG_STATE_HOME/agentd"},
           {"setup", "create: true to install what the lockfiles list, or commands to run"},
           {"path", "remove: the worktree (required)"},
           {"delete_branch", "remove: delete its branch too, if that is merged"},
           {"force", "remove: drop uncommitted and unmerged work. create: use a branch that is checked out"},
           {"ownership", "plan: an ownership.json to read in place of the daemon's run"},
           {"create", "plan: also make the worktrees"}},
          "{}",
          run_worktrees};
}

} // namespace agentd::tools
