#include "agentd/core/studio.hpp"

#include "agentd/util/json.hpp"

#include <algorithm>
#include <utility>

namespace agentd::core {
namespace {

std::string gist_of(std::string_view text) {
  return lower(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
}

template <typename Named>
const Named* find_named(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find_if(all, [&](const Named& one) { return lower(one.name) == lower(name); });
  return found == all.end() ? nullptr : &*found;
}

} // namespace

AGENTD_JSON_FIELDS(StudioNote, text, run)
AGENTD_JSON_FIELDS(Member, name, description, agent, instructions, soul, lessons, skills)
AGENTD_JSON_FIELDS(StudioSkill, name, description, instructions)
AGENTD_JSON_FIELDS(Studio, name, scenario, capabilities, recent_topics, user_facts, leader, members, skills, revision,
                   created_at, active_at)

const Member* Studio::find_member(std::string_view member_name) const {
  return lower(member_name) == k_leader ? &leader : find_named(members, member_name);
}

Member* Studio::find_member(std::string_view member_name) {
  return const_cast<Member*>(std::as_const(*this).find_member(member_name));
}

const StudioSkill* Studio::find_skill(std::string_view skill_name) const {
  return find_named(skills, skill_name);
}

Strings Studio::member_names() const {
  Strings names;
  for (const Member& member : members) {
    names.push_back(member.name);
  }
  return names;
}

void Studio::forget(const std::string& run_id) {
  std::vector<StudioNotes*> lists = {&capabilities, &recent_topics, &user_facts, &leader.lessons};
  for (Member& member : members) {
    lists.push_back(&member.lessons);
  }
  for (StudioNotes* notes : lists) {
    std::erase_if(*notes, [&](const StudioNote& note) { return note.run == run_id; });
  }
}

std::string note_text(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, ' ');
  return join(split(spaced, ' '), " ");
}

StudioNotes::const_iterator find_note(const StudioNotes& notes, std::string_view text) {
  const std::string gist = gist_of(text);
  return std::ranges::find_if(notes, [&](const StudioNote& note) { return gist_of(note.text) == gist; });
}

void remember(StudioNotes& notes, StudioNote note, std::size_t most) {
  if (const auto known = find_note(notes, note.text); known != notes.end()) {
    note = *known;
    notes.erase(known);
  }
  notes.insert(notes.begin(), std::move(note));
  std::size_t taught = 0;
  for (auto kept = notes.begin(); kept != notes.end();) {
    kept = !kept->run.empty() && ++taught > most ? notes.erase(kept) : std::next(kept);
  }
}

Strings texts_of(const StudioNotes& notes) {
  Strings texts;
  for (const StudioNote& note : notes) {
    texts.push_back(note.text);
  }
  return texts;
}

} // namespace agentd::core
