#include "agentd/config/cards.hpp"

#include "agentd/core/scope.hpp"
#include "agentd/util/error.hpp"

#include <algorithm>
#include <cmath>

namespace agentd::config {
namespace {

constexpr std::size_t k_most_patterns = 1000;

Strings read_patterns(const Field& field, bool blocked) {
  Strings patterns;
  const std::vector<Field> items = field.items();
  if (items.size() > k_most_patterns) {
    field.fail("too_large", fmt::format("a list may hold at most {} paths; use folders or patterns", k_most_patterns));
  }
  for (const Field& item : items) {
    const std::string& pattern = patterns.emplace_back(core::tidy_pattern(item.text()));
    if (!blocked || !pattern.starts_with("~/")) {
      check_pattern(item, pattern);
    }
  }
  return patterns;
}

} // namespace

void check_pattern(const Field& field, const std::string& pattern) {
  try {
    const core::Glob checked(pattern);
  } catch (const Error& error) {
    field.fail(error.code(), error.what());
  }
  if (pattern.find(", ") != std::string::npos && pattern.find('*') != std::string::npos) {
    field.fail("invalid_path", fmt::format("\"{}\" looks like several paths; write them as a list in [ ]", pattern));
  }
}

Strings read_paths(const Field& field) {
  return read_patterns(field, false);
}
Strings read_blocked_paths(const Field& field) {
  return read_patterns(field, true);
}

core::Budget read_budget(const Field& field, const core::Budget& below) {
  if (field.has_value() && !field.is_map()) {
    field.fail("invalid_value", "a budget is a map such as {cost: 5, tokens: 2M, time: 1h}");
  }
  field.allow_only({"cost", "cost_usd", "tokens", "time"});
  const auto limit = [](const Field& amount, double least) {
    if (amount.amount(least) < least) {
      amount.fail("invalid_value", "a budget must be above 0; leave it out to have none");
    }
    return amount.amount(0);
  };
  if (const double tokens = field["tokens"].amount(0); std::abs(tokens - std::round(tokens)) > 1e-3) {
    field["tokens"].fail("invalid_value", R"("tokens" must be a whole number, such as 1500000 or 1.5M)");
  }
  return below.overlaid({limit(field.either({"cost", "cost_usd"}), 1e-6), std::llround(limit(field["tokens"], 1)),
                         field["time"].duration(Millis(0)).count()});
}

const Strings& card_keys() {
  static const Strings keys = split(
      "id task_id role mode title objective context session_name runtime agent command dependencies allowed_paths "
      "required_paths blocked_paths forbidden_paths allowed_commands blocked_commands may_use_skills forbidden_skills "
      "tools_used validation_required stop_conditions verify may_spawn_subagents subagent_budget max_attempts timeout "
      "budget check_lock",
      ' ');
  return keys;
}

core::Card read_card(const Field& field, core::Mode run_mode) {
  core::Card card;
  const Field id = field.either({"id", "task_id"});
  card.id = id.text();
  if (card.id.empty()) {
    field.fail("invalid_id", "a task needs an \"id\"");
  }
  if (const std::string problem = core::problem_with_id(card.id); !problem.empty()) {
    id.fail("invalid_id", fmt::format("the id \"{}\" is unsafe: an id {}", head(card.id, 80), problem));
  }
  if (const std::string role = field["role"].text(); !role.empty()) {
    const auto named = from_name<core::Role>(role);
    if (!named || !contains(core::open_roles(), name_of(*named))) {
      field["role"].fail_choice("role", core::open_roles());
    }
    card.role = *named;
  }
  card.mode = field["mode"].choice("mode", core::usual_mode(card.role, run_mode));
  card.title = field["title"].text(card.id);
  card.objective = field["objective"].text();
  card.context = join(field["context"].texts(), "\n");
  card.session_name = field["session_name"].text(replace_all(lower(card.id), "_", "-"));
  card.runtime = field["runtime"].text("native");
  card.agent = lower(field["agent"].text());
  card.command = field["command"].text();
  if (!card.command.empty() && !card.agent.empty()) {
    field["command"].fail("invalid_value", R"(a task has an "agent" or a "command", not both)");
  }
  append_new(card.dependencies, field["dependencies"].texts());
  card.allowed_paths = read_paths(field["allowed_paths"]);
  if (card.allowed_paths.empty() && card.role != core::Role::worker) {
    card.allowed_paths = {core::k_every_path};
  }
  card.required_paths = read_paths(field["required_paths"]);
  card.blocked_paths = read_blocked_paths(field["blocked_paths"]);
  append_new(card.blocked_paths, read_blocked_paths(field["forbidden_paths"]));
  card.allowed_commands = field["allowed_commands"].texts();
  card.blocked_commands = field["blocked_commands"].texts();
  card.may_use_skills = field["may_use_skills"].texts();
  card.forbidden_skills = field["forbidden_skills"].texts();
  card.tools_used = field["tools_used"].texts();
  card.validation_required = field["validation_required"].texts();
  card.stop_conditions = field["stop_conditions"].texts();
  card.verify = field["verify"].texts();
  card.may_spawn_subagents = field["may_spawn_subagents"].flag(false);
  card.subagent_budget = field["subagent_budget"].integer(0, 1000, 0);
  card.max_attempts = field["max_attempts"].integer(1, k_most_attempts, 0);
  card.timeout_ms = field["timeout"].duration(Millis(0)).count();
  card.budget = read_budget(field["budget"], {});
  card.check_lock = lower(field["check_lock"].text());
  return card;
}

void check_dependencies(const Field& card, const core::TaskGraph& earlier,
                        const std::map<std::string, std::size_t>& other_ids) {
  for (const Field& item : card["dependencies"].items()) {
    if (const std::string id = item.text(); !id.empty() && !other_ids.contains(id) && !earlier.find(id)) {
      Strings known = earlier.sample_ids();
      for (const auto& entry : other_ids) {
        known.push_back(entry.first);
      }
      std::erase(known, card.either({"id", "task_id"}).text());
      std::ranges::sort(known);
      item.fail("unknown_dependency", unknown_name("dependency", id, known));
    }
  }
}

std::vector<core::Card> read_cards(const std::vector<Field>& fields, core::Mode run_mode,
                                   const core::TaskGraph& earlier) {
  std::vector<core::Card> cards;
  std::map<std::string, std::size_t> ids;
  for (const Field& field : fields) {
    field.allow_only(card_keys());
    const core::Card& card = cards.emplace_back(read_card(field, run_mode));
    if (card.allowed_paths.empty()) {
      field.fail("missing_scope", fmt::format("the Worker \"{}\" needs \"allowed_paths\", such as [src/**]", card.id));
    }
    if (earlier.find(card.id)) {
      throw conflict("duplicate_id", fmt::format("the run already has a task \"{}\"; choose another id", card.id));
    }
    if (const auto [first, fresh] = ids.emplace(card.id, cards.size() - 1); !fresh) {
      field["id"].fail("duplicate_id", fmt::format("duplicate id \"{}\"; it is first used at {}", card.id,
                                                   fields[first->second]["id"].where()));
    }
  }
  for (const Field& field : fields) {
    check_dependencies(field, earlier, ids);
  }
  if (const Strings cycle = core::find_cycle(cards); !cycle.empty()) {
    fields[ids.at(cycle.front())]["dependencies"].fail("dependency_cycle",
                                                       "dependency cycle: " + head(join(cycle, " -> "), 2000));
  }
  return cards;
}

} // namespace agentd::config
