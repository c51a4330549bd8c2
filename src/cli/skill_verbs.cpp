#include "agentd/api/skill_views.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/skills/install.hpp"
#include "agentd/skills/skill_file.hpp"
#include "agentd/skills/skill_folder.hpp"
#include "agentd/skills/sources.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

using skills::Origin;
using skills::Shelves;
using skills::Skill;

constexpr std::size_t k_description_columns = 70;

Shelves shelves_for(Invocation& invocation) {
  fs::path checkout;
  try {
    checkout = invocation.repository().checkout;
  } catch (const Error&) {
    if (invocation.has("project") || (!invocation.folder.empty() && !fs::is_directory(invocation.folder))) {
      throw;
    }
  }
  return skills::shelves_of(platform::Environment::current(), checkout, invocation.value("agent"));
}

Origin scope_of(const Invocation& invocation) {
  if (invocation.has("project") && invocation.has("agent")) {
    throw bad_input("usage", "give either --project or --agent");
  }
  return invocation.has("project") ? Origin::project : invocation.has("agent") ? Origin::agent : Origin::global;
}

Strings faults_of(const Skill& skill) {
  Strings faults = skill.warnings;
  if (!skill.problem.empty()) {
    faults.insert(faults.begin(), skill.problem);
  }
  return faults;
}

ExitCode list_skills(Invocation& invocation, const Shelves& shelves, const Strings& /*words*/) {
  const Json view = api::skill_list_view(skills::survey_skills(shelves), shelves);
  std::vector<Strings> rows = {{"NAME", "FROM", "STATE", "DESCRIPTION"}};
  for (const Json& skill : view["items"]) {
    const std::string problem = skill["problem"];
    const std::string state = !problem.empty() ? "broken" : skill["enabled"] == true ? "on" : "off";
    rows.push_back({skill["name"], skill["origin"], state,
                    problem.empty() ? fit_width(text_member(skill, "description"), k_description_columns) : problem});
  }
  invocation.print(view, table(rows));
  return ExitCode::success;
}

ExitCode show_skill(Invocation& invocation, const Shelves& shelves, const Strings& words) {
  const Skill skill = skills::skill_named(shelves, words.front());
  const Json view = api::skill_view(skill, shelves);
  std::vector<Strings> rows = {
      {"from", name_of(skill.origin) + (skill.entry.empty() ? "" : ", ") + skill.entry.string()},
      {"files", join_some(view["files"].get<Strings>(), 20)}};
  for (const std::string& fault : faults_of(skill)) {
    rows.push_back({"problem", fault});
  }
  invocation.print(view, table(rows) + "\n" + replace_all(text_member(view, "text"), "\r\n", "\n"));
  return ExitCode::success;
}

/// A skill's name, its folder or SKILL.md, or a folder of skills. A name that is also a folder without skills is a
/// name.
std::vector<Skill> skills_meant(const Invocation& invocation, const Shelves& shelves, const std::string& word) {
  const fs::path path = invocation.file(word);
  const bool is_skill_file = lower(path.filename().string()) == lower(skills::k_skill_file) && fs::exists(path);
  std::vector<Skill> found = skills::skills_below(is_skill_file ? fs::absolute(path).parent_path() : path);
  if (found.empty() && word.find('/') == std::string::npos && word != ".") {
    const Skill named = skills::skill_named(shelves, word);
    found = skills::survey_skills(shelves);
    std::erase_if(found, [&](const Skill& skill) { return skill.name != named.name; });
  }
  if (found.empty()) {
    throw bad_input("invalid_source", fmt::format("there is no SKILL.md in {}", word));
  }
  return found;
}

