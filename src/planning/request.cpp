#include "agentd/planning/request.hpp"

#include "agentd/attachments/uploads.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/engine/decisions.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/planning/iteration.hpp"
#include "agentd/store/studios.hpp"

namespace agentd::planning {
namespace {

using config::Field;

constexpr std::size_t k_most_request_bytes = 100'000;
constexpr std::size_t k_title_bytes = 120;

std::optional<core::Run> parent_of(store::Reader& reader, const Field& root) {
  if (root["from"].text().empty()) {
    if (root["quote"].has_value()) {
      root["quote"].fail("invalid_value", R"(a quote is from an earlier result; name its run with "from")");
    }
    return std::nullopt;
  }
  for (const char* key : {"base", "workspace"}) {
    if (!root[key].text().empty()) {
      root[key].fail("invalid_value", fmt::format(R"("from" goes on with that run's files, so it takes no "{}")", key));
    }
  }
  core::Run parent = reader.run(root["from"].text());
  require_result(parent);
  return parent;
}

/// Where there is nothing to branch from, as outside a repository, the work gets a folder.
core::Workspace usual_workspace(const git::Repository& repository, const Field& root,
                                const platform::Environment& environment) {
  const git::Git git = git::Git::quiet(repository.checkout, environment);
  const bool is_empty =
      root["base"].text().empty() && !git::resolve_commit(git, "HEAD") && git::uncommitted_paths(git).empty();
  return is_empty ? core::Workspace::folder : core::Workspace::branch;
}

} // namespace

std::string checked_text(const Field& root, const Strings& keys) {
  if (!root.is_map()) {
    root.fail("invalid_document", R"(a request is a map such as {"text": "Add CSV export"})");
  }

  config::refuse_user_keys(root);
  root.allow_only(keys);
  std::string text(trim(root["text"].text()));
  if (text.empty()) {
    root["text"].fail("invalid_value", R"("text", which says what you want, is missing)");
  }
  if (text.size() > k_most_request_bytes) {
    root["text"].fail("too_large", fmt::format("a request may take at most {} bytes; attach the rest as a file",
                                               k_most_request_bytes));
  }
  return text;
}

config::RunFile run_file_of(const Field& root, const git::Repository& repository, core::Workspace workspace,
                            const platform::Environment& environment) {
  config::ProjectConfig project = config::load_project_config(repository.checkout);
  if (workspace == core::Workspace::checkout) {
    root["workspace"].fail_choice("workspace", {"branch", "folder"});
  }
  if (workspace == core::Workspace::folder) {
    project.settings.verify = project.settings.setup = project.settings.copy = {}; // They are about the repository.
  }
  config::RunFile file{.workspace = workspace, .config = config::read_project_config(root, std::move(project))};
  core::RunSettings& settings = file.config.settings;
  config::check_agent_name(root["agent"],
                           config::load_user_config(config::user_config_file(environment)).agent_names());
  settings.agent = lower(root["agent"].text());
  if (settings.agent == core::k_no_agent) {
    root["agent"].fail("invalid_value", "a request needs an agent to plan it");
  }
  config::read_concurrency(root, settings);
  file.title = head(first_line(root["text"].text()), k_title_bytes);
  return file;
}

engine::RunPlan plan_request(engine::Engine& engine, const git::Repository& repository, const config::Document& request,
                             const platform::Environment& environment) {
  const Field root(request);
  Strings keys = split("text yes agent studio workspace base from quote attachments concurrency_key overlap", ' ');
  append_new(keys, config::project_keys());
  std::erase(keys, "modules");
  const std::string text = checked_text(root, keys);
  const auto parent = engine.store().read([&](store::Reader& reader) { return parent_of(reader, root); });
  const core::Workspace usual = !parent                   ? usual_workspace(repository, root, environment)
                                : parent->has_artefacts() ? core::Workspace::folder
                                                          : core::Workspace::branch;
  config::RunFile file = run_file_of(root, repository, root["workspace"].choice("workspace", usual), environment);

  std::string studio = root["studio"].text();
  engine.store().read([&](store::Reader& reader) {
    if (studio.empty() && parent && store::stored_studio(reader, parent->studio)) {
      studio = parent->studio;
    }
    studio = studio.empty() ? "" : engine::find_studio(reader, studio).name;
    file.cards = {studio.empty() && engine::has_studios(reader)
                      ? core::deciding_card(core::Role::router, core::k_router, "Route the request", "")
                      : engine::planner_card(reader, {}, studio)};
  });

  engine::RunPlan plan = engine::plan_run(repository, std::move(file), root["base"].text(), environment);
  core::Run& run = plan.run;
  run.studio = studio;
  run.request = {.text = text,
                 .approves_plan = root["yes"].flag(false),
                 .keeps_workspace =
                     parent || run.workspace == core::Workspace::folder || !root["workspace"].text().empty(),
                 .verify = std::exchange(run.settings.verify, {}),
                 .setup = std::exchange(run.settings.setup, {})};
  plan.attachments = attachments::uploaded_files(repository.state_folder(), root["attachments"].texts());
  if (parent) {
    engine.store().read([&](store::Reader& reader) { go_on_from(plan, reader, repository, *parent, root["quote"]); });
  }
  return plan;
}

} // namespace agentd::planning
