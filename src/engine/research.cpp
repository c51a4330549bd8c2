#include "agentd/engine/research.hpp"

#include "agentd/core/citations.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/core/task_moves.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/git/tree_files.hpp"
#include "agentd/store/research.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::size_t k_most_draft_bytes = 1U << 20U;
constexpr std::size_t k_most_problem_bytes = 10'000;

bool has_failed(const core::Search& search) {
  return !search.code.empty();
}

/// Less the failures that a later try made good.
std::vector<core::Search> standing_searches(store::Reader& reader, const std::string& run_id) {
  std::vector<core::Search> standing;
  for (core::Search& search : store::searches(reader, run_id)) {
    std::erase_if(standing, [&](const core::Search& earlier) {
      return has_failed(earlier) && earlier.task_id == search.task_id && earlier.source == search.source &&
             earlier.query == search.query;
    });
    standing.push_back(std::move(search));
  }
  return standing;
}

/// In the order of the tasks, so that no id depends on which Researcher was quicker. Returns how much there is.
std::size_t gather_evidence(RunEdit& edit, std::vector<core::Search> searches, int round) {
  std::ranges::stable_sort(searches, {},
                           [&](const core::Search& search) { return edit.state.tasks.position_of(search.task_id); });
  const std::vector<core::Evidence> known = store::evidence(edit.transaction, edit.run.id);
  const std::vector<core::Evidence> all = core::merge_evidence(known, searches);
  for (const core::Evidence& item : all) {
    store::add_evidence(edit.transaction, edit.run.id, item);
  }
  edit.emit("evidence.gathered", "", {{"round", round}, {"added", all.size() - known.size()}, {"total", all.size()}});
  return all.size();
}

std::string why_no_evidence(const std::vector<core::Search>& searches) {
  Strings failures;
  for (const core::Search& search : searches) {
    if (has_failed(search)) {
      append_new(failures, {fmt::format("{}: {}", search.source, head(search.reason, 200))});
    }
  }
  return "no search found any evidence" + (failures.empty() ? "" : "; " + join_some(failures, 4));
}

void add_step(RunEdit& edit, core::Card card, const std::vector<core::Position>& after) {
  for (const core::Position position : after) {
    card.dependencies.push_back(edit.state.tasks[position].id);
  }
  edit.add_cards({std::move(card)});
}

core::Card writer_card(const core::Run& run) {
  core::Card card = core::deciding_card(core::Role::worker, core::k_writer, "Write the report", run.settings.agent);
  card.allowed_paths = {core::k_draft_file};
  return card;
}

core::Card assessment_card(const core::Run& run, int round) {
  return core::deciding_card(core::Role::researcher, fmt::format("{}{}", core::k_assessment_prefix, round),
                             fmt::format("Assess the evidence after round {}", round), run.settings.agent);
}

void close_round_if_over(RunEdit& edit, int round) {
  core::TaskGraph& tasks = edit.state.tasks;
  const std::vector<core::Position> members = core::select(tasks, [&](const core::Task& task) {
    return core::searches(task.role, task.id) && core::round_of(task) == round;
  });
  if (!std::ranges::all_of(members,
                           [&](core::Position at) { return tasks[at].status == core::TaskStatus::completed; })) {
    return;
  }
  const std::vector<core::Search> searches = standing_searches(edit.transaction, edit.run.id);
  const bool has_evidence = gather_evidence(edit, searches, round) > 0;
  if (!tasks.dependents(members.front()).empty()) {
    return; // It was retried, and what followed it runs again.
  }
  const bool is_last = round >= edit.run.research.value().max_iterations;
  if (!has_evidence && (is_last || std::ranges::all_of(searches, has_failed))) {
    // As failed tasks, they are what `agentd retry` starts again.
    for (const core::Position member : members) {
      core::set_status(tasks, member, core::TaskStatus::failed, why_no_evidence(searches));
    }
    return;
  }
  add_step(edit, is_last ? writer_card(edit.run) : assessment_card(edit.run, round), members);
}

/// "" if the tree has none.
std::string draft_in(const RunSite& site, const std::string& tree) {
  return contains(site.shadow.files(tree), core::k_draft_file)
             ? git::TreeFiles(site.shadow, tree).read(core::k_draft_file, k_most_draft_bytes)
             : "";
}

