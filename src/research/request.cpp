#include "agentd/research/request.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/planning/request.hpp"

#include <algorithm>

namespace agentd::research {
namespace {

using config::Field;
using Sources = std::vector<tools::SourceState>;

constexpr int k_most_iterations = 10;
constexpr int k_most_results_per_search = 20;

Sources canned(const Strings& names) {
  Sources sources;
  for (const std::string& name : names) {
    sources.push_back({.name = name});
  }
  return sources;
}

/// Those that are named, which must be set up, or else all that are.
Sources chosen_sources(const Field& field, Sources sources) {
  Strings known;
  Strings problems;
  for (const tools::SourceState& source : sources) {
    known.push_back(source.name);
    problems.push_back(fmt::format("{}: {}", source.name, source.problem));
  }
  Strings named;
  for (const std::string& name : split(join(field.texts(), ","), ',')) {
    named.push_back(engine::source_named(std::string(trim(name)), known));
  }
  for (const tools::SourceState& source : sources) {
    if (contains(named, source.name) && !source.problem.empty()) {
      throw bad_input("source_not_set_up", fmt::format("{} is not set up: {}", source.name, source.problem));
    }
  }
  std::erase_if(sources, [&](const tools::SourceState& source) {
    return named.empty() ? !source.problem.empty() : !contains(named, source.name);
  });
  if (sources.empty()) {
    throw bad_input("source_not_set_up", "no source is set up. " + join(problems, "; "));
  }
  return sources;
}

} // namespace

Sources sources_of(const platform::Environment& environment) {
  const fs::path user_config = config::user_config_file(environment);
  return tools::search_sources(*config::load_user_config(user_config).web,
                               config::with_key_file(environment, user_config));
}

engine::RunPlan plan_research(const git::Repository& repository, const config::Document& request,
                              const platform::Environment& environment, const Strings& canned_sources) {
  const Field root(request);
  const std::string text = planning::checked_text(
      root,
      split("text yes agent sources max_iterations results_per_search max_parallel max_attempts max_rounds timeout "
            "stall_timeout budget task_budget on_approval",
            ' '));
  core::Research research{.canned = !canned_sources.empty()};
  research.max_iterations = root["max_iterations"].integer(1, k_most_iterations, research.max_iterations);
  research.results_per_search =
      root["results_per_search"].integer(1, k_most_results_per_search, research.results_per_search);
  Strings descriptions;
  for (const tools::SourceState& source :
       chosen_sources(root["sources"], research.canned ? canned(canned_sources) : sources_of(environment))) {
    research.sources.push_back(source.name);
    descriptions.push_back(source.name + (source.description.empty() ? "" : ": " + source.description));
  }

  config::RunFile file = planning::run_file_of(root, repository, core::Workspace::folder, environment);
  core::Card planner = core::deciding_card(core::Role::planner, core::k_planner, "Plan the research", "");
  planner.context = engine::prompt_list("The sources", descriptions) +
                    fmt::format("The research may take {}.", count_of(research.max_iterations, "round"));
  file.cards = {planner};

  engine::RunPlan plan = engine::plan_run(repository, std::move(file), "", environment);
  plan.run.request = {.text = text, .approves_plan = root["yes"].flag(false), .keeps_workspace = true};
  plan.run.research = research;
  return plan;
}

} // namespace agentd::research
