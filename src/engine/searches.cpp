#include "agentd/engine/searches.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/core/research_tasks.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/research_plan.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/reservation.hpp"
#include "agentd/store/research.hpp"
#include "agentd/tools/canned_search.hpp"
#include "agentd/tools/search_sources.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>
#include <utility>

namespace agentd::engine {
namespace {

constexpr Millis k_turn_poll{20};

/// A task's searches go one at a time, or calls that come together would pass its limit.
platform::Descriptor await_turn(Engine& engine, const AttemptKey& key, const std::stop_token& stop) {
  const std::string name = "search/" + sha256_hex(attempt_folder(engine.repository(), key).string());
  for (;;) {
    if (auto turn = platform::try_reserve(name)) {
      return std::move(*turn);
    }
    if (!platform::pause_for(k_turn_poll, stop)) {
      throw conflict("stopped", "the search was given up");
    }
  }
}

void require_at_work(const core::Task& task, const AttemptKey& key) {
  if (!core::searches(task.role, task.id)) {
    throw forbidden(fmt::format("{} does not search; give the tasks of another round to assess_evidence", task.id));
  }
  if (task.phase != core::Phase::working || task.attempts != key.number) {
    throw conflict("attempt_ended", "this attempt has ended; stop working");
  }
}

core::Search ask_source(const RunSite& site, const core::Search& wanted, const std::stop_token& stop) {
  const fs::path user_config = site.run.place.user_config;
  // Not the Researcher's own folder, where a server's cache would fail the audit.
  std::optional<platform::TemporaryFolder> scratch;
  const auto start = [&](const config::McpServer& server) {
    Occupant occupant{.command_lines = server.args};
    occupant.command_lines.push_back(server.command);
    return site.command((scratch ? *scratch : scratch.emplace(fs::temp_directory_path())).path(), stop, occupant);
  };
  return tools::search_source(wanted.source, wanted.query, site.run.research.value().results_per_search,
                              *config::user_config_in_force(user_config)->web,
                              {config::with_key_file(site.environment, user_config), start, stop});
}

core::Search answer(const RunSite& site, const core::Search& wanted, const std::stop_token& stop) {
  const core::Research& research = site.run.research.value();
  if (site.run.is_replaying()) {
    return {
        .source = wanted.source, .query = wanted.query, .code = "not_recorded", .reason = "a replay asks no source"};
  }
  if (research.canned) {
    return tools::parse_canned_searches(platform::read_file(canned_file(site.repository, site.run.id)).value_or(""))
        .search(wanted.source, wanted.query, research.results_per_search);
  }
  return ask_source(site, wanted, stop);
}

} // namespace

fs::path canned_file(const git::Repository& repository, const std::string& run_id) {
  return run_folder(repository, run_id) / "canned.json";
}

core::Search make_search(Engine& engine, const AttemptKey& key, const std::string& source, const std::string& query,
                         const std::stop_token& stop) {
  if (trim(query).empty() || query.size() > k_most_query_bytes) {
    throw bad_input("invalid_query", fmt::format("a query has 1 to {} bytes", k_most_query_bytes));
  }
  const platform::Descriptor turn = await_turn(engine, key, stop);
  const RunSite site(engine, engine.read_run(key.run_id));
  core::Search wanted{.query = without_keys(std::string(trim(query)), site.run.place.user_config, site.environment)};
  std::vector<core::Search> own = engine.store().read([&](store::Reader& reader) {
    require_at_work(reader.task(key.run_id, key.task_id).task, key);
    wanted.source = source_named(source, approved_research_plan(reader, key.run_id)["sources"].get<Strings>());
    return store::searches(reader, key.run_id);
  });
  std::erase_if(own, [&](const core::Search& search) { return search.task_id != key.task_id; });

  // So a task that starts again, as after a crash, costs no search twice.
  const auto earlier = std::ranges::find_if(own, [&](const core::Search& search) {
    return search.source == wanted.source && search.query == wanted.query && !search.hits.empty();
  });
  if (earlier != own.end()) {
    return *earlier;
  }
  if (std::cmp_greater_equal(std::ranges::count(own, key.number, &core::Search::attempt),
                             k_most_searches_per_attempt)) {
    throw conflict("search_limit",
                   fmt::format("you have made all {} of your searches; end your turn with what you found",
                               k_most_searches_per_attempt));
  }

  core::Search search = answer(site, wanted, stop);
  search.task_id = key.task_id;
  search.attempt = key.number;
  engine.change_run(key.run_id, [&](RunEdit& edit) {
    // Its round may be over, and evidence must not appear behind the writer's back.
    require_at_work(edit.state.tasks[edit.state.tasks.position_of(key.task_id)], key);
    store_search(edit, search);
  });
  return search;
}

void store_search(RunEdit& edit, const core::Search& search) {
  store::add_search(edit.transaction, edit.run.id, search);
  edit.emit("search.made", search.task_id,
            {{"number", search.attempt},
             {"source", search.source},
             {"query", search.query},
             {"hits", search.hits.size()},
             {"code", search.code},
             {"reason", search.reason},
             {"duration_ms", search.duration_ms}});
}

} // namespace agentd::engine