core::ReportParts parts_in(Engine& engine, const RunSite& site, const std::string& tree) {
  core::ReportParts parts{.question = site.run.request.value().text, .body = draft_in(site, tree)};
  engine.store().read([&](store::Reader& reader) {
    parts.evidence = store::evidence(reader, site.run.id);
    parts.searches = standing_searches(reader, site.run.id);
  });
  return parts;
}

std::string tree_with_report(const git::Git& git, const std::string& tree, const std::string& report) {
  const std::string name = fmt::format("\t{}", core::k_report_file);
  Strings entries = git.records({"ls-tree", "-z", tree});
  std::erase_if(entries, [&](const std::string& entry) { return entry.ends_with(name); });
  entries.push_back("100644 blob " + git.value({"hash-object", "-w", "--no-filters", "--stdin"}, report) + name);
  return git.value({"mktree", "-z"}, git::nul_separated(entries));
}

} // namespace

Engine::Edit end_searching(OngoingAttempt& attempt) {
  const std::vector<core::Search> searches =
      attempt.engine.store().read([&](store::Reader& reader) { return store::searches(reader, attempt.key.run_id); });
  if (attempt.record.agent != core::k_owner &&
      std::ranges::count(searches, attempt.card.id, &core::Search::task_id) == 0) {
    throw conflict("no_search", "it made no search with search_sources, and nothing else counts as evidence");
  }
  return [round = core::round_of(attempt.task.task)](RunEdit& edit) { close_round_if_over(edit, round); };
}

Engine::Edit follow_assessment(OngoingAttempt& attempt, const Json& assessment) {
  const bool is_enough = assessment["enough"];
  const auto has_evidence = [&](store::Reader& reader) { return !store::evidence(reader, attempt.key.run_id).empty(); };
  if (is_enough && !attempt.engine.store().read(has_evidence)) {
    throw conflict("no_evidence", "no report can be written without evidence");
  }
  return [is_enough, assessment, position = attempt.task.position, own = attempt.task.task](RunEdit& edit) {
    if (!edit.state.tasks.dependents(position).empty()) {
      append_new(edit.run.warnings,
                 {own.id + " ran again, but the tasks after it are still those of its first verdict"});
      return;
    }
    if (is_enough) {
      add_step(edit, writer_card(edit.run), {position});
      return;
    }
    edit.run.research.value().iteration = core::round_of(own) + 1;
    edit.add_cards(researcher_cards(edit.run, assessment["tasks"], {own.id}));
  };
}

Engine::Edit assemble_report(OngoingAttempt& attempt) {
  const core::Attempt& record = attempt.record;
  const git::Shadow& shadow = attempt.site.shadow;
  const std::string written = record.audit.value().tree;
  const core::ReportParts parts = parts_in(attempt.engine, attempt.site, written);
  if (trim(parts.body).empty()) {
    throw conflict("no_report", fmt::format("it left no report in {}", core::k_draft_file));
  }
  // The writer is the run's only Worker, so the tip is still where it started.
  const std::string parent = record.commit.empty() ? record.start_commit : record.commit;
  const std::string tree = tree_with_report(shadow.git(), written, core::report_markdown(parts));
  const std::string commit =
      tree == written ? parent : shadow.commit(tree, {parent}, "Add the references to the report");
  return [commit, tree](RunEdit& edit) { core::move_tip(edit.state, commit, tree); };
}

core::Check check_report(Engine& engine, const RunSite& site, const std::string& commit, const fs::path& records) {
  core::Check check{.command = core::k_citation_check, .status = core::CheckStatus::failed};
  try {
    const core::ReportParts parts = parts_in(engine, site, site.shadow.tree_of(commit));
    const core::CitationCheck found = core::check_citations(parts.body, parts.evidence);
    std::string problems;
    for (const core::CitationProblem& problem : found.problems) {
      problems += fmt::format("- {}\n", problem.message);
    }
    check.output = head(problems, k_most_problem_bytes);
    check.reason = found.passed() ? fmt::format("found {} in order", count_of(found.citations, "citation"))
                                  : "found " + count_of(found.problems.size(), "problem");
    OutputLog log(log_file(records));
    log.heading(check.describe());
    log.write(problems);
    check.status = found.passed() ? core::CheckStatus::passed : core::CheckStatus::failed;
  } catch (const std::exception& error) {
    check.reason = fmt::format("could not be run: {}", error.what());
  }
  return check;
}

core::ReportParts research_record(Engine& engine, const core::Run& run) {
  return parts_in(engine, RunSite(engine, run), run.tree);
}

} // namespace agentd::engine