ExitCode validate(Invocation& invocation, const Shelves& shelves, const Strings& words) {
  Json items = Json::array();
  std::string text;
  bool ok = true;
  for (const Skill& skill :
       words.empty() ? skills::survey_skills(shelves) : skills_meant(invocation, shelves, words.front())) {
    const Strings faults = faults_of(skill);
    items.push_back({{"name", skill.name}, {"folder", skill.entry.string()}, {"problems", faults}});
    text += printable_line(skill.name + (faults.empty() ? ": ok" : " (" + skill.entry.string() + "):")) + "\n";
    for (const std::string& fault : faults) {
      text += "  " + printable_line(fault) + "\n";
    }
    ok = ok && faults.empty();
  }
  invocation.print({{"ok", ok}, {"items", items}}, text);
  return ok ? ExitCode::success : ExitCode::failed;
}

ExitCode add_skill(Invocation& invocation, const Shelves& shelves, const Strings& words) {
  const std::string& source = words.front();
  const std::vector<Skill> added =
      skills::add_skills(shelves, {.source = skills::is_git_url(source) ? source : invocation.file(source).string(),
                                   .names = {words.begin() + 1, words.end()},
                                   .scope = scope_of(invocation),
                                   .replace = invocation.has("replace"),
                                   .environment = platform::Environment::current()});
  std::string text;
  for (const Skill& skill : added) {
    text += fmt::format("Added {} at {}.\n", skill.name, printable_line(skill.entry.string()));
    for (const std::string& fault : faults_of(skill)) {
      text += "  note: " + printable_line(fault) + "\n";
    }
  }
  invocation.print(api::skill_list_view(added, shelves), text);
  return ExitCode::success;
}

ExitCode uninstall_skill(Invocation& invocation, const Shelves& shelves, const Strings& words) {
  const Skill removed = skills::remove_skill(shelves, scope_of(invocation), words.front());
  invocation.print(api::skill_list_view({removed}, shelves)["items"][0],
                   printable_line(fmt::format("Removed {}.", removed.entry.string())));
  return ExitCode::success;
}

struct SkillAction {
  std::string usage;
  std::size_t least_words;
  std::size_t most_words;
  ExitCode (*run)(Invocation&, const Shelves&, const Strings& words);
};

ExitCode manage_skills(Invocation& invocation) {
  const std::map<std::string, SkillAction> actions = {{"list", {"list", 0, 0, list_skills}},
                                                      {"show", {"show NAME", 1, 1, show_skill}},
                                                      {"validate", {"validate [PATH|NAME]", 0, 1, validate}},
                                                      {"add", {"add SOURCE [NAME...]", 1, SIZE_MAX, add_skill}},
                                                      {"remove", {"remove NAME", 1, 1, uninstall_skill}}};
  const std::string name = invocation.has("ACTION") ? lower(invocation.value("ACTION")) : "list";
  if (!actions.contains(name)) {
    throw bad_input("usage", unknown_name("action", name, {"list", "show", "validate", "add", "remove"}));
  }
  const SkillAction& action = actions.at(name);
  const Strings words = invocation.values("WORDS");
  if (words.size() < action.least_words || words.size() > action.most_words) {
    throw bad_input("usage", "write it as `agentd skills " + action.usage + "`");
  }
  const Shelves shelves = shelves_for(invocation);
  config::load_user_config(shelves.user_config); // A broken one is better reported before a change than after it.
  return action.run(invocation, shelves, words);
}

} // namespace

std::vector<Verb> skill_verbs() {
  return {
      {"skills",
       "List, show, validate, add or remove the built-in agent's skills",
       {{"ACTION", "list (the default), show NAME, validate [PATH|NAME], add SOURCE [NAME...] or remove NAME"},
        {"WORDS", "What the action takes. A SOURCE is a folder, a zip file or a git URL", Takes::values},
        {"--project", "Add to or remove from the repository's .agents/skills", Takes::nothing},
        {"--agent", "This agent's skills; add to or remove from its own folder"},
        {"--replace", "Replace skills of the same names", Takes::nothing}},
       manage_skills},
  };
}

} // namespace agentd::cli
