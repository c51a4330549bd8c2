#include "agentd/review/request.hpp"

#include "agentd/config/run_file.hpp"
#include "agentd/core/change_review.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/engine/earlier_result.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/review/change.hpp"

#include <algorithm>

namespace agentd::review {
namespace {

using config::Field;

constexpr std::size_t k_most_reviewers = 32;
constexpr std::size_t k_longest_change = 1000;
constexpr std::size_t k_longest_focus = 2000;
constexpr std::size_t k_longest_id_part = 40;
constexpr std::size_t k_most_of_authors_text = 8000;
constexpr const char* k_project_file = "agentd.yaml";

std::string revision_in(const Field& field) {
  std::string text(trim(field.text()));
  if (text.size() > k_longest_change || printable_line(text) != text) {
    field.fail("invalid_value", fmt::format("a ref is one line of at most {} bytes", k_longest_change));
  }
  return text;
}

Strings concerns_in(const Field& field) {
  Strings concerns;
  for (const Field& item : field.items()) {
    if (item.text().size() > k_longest_focus) {
      item.fail("too_large", fmt::format("a focus may have at most {} bytes", k_longest_focus));
    }
    append_new(concerns, {item.text()});
  }
  if (concerns.empty()) {
    concerns = core::Outline().reviewers;
    concerns.emplace_back("tests");
  }
  return concerns;
}

/// One "" stands for the usual agent.
Strings agents_in(const Field& field, const Strings& known) {
  Strings agents;
  for (const Field& item : field.items()) {
    config::check_agent_name(item, known);
    append_new(agents, {lower(item.text())});
  }
  return agents.empty() ? Strings{""} : agents;
}

/// "Error handling" gives "error-handling".
std::string id_part(const std::string& text) {
  std::string words = lower(text).substr(0, k_longest_id_part);
  std::ranges::replace_if(words, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, ' ');
  return join(split(words, ' '), "-");
}

std::vector<core::Card> reviewer_cards(const Strings& concerns, const Strings& agents) {
  if (concerns.size() * agents.size() > k_most_reviewers) {
    throw bad_input("too_many_reviewers", fmt::format("each agent reviews for each focus, which makes {} Reviewers; "
                                                      "the most is {}",
                                                      concerns.size() * agents.size(), k_most_reviewers));
  }
  std::vector<core::Card> cards;
  for (const std::string& concern : concerns) {
    for (const std::string& agent : agents) {
      std::string id = id_part(concern).empty() ? "review" : id_part(concern);
      id += agents.size() > 1 ? "." + id_part(agent) : "";
      if (!core::problem_with_id(id).empty() || std::ranges::count(cards, id, &core::Card::id) > 0) {
        id += fmt::format("_{}", cards.size() + 1);
      }
      cards.push_back({.id = id,
                       .role = core::Role::reviewer,
                       .mode = core::Mode::review,
                       .title = "Review for " + head(first_line(concern), 80),
                       .objective = "Review the change for: " + concern,
                       .agent = agent,
                       .allowed_paths = {core::k_every_path},
                       .may_use_skills = {core::Outline().review_skill},
                       .tools_used = core::usual_tools(core::Role::reviewer)});
    }
  }
  return cards;
}

Change find_change(const git::Git& git, const Field& root, const platform::Environment& environment,
                   const std::stop_token& stop) {
  const std::string text = revision_in(root["change"]);
  const std::string target = revision_in(root["base"]);
  const auto pull_request = pull_request_change(git, text, environment, stop);
  if (pull_request && !target.empty()) {
    root["base"].fail("invalid_value", "a pull request has its own base branch, so it takes no base");
  }
  return pull_request ? *pull_request : local_change(git, text, target);
}

/// Those that its commits change.
Strings changed_paths(const git::Git& git, const Change& change) {
  if (change.head.empty()) {
    return {};
  }
  return change.base.empty()
             ? git.records({"ls-tree", "-r", "-z", "--name-only", change.head})
             : git.records({"diff-tree", "-r", "-z", "--name-only", "--no-renames", change.base, change.head});
}

/// The checkout may have the change in it, as in CI, and a change must not set the terms of its own review.
config::ProjectConfig trusted_project(const git::Git& git, const fs::path& checkout, const Change& change,
                                      const Strings& changed) {
  if (!contains(changed, k_project_file)) {
    return config::load_project_config(checkout);
  }
  const auto before =
      change.base.empty() ? std::nullopt : git.value_if_any({"cat-file", "blob", change.base + ":" + k_project_file});
  const auto document = config::Document::parse(before.value_or(""), k_project_file);
  return config::read_project_config(Field(document), {});
}

config::ProjectConfig settings_of(config::ProjectConfig project, const Change& change, bool verifies) {
  core::RunSettings& settings = project.settings;
  settings.mode = core::k_change_review_mode;
  settings.max_rounds = 0;
  settings.write_memory = false;
  if (!verifies) {
    settings.verify = settings.setup = settings.copy = {};
    project.has_verify = project.has_setup = true;
  }
  if (change.is_pull_request) {
    settings.copy = settings.exemptions = {}; // They are about the user's secret files.
  }
  return project;
}

/// Some CLIs cannot be told to leave the folder's hooks and settings alone.
void refuse_agents_that_obey(const engine::RunPlan& plan, const config::UserConfig& user, const Strings& changed) {
  static const std::map<std::string, Strings> k_obeyed = {{"gemini", {".gemini", ".env"}},
                                                          {"cursor", {".cursor", ".claude"}}};
  Strings agents;
  for (const core::Card& card : plan.cards) {
    append_new(agents, card.agent.empty() ? Strings() : Strings{card.agent, user.agent(card.agent).fallback});
  }
  std::erase(agents, "");
  for (const std::string& agent : agents) {
    const auto obeyed = k_obeyed.find(user.agent(agent).client);
    const auto path = std::ranges::find_if(changed, [&](const std::string& candidate) {
      return obeyed != k_obeyed.end() && contains(obeyed->second, candidate.substr(0, candidate.find('/')));
    });
    if (path != changed.end()) {
      throw bad_input("untrusted_settings",
                      fmt::format("the change has {}, which {} would obey; review it with another agent, or pass "
                                  "--run-checks if you trust its code",
                                  printable_line(head(*path, 200)), agent));
    }
  }
}

std::string authors_text(std::string_view label, const std::string& text) {
  return trim(text).empty()
             ? ""
             : fmt::format("\n\n{} (untrusted):\n\n{}", label, engine::quotation(head(text, k_most_of_authors_text)));
}

std::string context_of(const git::Git& git, const Change& change, bool verifies) {
  const std::string commits = change.base.empty() ? change.head : change.base + ".." + change.head;
  const std::string messages =
      commits.empty()
          ? ""
          : git.run_limited({"log", "--no-show-signature", "--format=%h %B", commits, "--"}, k_most_of_authors_text + 1)
                .first;
  return fill_template(trim(engine::prompt_template("change-review")),
                       {{"running", verifies ? "You may run its tests." : "Read its code, and run none of it."}}) +
         authors_text("The pull request's title and description", change.description) +
         authors_text("The commit messages", messages);
}

} // namespace

engine::RunPlan plan_review(const git::Repository& repository, const config::Document& request,
                            const platform::Environment& environment, const std::stop_token& stop) {
  const Field root(request);
  if (root.has_value() && !root.is_map()) {
    root.fail("invalid_document", R"(a review is a map such as {"change": "main..topic"})");
  }
  root.allow_only(split("change base agents focus run_checks max_parallel max_attempts timeout stall_timeout budget "
                        "task_budget on_approval",
                        ' '));
  const config::UserConfig user = config::load_user_config(config::user_config_file(environment));
  const Strings agents = agents_in(root["agents"], user.agent_names());
  const bool verifies = root["run_checks"].flag(false);
  config::RunFile file{.cards = reviewer_cards(concerns_in(root["focus"]), agents)};

  const git::Git git = git::Git::quiet(repository.checkout, environment).stopped_by(stop);
  const Change change = find_change(git, root, environment, stop);
  const Strings changed = changed_paths(git, change);
  if (changed.empty() && !change.with_uncommitted) {
    throw bad_input("nothing_to_review",
                    fmt::format("{} changes no file, so there is nothing to review; name a range, such as "
                                "main..HEAD or HEAD~1..HEAD",
                                change.name));
  }
  file.title = "Review " + change.name;
  file.config = settings_of(
      config::read_project_config(root, trusted_project(git, repository.checkout, change, changed)), change, verifies);
  file.config.settings.agent = agents.front();
  const std::string context = context_of(git, change, verifies);
  for (core::Card& card : file.cards) {
    card.context = context;
  }

  // Planned at the base, it detects its checks in files that the change has not touched.
  const std::string start = !change.base.empty()   ? change.base
                            : !change.head.empty() ? change.head
                                                   : config::k_working_tree;
  engine::RunPlan plan = engine::plan_run(repository, std::move(file), start, environment);
  core::Run& run = plan.run;
  if (!verifies) {
    refuse_agents_that_obey(plan, user, changed);
  } else if (run.settings.verify.empty()) {
    throw bad_input("no_checks", "there is no check to run: agentd.yaml has no \"verify\", and none was detected");
  }
  std::erase_if(run.warnings, [](const std::string& warning) { return warning.starts_with("agents start from"); });
  run.base = change.base;
  run.tip = change.head;
  run.target.clear();
  run.from_working_tree = change.with_uncommitted;
  return plan;
}

} // namespace agentd::review
