// What a run and its attempts changed: diffs, and the files around them.
#include "agentd/api/views.hpp"
#include "agentd/core/json.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/git/tree_files.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_largest_patch = 16U << 20U;
constexpr std::size_t k_largest_file = 4U << 20U;

engine::RunSite site_of(Call& call) {
  return {call.engine, engine::observe_checkout(call.engine, call.text("run"))};
}

std::string chosen_tree(const Call& call, const engine::RunSite& site, std::string_view name,
                        const std::string& fallback) {
  if (!call.has(name)) {
    return fallback;
  }
  std::string tree = call.text(name);
  if (tree.find_first_not_of("0123456789abcdef") != std::string::npos ||
      site.shadow.git().value_if_any({"cat-file", "-t", tree}) != "tree") {
    throw not_found("unknown_tree", fmt::format(R"("{}" is not the id of a tree here)", head(tree, 80)));
  }
  return tree;
}

Json diff_view(const engine::RunSite& site, const std::string& from, const std::string& to) {
  auto [patch, truncated] = site.shadow.patch(from, to, k_largest_patch);
  return {{"from", from},
          {"to", to},
          {"files", site.shadow.diff(from, to)},
          {"patch", std::move(patch)},
          {"truncated", truncated}};
}

Json get_run_diff(Call& call) {
  const engine::RunSite site = site_of(call);
  Json view = diff_view(site, chosen_tree(call, site, "from", site.run.base_tree), site.run.tree);
  return call.read([&](store::Reader& reader) {
    for (Json& file : view["files"]) {
      file["tasks"] = reader.authors_of(site.run.id, file["path"]);
    }
    return std::move(view);
  });
}

Json get_task_diff(Call& call) {
  const core::Attempt attempt = call.read([&](store::Reader& reader) { return chosen_attempt(call, reader); });
  return diff_view({call.engine, call.engine.read_run(call.text("run"))}, attempt.start_tree,
                   attempt.audit ? attempt.audit->tree : attempt.start_tree);
}

struct TreeFile {
  std::string tree;
  std::string path;
  std::string content;
};

TreeFile chosen_file(const Call& call, const engine::RunSite& site) {
  const std::string tree = chosen_tree(call, site, "tree", site.run.tree);
  const std::string path = call.text("path");
  return {tree, core::resolve_inside(path).value_or(""), git::TreeFiles(site.shadow, tree).read(path, k_largest_file)};
}

Json get_file(Call& call) {
  const TreeFile file = chosen_file(call, site_of(call));
  const bool binary = file.content.find('\0') != std::string::npos;
  return {{"tree", file.tree}, {"path", file.path}, {"binary", binary}, {"text", binary ? "" : file.content}};
}

bool holds(const fs::path& file, const std::string& content) {
  std::error_code ignored;
  // Git may have given the checkout's file other line ends.
  return fs::is_regular_file(fs::symlink_status(file, ignored)) &&
         replace_all(platform::read_range(file, 0, 2 * k_largest_file), "\r\n", "\n") ==
             replace_all(content, "\r\n", "\n");
}

/// Until a run is landed, its lines are not in the checkout, and a link to them would open something else.
Json place_for_editor(Call& call) {
  const engine::RunSite site = site_of(call);
  const TreeFile file = chosen_file(call, site);
  if (const fs::path own = fs::path(site.run.place.checkout) / file.path; holds(own, file.content)) {
    return {{"file", own.string()}, {"copy", false}};
  }
  const fs::path copy = fs::path(site.run.place.worktrees) / "copies" / file.tree / file.path;
  fs::create_directories(copy.parent_path());
  platform::replace_file(copy, file.content, fs::perms::owner_read);
  return {{"file", copy.string()}, {"copy", true}};
}

} // namespace

std::vector<Operation> change_operations() {
  const Parameter path = {"path", Type::text, "From the repository's root.", true};
  const Parameter tree = {"tree", Type::text,
                          "A tree's id, as in a diff or finding; by default the run's present one."};
  return {
      {.name = "get_run_diff",
       .summary = "What the run has changed since its base, with the Workers that changed each file.",
       .route = "GET /runs/{run}/diff",
       .parameters = {run_parameter(), {"from", Type::text, "Since this tree, such as a finding's, instead."}},
       .reply = "Diff",
       .text = "patch",
       .handler = get_run_diff},
      {.name = "get_task_diff",
       .summary = "What one attempt changed, whether or not it was merged.",
       .route = "GET /runs/{run}/tasks/{task}/diff",
       .parameters = {run_parameter(), task_parameter(), attempt_parameter()},
       .reply = "Diff",
       .text = "patch",
       .handler = get_task_diff},
      {.name = "get_file",
       .summary = "A whole file as the run has it.",
       .route = "GET /runs/{run}/file",
       .parameters = {run_parameter(), path, tree},
       .reply = "File",
       .text = "text",
       .handler = get_file},
      {.name = "place_for_editor",
       .summary =
           "Where an editor can open a file as the run has it: in the checkout if it is the same there, else in a "
           "read-only copy.",
       .route = "POST /runs/{run}/editor",
       .parameters = {run_parameter(), path, tree},
       .reply = "EditorPlace",
       .handler = place_for_editor},
  };
}

} // namespace agentd::api
