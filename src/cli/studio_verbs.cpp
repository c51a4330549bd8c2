#include "agentd/cli/editor.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb.hpp"
#include "agentd/config/studio_file.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <array>

namespace agentd::cli {
namespace {

constexpr std::size_t k_scenario_columns = 70;

std::string studio_path(const std::string& name) {
  return "/studios/" + http::escape(name);
}

Json send(Invocation& invocation, const std::string& method, const std::string& path, const std::string& body) {
  return invocation.link().call(method, path, body, daemon::WithEnvironment::yes);
}

std::string block(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("  {}:\n    {}\n", label, replace_all(text, "\n", "\n    "));
}

std::string block(std::string_view label, const core::StudioNotes& notes) {
  Strings lines;
  for (const core::StudioNote& note : notes) {
    lines.push_back(fmt::format("- {}{}", note.text, note.run.empty() ? "" : " (" + note.run + ")"));
  }
  return block(label, join(lines, "\n"));
}

std::string describe_member(const core::Member& member) {
  return fmt::format("\n{}: {}\n", member.name, member.description) + block("agent", member.agent) +
         block("instructions", member.instructions) + block("soul", member.soul) + block("lessons", member.lessons) +
         block("skills", join(member.skills));
}

void list_studios(Invocation& invocation, const Strings& /*words*/) {
  const Json page = invocation.link().get("/studios");
  std::vector<Strings> rows = {{"NAME", "RUNS", "MEMBERS", "SCENARIO"}};
  for (const Json& view : page["items"]) {
    const auto studio = view.get<core::Studio>();
    rows.push_back({studio.name, view["stored"] == true ? view["runs"].dump() : "(not added)",
                    std::to_string(studio.members.size()), fit_width(studio.scenario, k_scenario_columns)});
  }
  invocation.print(page, table(rows));
}

void show_studio(Invocation& invocation, const Strings& words) {
  const Json view = invocation.link().get(studio_path(words[0]));
  const auto studio = view.get<core::Studio>();
  std::string text = fmt::format("{}: {}\n", studio.name, studio.scenario) +
                     block("capabilities", studio.capabilities) + block("recent topics", studio.recent_topics) +
                     block("user facts", studio.user_facts) + describe_member(studio.leader);
  for (const core::Member& member : studio.members) {
    text += describe_member(member);
  }
  for (const core::StudioSkill& skill : studio.skills) {
    text += fmt::format("\nskill {}: {}\n", skill.name, skill.description) + block("instructions", skill.instructions);
  }
  invocation.print(view, text);
}

void export_studio(Invocation& invocation, const Strings& words) {
  const Json view = invocation.link().get(studio_path(words[0]));
  invocation.print(view, config::studio_as_yaml(view.get<core::Studio>()));
}

void add_studio(Invocation& invocation, const Strings& words) {
  const std::string& source = words[0];
  const bool is_file =
      source == "-" || source.find_first_of("./") != std::string::npos || fs::is_regular_file(invocation.file(source));
  const std::string body = is_file ? invocation.read_file(source) : dump_json({{"template", source}});
  const Json view = send(
      invocation, "POST",
      fmt::format("/studios?file={}&name={}", http::escape(source), http::escape(words.size() > 1 ? words[1] : "")),
      body);
  const std::string name = view["name"];
  invocation.print(view,
                   fmt::format("Added {} with {}. Use it with: {}", name, count_of(view["members"].size(), "member"),
                               command_hint(invocation.folder, "ask TEXT --studio " + shell_quote(name))));
}

void save_studio(Invocation& invocation, const std::string& name, const std::string& file) {
  const std::string text = invocation.read_file(file);
  const Json view = send(invocation, "PATCH", studio_path(name) + "?file=" + http::escape(file), text);
  invocation.print(view, fmt::format("Saved {}.", text_member(view, "name")));
}

/// A draft that is refused stays. It is named for its revision, so only an edit of that resumes it.
void edit_studio(Invocation& invocation, const Strings& words) {
  if (words.size() > 1) {
    save_studio(invocation, words[0], words[1]);
    return;
  }
  const auto studio = invocation.link().get(studio_path(words[0])).get<core::Studio>();
  const fs::path draft =
      invocation.repository().state_folder() / fmt::format("draft-{}-{}.yaml", studio.name, studio.revision);
  edit_draft(
      draft, [&] { platform::write_file(draft, config::studio_as_yaml(studio)); },
      [&] { save_studio(invocation, studio.name, draft); });
}

void remove_studio(Invocation& invocation, const Strings& words) {
  const std::string path = studio_path(words[0]) + (words.size() > 1 ? "/members/" + http::escape(words[1]) : "");
  invocation.print(invocation.link().call("DELETE", path), fmt::format("Removed {}.", words.back()));
}

struct StudioAction {
  const char* name;
  const char* usage;
  std::size_t least_words;
  std::size_t most_words;
  void (*run)(Invocation&, const Strings& words);
};

constexpr std::array<StudioAction, 6> k_actions = {{{"list", "list", 0, 0, list_studios},
                                                    {"show", "show NAME", 1, 1, show_studio},
                                                    {"export", "export NAME", 1, 1, export_studio},
                                                    {"add", "add TEMPLATE|FILE [NAME]", 1, 2, add_studio},
                                                    {"edit", "edit NAME [FILE]", 1, 2, edit_studio},
                                                    {"remove", "remove NAME [MEMBER]", 1, 2, remove_studio}}};

Strings of_actions(const char* StudioAction::* part) {
  Strings texts;
  for (const StudioAction& action : k_actions) {
    texts.emplace_back(action.*part);
  }
  return texts;
}

ExitCode manage_studios(Invocation& invocation) {
  const std::string name = invocation.has("ACTION") ? lower(invocation.value("ACTION")) : "list";
  const auto* action = std::ranges::find_if(k_actions, [&](const StudioAction& known) { return known.name == name; });
  if (action == k_actions.end()) {
    throw bad_input("usage", unknown_name("action", name, of_actions(&StudioAction::name)));
  }
  const Strings words = invocation.values("WORDS");
  // An empty word would drop out of the route, and `remove NAME ""` would then remove the studio.
  if (words.size() < action->least_words || words.size() > action->most_words || contains(words, "")) {
    throw bad_input("usage", fmt::format("write it as `agentd studios {}`", action->usage));
  }
  action->run(invocation, words);
  return ExitCode::success;
}

} // namespace

std::vector<Verb> studio_verbs() {
  return {
      {"studios",
       "List, show, add, edit or remove studios: teams of agents with a memory",
       {{"ACTION", "One of: " + join(of_actions(&StudioAction::usage)) + ". The default is list"},
        {"WORDS", "What the action takes. A TEMPLATE is coding or general", Takes::values}},
       manage_studios,
       Outside::creates},
  };
}

} // namespace agentd::cli
