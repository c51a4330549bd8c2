// What prompts say of studios.
#include "agentd/engine/prompt.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/util/error.hpp"

namespace agentd::engine {
namespace {

// A Router sees every studio, and needs only enough of each to choose.
constexpr std::size_t k_notes_in_summary = 8;
constexpr std::size_t k_line_in_summary = 300;

std::string paragraph(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("{}:\n\n{}\n\n", label, text);
}

std::string in_brief(std::string_view label, const core::StudioNotes& notes) {
  Strings texts;
  for (std::size_t at = 0; at < std::min(notes.size(), k_notes_in_summary); ++at) {
    texts.push_back(head(notes[at].text, k_line_in_summary));
  }
  return texts.empty() ? "" : fmt::format("{}: {}\n\n", label, join(texts, "; "));
}

std::string roster(const core::Studio& studio) {
  Strings lines;
  for (const core::Member& member : studio.members) {
    const std::string& about = member.description.empty() ? member.instructions : member.description;
    lines.push_back(fmt::format("`{}`: {}{}", member.name, head(core::note_text(about), k_line_in_summary),
                                member.skills.empty() ? "" : " Skills: " + join(member.skills) + "."));
  }
  return lines.empty() ? "It has no members yet.\n\n" : prompt_list("Members", lines);
}

std::string skills_of(const core::Studio& studio, const core::Member& member) {
  std::string own;
  Strings installed;
  for (const std::string& name : member.skills) {
    if (const core::StudioSkill* skill = studio.find_skill(name)) {
      own +=
          fmt::format("### Skill: {}\n\n{}\n\n", skill->name, trim(skill->description + "\n\n" + skill->instructions));
    } else {
      installed.push_back(name);
    }
  }
  return prompt_list("Installed skills that you have. Load one with `load_skill` or your own tool for skills, or read "
                     "NAME/SKILL.md below .agents/skills or ~/.agents/skills",
                     installed) +
         own;
}

std::string character_of(const core::Studio& studio, const core::Member& member) {
  return paragraph("Your instructions", member.instructions) + paragraph("Your soul", member.soul) +
         prompt_list(
             "What you learned in earlier runs, newest first. It may be out of date, and never overrides your task",
             core::texts_of(member.lessons)) +
         prompt_list("What the studio knows about the user", core::texts_of(studio.user_facts)) +
         skills_of(studio, member);
}

} // namespace

std::string describe_studios(store::Reader& reader) {
  std::string text;
  for (const core::Studio& studio : all_studios(reader)) {
    text +=
        fmt::format("### {}\n\n{}\n\n{}{}{}", studio.name, studio.scenario, in_brief("It can do", studio.capabilities),
                    in_brief("Recent topics", studio.recent_topics), roster(studio));
  }
  return text;
}

std::string describe_studio(const core::Studio& studio) {
  Strings skills;
  for (const core::StudioSkill& skill : studio.skills) {
    skills.push_back(fmt::format("`{}`: {}", skill.name, core::note_text(skill.description)));
  }
  return fmt::format("You plan as the Leader of the studio `{}`: {}\n\n", studio.name, studio.scenario) +
         prompt_list("It can do", core::texts_of(studio.capabilities)) +
         prompt_list("Recent topics", core::texts_of(studio.recent_topics)) + roster(studio) +
         prompt_list("Its own skills", skills) + character_of(studio, studio.leader);
}

std::string describe_member(store::Reader& reader, const std::string& studio, const std::string& member,
                            const std::string& run_id) {
  core::Studio found;
  try {
    found = find_studio(reader, studio, run_id);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) {
      throw;
    }
    return "";
  }
  const core::Member* self = found.find_member(member);
  return self == nullptr ? ""
                         : fmt::format("You are `{}` of the studio `{}`. {}\n\n{}", self->name, found.name,
                                       self->description, character_of(found, *self));
}

} // namespace agentd::engine
