#include "agentd/config/run_file.hpp"

#include "agentd/config/cards.hpp"

namespace agentd::config {
namespace {

constexpr std::size_t k_longest_key = 200;

const Strings& outline_keys() {
  static const Strings keys = {"modules", "reviewers", "review_skill", "skills"};
  return keys;
}

/// About how much its cards would take: each repeats the task, and each Reviewer's every path and Worker.
std::size_t bytes_generated(const core::Outline& outline) {
  constexpr std::size_t k_card_bytes = 500;
  std::size_t for_each_reviewer = outline.review_skill.size();
  for (const core::Module& module : outline.modules) {
    for (const std::string& path : module.paths) {
      for_each_reviewer += path.size() + 2 * sizeof(std::string);
    }
  }
  const std::size_t cards = 2 * outline.modules.size() + outline.reviewers.size() + 1;
  return cards * (k_card_bytes + outline.task.size() + outline.runtime.size()) +
         outline.reviewers.size() * for_each_reviewer;
}

std::vector<core::Card> read_outline(const Field& root, const RunFile& file) {
  core::Outline outline{.task = file.title, .mode = file.config.settings.mode, .modules = file.config.modules};
  if (outline.modules.empty()) {
    outline.modules = core::default_modules();
  }
  if (root["reviewers"].exists()) {
    outline.reviewers = root["reviewers"].texts();
  }
  outline.runtime = root["runtime"].text(outline.runtime);
  const Strings skills = root["skills"]["reviewer"].texts();
  outline.review_skill = skills.empty() ? root["review_skill"].text(outline.review_skill) : skills.front();
  if (bytes_generated(outline) > 2 * Document::k_max_bytes) {
    root.fail("too_large", fmt::format("its cards would take more than {} bytes; shorten the task, or name fewer "
                                       "modules or reviewers",
                                       2 * Document::k_max_bytes));
  }
  return core::generate_cards(outline);
}

std::vector<core::Card> read_listed(const Field& root, core::Mode mode, const Strings& agent_names) {
  for (const std::string& key : outline_keys()) {
    if (root[key].has_value()) {
      root[key].fail("invalid_value", fmt::format(R"("{}" generates cards and cannot be used with "tasks")", key));
    }
  }
  const std::vector<Field> fields = root["tasks"].items();
  std::vector<core::Card> cards = read_cards(fields, mode, core::TaskGraph());
  for (const Field& field : fields) {
    check_agent_name(field["agent"], agent_names);
  }
  return cards;
}

} // namespace

void check_agent_name(const Field& field, const Strings& agent_names) {
  if (const std::string name = lower(field.text());
      !name.empty() && name != core::k_no_agent && !contains(agent_names, name)) {
    field.fail("unknown_agent", fmt::format("{} It is one of: {}, {}", unknown_name("agent", name, agent_names),
                                            join(agent_names), core::k_no_agent));
  }
}

void read_concurrency(const Field& root, core::RunSettings& settings) {
  settings.concurrency_key = lower(root["concurrency_key"].text());
  settings.overlap = root["overlap"].choice("overlap", settings.overlap);
  if (settings.concurrency_key.size() > k_longest_key) {
    root["concurrency_key"].fail("invalid_value",
                                 fmt::format(R"("concurrency_key" may have at most {} bytes)", k_longest_key));
  }
  if (settings.concurrency_key.empty() && !root["overlap"].text().empty()) {
    root["overlap"].fail("invalid_value", R"("overlap" needs a "concurrency_key", which says what must not overlap)");
  }
}

RunFile read_run_file(const Document& document, ProjectConfig project, const Strings& agent_names) {
  const Field root(document);
  if (!root.is_map()) {
    root.fail("invalid_document", R"(a run file is a map that starts like "task: Add CSV export")");
  }
  Strings keys = {"task",      "tasks",   "mode",      "agent",           "base",
                  "workspace", "runtime", "reproduce", "concurrency_key", "overlap"};
  append_new(keys, outline_keys());
  append_new(keys, project_keys());
  refuse_user_keys(root);
  root.allow_only(keys);

  if (root["workspace"].choice("workspace", core::Workspace::branch) == core::Workspace::folder) {
    if (root["base"].has_value()) {
      root["base"].fail("invalid_value", R"(a folder run starts from no files, so it takes no "base")");
    }
    project.settings.verify = project.settings.setup = project.settings.copy = {}; // They are about the repository.
  }
  RunFile file{.title = root["task"].text(), .config = read_project_config(root, std::move(project))};
  if (file.title.empty()) {
    root["task"].fail("invalid_value", R"(the key "task", which says what the run is for, is missing)");
  }
  file.base = root["base"].text(file.base);
  file.workspace = root["workspace"].choice("workspace", file.workspace);
  if (file.workspace == core::Workspace::checkout) {
    if (root["base"].has_value() && lower(file.base) != k_working_tree) {
      root["base"].fail(
          "invalid_value",
          R"(a checkout run starts from the files as they are; to use "base", set "workspace" to branch)");
    }
    file.base = k_working_tree;
  }
  core::RunSettings& settings = file.config.settings;
  settings.reproduce = root["reproduce"].text();
  settings.mode = root["mode"].choice("mode", settings.reproduce.empty() ? core::Mode::implement : core::Mode::fix);
  if (!settings.reproduce.empty() && settings.mode != core::Mode::fix) {
    root["reproduce"].fail("invalid_value", R"("reproduce" shows a bug, so it needs "mode: fix")");
  }
  if (settings.mode == core::Mode::verify) {
    root["mode"].fail("invalid_value", R"(unknown mode "verify" for a run; did you mean "review"?)");
  }
  read_concurrency(root, settings);
  check_agent_name(root["agent"], agent_names);
  settings.agent = lower(root["agent"].text());
  file.cards = root["tasks"].exists() ? read_listed(root, settings.mode, agent_names) : read_outline(root, file);
  return file;
}

} // namespace agentd::config
