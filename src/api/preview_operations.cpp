// What a run file, a card or a scope would come to. Nothing here stores anything.
#include "agentd/api/views.hpp"
#include "agentd/config/cards.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/engine/checkout_run.hpp"
#include "agentd/engine/run_plan.hpp"

#include <algorithm>
#include <charconv>

namespace agentd::api {
namespace {

constexpr std::size_t k_most_files_shown = 500;

Json error_view(const Error& error) {
  constexpr std::string_view k_place = "body:";
  std::string_view detail = error.what();
  int line = 0;
  if (detail.starts_with(k_place)) {
    const char* rest = std::from_chars(detail.begin() + k_place.size(), detail.end(), line).ptr;
    detail = trim({*rest == ':' ? rest + 1 : rest, detail.end()});
  }
  return {{"code", error.code()}, {"detail", detail}, {"line", line}};
}

/// A mistake in the body is the answer here, not a failure: an editor asks after every few keys.
Json preview(const Call& call, const char* name, const std::function<Json(const config::Document&)>& work_out) {
  try {
    return {{"error", nullptr}, {name, work_out(config::Document::parse(call.request.body, "body"))}};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input && error.kind() != ErrorKind::conflict) {
      throw;
    }
    return {{"error", error_view(error)}};
  }
}

Json preview_run(Call& call) {
  return preview(call, "plan", [&](const config::Document& document) {
    const platform::Environment environment = call.environment();
    const engine::RunPlan plan = engine::plan_run(call.repository("", environment), document, "", environment);
    Json view = planned_run_view(plan.run, plan.cards);
    view["obstacles"] = plan.obstacles;
    return view;
  });
}

/// A change only because the run's graph lives on the writer's thread.
Json preview_card(Call& call, store::Transaction& transaction) {
  Json reply;
  call.engine.inspect_run(transaction, call.text("run"), [&](const core::RunState& state) {
    reply = preview(call, "card", [&](const config::Document& document) {
      core::Card card = config::read_cards({config::Field(document)}, state.run.settings.mode, state.tasks).front();
      engine::settle_agent(card, state.run.settings.agent);
      engine::require_agent(card, state.run, call.engine.environments());
      return card_view(card);
    });
  });
  return reply;
}

/// The files that a new card would find, and the default blocks that are lifted there.
struct Ground {
  Strings files;
  Strings exemptions;
};

Strings files_in(const git::Git& git, const std::string& tree) {
  return git.records({"ls-tree", "-r", "-z", "--name-only", tree});
}

Ground ground_of_run(Call& call) {
  const engine::RunSite site(call.engine, engine::observe_checkout(call.engine, call.text("run")));
  return {files_in(site.shadow.git(), site.run.tree), site.run.settings.exemptions};
}

Ground ground_at_base(const Call& call) {
  const fs::path& root = call.engine.repository().root;
  const git::Git git = git::Git::quiet(root, call.environment());
  const Strings exemptions = config::load_project_config(root).settings.exemptions;
  const std::string base = call.has("base") ? call.text("base") : "HEAD";
  if (lower(base) == config::k_working_tree) {
    Strings files = git.records({"ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"});
    std::erase_if(files, [&](const std::string& file) { return platform::fingerprint(root / file).empty(); });
    std::ranges::sort(files);
    return {files, exemptions};
  }
  const auto commit = git::resolve_commit(git, base);
  if (!commit) {
    throw bad_input("unknown_base", fmt::format(R"(the base "{}" is not a branch, tag or commit here, nor "{}")",
                                                head(base, 80), config::k_working_tree));
  }
  return {files_in(git, *commit), exemptions};
}

Json preview_scope(Call& call) {
  const auto document = config::Document::of(call.request.arguments);
  const config::Field arguments(document);
  const Strings allowed = config::read_paths(arguments["allowed_paths"]);
  const Strings blocked = config::read_blocked_paths(arguments["blocked_paths"]);
  Ground ground = call.has("run") ? ground_of_run(call) : ground_at_base(call);
  const core::Scope scope(allowed, blocked, ground.exemptions);

  Strings& matched = ground.files;
  std::erase_if(matched, [&](const std::string& file) { return !scope.covers(file); });
  // Blocked files come first, so that a long list cannot push them out of sight.
  const auto open = std::ranges::stable_partition(matched, [&](const std::string& file) { return scope.blocks(file); });
  const std::size_t blocked_count = matched.size() - open.size();
  Json files = Json::array();
  for (std::size_t at = 0; at < std::min(matched.size(), k_most_files_shown); ++at) {
    files.push_back({{"path", matched[at]}, {"blocked", at < blocked_count}});
  }
  Strings unmatched = allowed;
  std::erase_if(unmatched, [&](const std::string& pattern) {
    return std::ranges::any_of(matched, [glob = core::Glob(pattern)](const auto& file) { return glob.matches(file); });
  });
  return {{"total", matched.size()}, {"blocked", blocked_count}, {"files", files}, {"unmatched", unmatched}};
}

} // namespace

std::vector<Operation> preview_operations() {
  return {
      {.name = "preview_run",
       .summary = "A dry run: the cards and settings that a run file comes to, or its first error.",
       .route = "POST /preview/run",
       .body = "RunFile",
       .reply = "Preview",
       .handler = preview_run},
      {.name = "preview_card",
       .summary = "The card as it would be added to a run, or its first error.",
       .route = "POST /preview/card",
       .parameters = {run_parameter()},
       .body = "Card",
       .reply = "Preview",
       .handler = preview_card},
      {.name = "preview_scope",
       .summary = "The files that a scope matches, blocked ones first.",
       .route = "POST /preview/scope",
       .parameters = {{"allowed_paths", Type::texts, "Globs, such as src/api/**.", true},
                      {"blocked_paths", Type::texts, "Besides the defaults."},
                      {"base", Type::text, "A ref, or working-tree. The default is HEAD."},
                      {"run", Type::text, "Look at this run's present files in place of a base."}},
       .reply = "ScopePreview",
       .handler = preview_scope},
  };
}

} // namespace agentd::api
