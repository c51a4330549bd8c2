#include "agentd/engine/research_plan.hpp"

#include "agentd/core/leading.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/searches.hpp"
#include "agentd/store/research.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using config::Field;

constexpr std::size_t k_most_tasks_per_round = 8;
constexpr std::size_t k_most_queries_per_task = 5;
constexpr std::size_t k_most_text_bytes = 2000;
constexpr std::size_t k_title_bytes = 100;

std::string required_text(const Field& holder, const char* key, std::size_t most = k_most_text_bytes) {
  std::string text = bounded_text(holder[key], most);
  if (text.empty()) {
    holder.fail("invalid_value", fmt::format(R"("{}" is missing)", key));
  }
  return text;
}

Strings read_sources(const Field& field, const Strings& allowed) {
  Strings sources;
  for (const std::string& name : field.texts()) {
    try {
      append_new(sources, {source_named(name, allowed)});
    } catch (const Error& error) {
      field.fail(error.code(), error.what());
    }
  }
  return sources.empty() ? allowed : sources;
}

Strings read_queries(const Field& task) {
  Strings queries;
  for (const Field& item : task["queries"].items()) {
    append_new(queries, {bounded_text(item, k_most_query_bytes)});
  }
  std::erase(queries, "");
  if (queries.empty() || queries.size() > k_most_queries_per_task) {
    task.fail("invalid_value", fmt::format(R"(a task needs 1 to {} "queries")", k_most_queries_per_task));
  }
  return queries;
}

void check_id(const Field& task, const std::string& id, const Strings& taken) {
  if (const std::string problem = core::problem_with_id(id); !problem.empty()) {
    task["id"].fail("invalid_id", "an id " + problem);
  }
  if (core::is_reserved_id(id) || lower(id) == core::k_writer || lower(id).starts_with(core::k_assessment_prefix) ||
      contains(taken, lower(id))) {
    task["id"].fail("duplicate_id", fmt::format(R"(the id "{}" is taken; choose another)", id));
  }
}

/// `taken` are ids in lower case.
Json read_search_tasks(const Field& holder, int round, const Strings& sources, Strings taken) {
  const std::vector<Field> items = holder["tasks"].items();
  if (items.empty() || items.size() > k_most_tasks_per_round) {
    holder.fail("invalid_value", fmt::format(R"(a round needs 1 to {} "tasks")", k_most_tasks_per_round));
  }
  Json tasks = Json::array();
  for (const Field& task : items) {
    if (!task.is_map()) {
      task.fail("invalid_value", R"(a task is a map with "objective" and "queries")");
    }
    task.allow_only({"id", "title", "objective", "queries", "sources"});
    const std::string id = task["id"].text(fmt::format("search-{}-{}", round, tasks.size() + 1));
    check_id(task, id, taken);
    taken.push_back(lower(id));
    const bool has_only_title = task["objective"].text().empty() && !task["title"].text().empty();
    const std::string objective = required_text(task, has_only_title ? "title" : "objective");
    const Strings queries = read_queries(task);
    const Strings own_sources = read_sources(task["sources"], sources);
    if (queries.size() * own_sources.size() > k_most_searches_per_attempt) {
      task.fail("too_large", fmt::format("a task may make at most {} searches; give it fewer queries or sources",
                                         k_most_searches_per_attempt));
    }
    tasks.push_back({{"id", id}, {"objective", objective}, {"queries", queries}, {"sources", own_sources}});
  }
  return tasks;
}

} // namespace

std::string source_named(const std::string& name, const Strings& known) {
  const auto found = std::ranges::find_if(known, [&](const std::string& one) { return lower(one) == lower(name); });
  if (found == known.end()) {
    throw bad_input("unknown_source",
                    fmt::format("{} (the sources are {})", unknown_name("source", name, known), join(known)));
  }
  return *found;
}

Plan read_research_plan(const core::Run& run, const Field& field) {
  field.allow_only({"goal", "completion_criteria", "sources", "tasks", "reason"});
  const Strings sources = read_sources(field["sources"], run.research.value().sources);
  const std::string goal = required_text(field, "goal");
  const std::string criteria = required_text(field, "completion_criteria");
  const Json tasks = read_search_tasks(field, 1, sources, {});
  Plan plan{.route = core::Route::research, .cards = researcher_cards(run, tasks, {})};
  plan.document = {{"goal", goal}, {"completion_criteria", criteria}, {"sources", sources}, {"tasks", tasks}};
  return plan;
}

Json approved_research_plan(store::Reader& reader, const std::string& run_id) {
  for (const core::Approval& approval : reader.approvals(run_id)) {
    if (approval.kind == core::ApprovalKind::plan && approval.status == core::ApprovalStatus::approved) {
      return parse_json(approval.plan);
    }
  }
  return {};
}

Json checked_assessment(store::Reader& reader, const core::Run& run, const std::string& task_id, const Field& call) {
  if (!call["enough"].has_value()) {
    call.fail("invalid_value", R"("enough" must be true or false)");
  }
  const std::string reason = required_text(call, "reason");
  if (call["enough"].flag(false)) {
    if (store::evidence(reader, run.id).empty()) {
      throw conflict("no_evidence", "no report can be written without evidence; give tasks with other queries");
    }
    return {{"enough", true}, {"reason", reason}, {"summary", "enough: " + reason}};
  }
  Strings taken;
  for (const core::Task& task : reader.task_states(run.id)) {
    if (!contains(task.dependencies, task_id)) { // Those that follow it are its own, from before a retry.
      taken.push_back(lower(task.id));
    }
  }
  const Json tasks = read_search_tasks(call, core::round_of(reader.task(run.id, task_id).task) + 1,
                                       approved_research_plan(reader, run.id)["sources"].get<Strings>(), taken);
  return {{"enough", false}, {"reason", reason}, {"tasks", tasks}, {"summary", "not enough: " + reason}};
}

std::vector<core::Card> researcher_cards(const core::Run& run, const Json& tasks, const Strings& dependencies) {
  std::vector<core::Card> cards;
  for (const Json& task : tasks) {
    const std::string objective = text_member(task, "objective");
    core::Card& card =
        cards.emplace_back(core::deciding_card(core::Role::researcher, text_member(task, "id"),
                                               head(first_line(objective), k_title_bytes), run.settings.agent));
    card.objective = objective;
    card.context = prompt_list("Begin with these queries", task["queries"].get<Strings>()) +
                   prompt_list("Put each to these sources", task["sources"].get<Strings>());
    card.dependencies = dependencies;
  }
  return cards;
}

} // namespace agentd::engine
