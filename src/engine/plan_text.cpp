#include "agentd/core/leading.hpp"
#include "agentd/engine/plan.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using config::Field;

/// An agent's words are set off, so that no line of them can pass for one of the plan's own.
std::string prose(std::string_view text, const std::string& indent) {
  const std::string mark = indent + "| ";
  return trim(text).empty() ? "" : mark + replace_all(printable(trim(text)), "\n", "\n" + mark) + "\n";
}

/// One to a line, and never cut short.
std::string lines(std::string_view label, const Strings& items) {
  std::string text;
  for (const std::string& item : items) {
    text += fmt::format("{}{}\n", label, printable_line(item));
  }
  return text;
}

/// Joined to one line, or with its direction of writing changed, a command could hide a part of itself.
std::string commands(const std::string& label, const Strings& all) {
  const std::string next_line = "\n" + std::string(label.size() - 2, ' ') + "> ";
  std::string text;
  for (const std::string& command : all) {
    const bool is_ascii = std::ranges::all_of(command, [](unsigned char byte) { return byte < 0x80; });
    text += label + replace_all(printable(command), "\n", next_line) + "\n";
    text += is_ascii ? "" : fmt::format("{:>{}}{}\n", "exactly: ", label.size(), Json(command).dump(-1, ' ', true));
  }
  return text;
}

std::string listed(std::string_view label, const Strings& items) {
  return items.empty() ? "" : lines(label, {join(items)});
}

std::string other_keys(const Field& field, const Strings& shown, const std::string& indent) {
  std::string text;
  for (const std::string& key : field.other_keys(shown)) {
    text += lines(indent, {fmt::format("{}: {}", key, dump_json(field[key].json()))});
  }
  return text;
}

std::string describe_task(const core::Card& card, const Field& given) {
  const std::string by = !card.command.empty() ? "a command" : card.agent.empty() ? "an outside agent" : card.agent;
  Strings after = card.dependencies;
  std::erase_if(after, [](const std::string& id) { return id.ends_with(core::k_review_suffix); });
  return lines("  ", {fmt::format("{} ({}, by {}{}){}", card.id, name_of(card.role), by,
                                  card.member.empty() ? "" : " as " + card.member,
                                  card.title == card.id ? "" : ": " + card.title)}) +
         prose(card.objective, "      ") + prose(card.context, "      ") + listed("      after: ", after) +
         listed(card.role == core::Role::worker ? "      may change: " : "      only reads: ", card.allowed_paths) +
         commands("      runs: ", card.command.empty() ? Strings() : Strings{card.command}) +
         commands("      check: ", card.verify) +
         other_keys(given,
                    split("id task_id role agent member title objective context dependencies allowed_paths "
                          "command verify",
                          ' '),
                    "      ");
}

std::string describe_additions(std::string_view label, const Field& list) {
  std::string text;
  for (const Field& item : list.items()) {
    text += lines(label, {item["name"].text()}) + prose(item["description"].text(), "    ") +
            prose(item["instructions"].text(), "    ") +
            other_keys(item, {"name", "description", "instructions"}, "    ");
  }
  return text;
}

std::string describe_team(const Field& plan) {
  const Field studio = plan["studio"];
  const std::string team = studio.is_map() ? lines("New studio: ", {studio["name"].text()}) +
                                                 prose(studio["scenario"].text(), "    ") +
                                                 other_keys(studio, {"name", "scenario", "members"}, "    ") +
                                                 describe_additions("New member: ", studio["members"])
                                           : lines("Studio: ", studio.texts());
  return team + describe_additions("Hire: ", plan["hire"]) + describe_additions("New skill: ", plan["new_skills"]);
}

std::string describe_research(const Field& plan) {
  std::string text = "Goal:\n" + prose(plan["goal"].text(), "  ") + "Tasks of the first round:\n";
  for (const Field& task : plan["tasks"].items()) {
    text += lines("  ", {fmt::format("{} (on {})", task["id"].text(), join(task["sources"].texts()))}) +
            prose(task["objective"].text(), "      ") + lines("      query: ", task["queries"].texts());
  }
  return text + "It is complete when:\n" + prose(plan["completion_criteria"].text(), "  ") +
         listed("These queries, and any that the Researchers add, may go to: ", plan["sources"].texts());
}

} // namespace

std::string describe_plan(const Plan& plan) {
  const auto document = config::Document::of(plan.document);
  const Field root(document);
  if (plan.route == core::Route::research) {
    return describe_research(root);
  }
  std::string text =
      prose(root["reason"].text(), "") + describe_team(root) + lines("Schedule: ", plan.schedule_changes);
  if (!plan.cards.empty()) {
    text += root["workspace"].text() == "folder" ? "Tasks, in a folder of their own:\n"
                                                 : "Tasks, on a branch of their own:\n";
    const std::vector<Field> given = root["tasks"].items();
    auto next = given.begin();
    for (const core::Card& card : plan.cards) {
      text += card.role == core::Role::leader ? "" : describe_task(card, *next++);
    }
    if (plan.cards.back().role == core::Role::leader) {
      text += lines("The Leader reviews each deliverable and writes the final answer, by ", {plan.cards.back().agent});
    }
    text += root["verify"].texts().empty() ? "No command checks the result.\n" : "";
  }
  return text + commands("Setup, before each task: ", root["setup"].texts()) +
         commands("Check on the result: ", root["verify"].texts());
}

} // namespace agentd::engine
