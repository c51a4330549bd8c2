#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/answer.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/store/research.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::size_t k_most_items_shown = 80;
constexpr std::size_t k_bytes_for_snippets = 40'000;
constexpr std::size_t k_most_snippet_bytes = 2000;
constexpr std::size_t k_bytes_for_notes = 12'000;
constexpr std::size_t k_most_searches_shown = 100;

/// Indented, no line of a page or of a note can pass for a part of the prompt.
std::string set_off(std::string_view text) {
  return "    " + replace_all(printable(trim(text)), "\n", "\n    ") + "\n";
}

/// Each task's first results, then each one's second, and so on, so that a late round is not crowded out.
std::vector<core::Evidence> fair_share(const std::vector<core::Evidence>& evidence) {
  std::map<std::string, int> seen;
  std::vector<std::pair<int, std::size_t>> ranks;
  for (std::size_t at = 0; at < evidence.size(); ++at) {
    ranks.emplace_back(seen[evidence[at].task_id]++, at);
  }
  std::ranges::sort(ranks);
  ranks.resize(std::min(ranks.size(), k_most_items_shown));
  std::ranges::sort(ranks, {}, [](const auto& rank) { return rank.second; });
  std::vector<core::Evidence> shown;
  for (const auto& [rank, at] : ranks) {
    shown.push_back(evidence[at]);
  }
  return shown;
}

std::string describe_evidence(const std::vector<core::Evidence>& evidence) {
  if (evidence.empty()) {
    return "There is none yet.";
  }
  const std::vector<core::Evidence> shown = fair_share(evidence);
  const std::size_t room = std::min(k_most_snippet_bytes, k_bytes_for_snippets / shown.size());
  std::string text;
  for (const core::Evidence& item : shown) {
    text += fmt::format("[{}] {} ({}{})\n{}\n", item.id, printable_line(head(item.title, 200)),
                        printable_line(head(item.domain.empty() ? item.source : item.domain, 100)),
                        item.date.empty() ? "" : ", " + item.date,
                        set_off(head(item.snippet + "\n" + join(item.other_snippets, "\n"), room)));
  }
  return shown.size() == evidence.size()
             ? text
             : fmt::format("{}Another {} are left out for want of room.", text, evidence.size() - shown.size());
}

/// By task, and not as they came, so that the same research gives the same prompt.
std::string describe_searches(const std::vector<core::Task>& tasks, const std::vector<core::Search>& searches) {
  Strings lines;
  for (const core::Task& task : tasks) {
    for (const core::Search& search : searches) {
      if (search.task_id == task.id) {
        append_new(lines, {fmt::format("- {} on {}: {}", dump_json(head(search.query, 150)), search.source,
                                       search.code.empty() ? count_of(search.hits.size(), "result")
                                                           : "failed, " + search.code)});
      }
    }
  }
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), k_most_searches_shown)));
  return join(lines, "\n");
}

std::string describe_notes(store::Reader& reader, const core::Run& run, std::vector<core::Task> tasks,
                           const core::Card& card) {
  std::erase_if(tasks,
                [&](const core::Task& task) { return task.role != core::Role::researcher || task.id == card.id; });
  std::string text;
  for (const core::Task& task : tasks) {
    if (const std::string note = last_report(reader, run.id, task.id).summary; !trim(note).empty()) {
      text += fmt::format("{}:\n{}\n", task.id, set_off(head(note, k_bytes_for_notes / tasks.size())));
    }
  }
  return text;
}

} // namespace

std::string research_sections(store::Reader& reader, const core::Run& run, const core::Card& card) {
  if (core::shapes_plan(card.role)) {
    return "";
  }
  const Json plan = approved_research_plan(reader, run.id);
  std::string aims =
      prompt_section("The research", fmt::format("Its goal: {}\n\nIt is complete when: {}\n\nIts sources: {}",
                                                 text_member(plan, "goal"), text_member(plan, "completion_criteria"),
                                                 join(plan.at("sources").get<Strings>())));
  if (core::searches(card.role, card.id)) {
    return aims;
  }
  const std::vector<core::Task> tasks = reader.task_states(run.id);
  return aims + prompt_section("The searches so far", describe_searches(tasks, store::searches(reader, run.id))) +
         prompt_section("The Researchers' notes, which are not evidence", describe_notes(reader, run, tasks, card)) +
         prompt_section("The evidence", describe_evidence(store::evidence(reader, run.id)));
}

} // namespace agentd::engine
