#include "agentd/config/studio_file.hpp"

#include "agentd/config/run_file.hpp"
#include "agentd/config/yaml_text.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <cctype>

namespace agentd::config {
namespace {

constexpr std::size_t k_longest_name = 64;
constexpr std::size_t k_longest_line = 1000;
constexpr std::size_t k_longest_text = 16U << 10U;
constexpr std::size_t k_most_members = 20;
constexpr std::size_t k_most_skills = 20;
constexpr std::size_t k_most_own_notes = 100;

void require_map(const Field& field, std::string_view what, std::string_view example) {
  if (!field.is_map()) {
    field.fail("invalid_value", fmt::format("{} is a map such as {}", what, example));
  }
}

std::string bounded_text(const Field& field, std::size_t longest) {
  std::string text = replace_all(field.text(), "\r\n", "\n");
  if (text.size() > longest) {
    field.fail("too_large", fmt::format("this text has {} bytes, and may have {}", text.size(), longest));
  }
  return text;
}

void edit_text(std::string& text, const Field& field, std::size_t longest) {
  if (field.exists()) {
    text = bounded_text(field, longest);
  }
}

/// A note whose text is unchanged keeps its origin, and any other is the user's.
void edit_notes(core::StudioNotes& notes, const Field& field) {
  if (!field.exists()) {
    return;
  }
  core::StudioNotes edited;
  std::size_t own = 0;
  for (const Field& item : field.items()) {
    const bool has_origin = item.is_map() && item["text"].exists();
    const std::string text = core::note_text(bounded_text(has_origin ? item["text"] : item, k_longest_line));
    if (text.empty() || core::find_note(edited, text) != edited.end()) {
      continue;
    }
    const auto known = std::ranges::find(notes, text, &core::StudioNote::text);
    edited.push_back({text, known == notes.end() ? "" : known->run});
    if (edited.back().run.empty() && ++own > k_most_own_notes) {
      item.fail("too_large", fmt::format("a list may have {} notes of your own", k_most_own_notes));
    }
  }
  notes = std::move(edited);
}

/// A member that `before` has goes on from there.
void add_member_from(core::Studio& studio, const Field& field, const core::Studio& before, const Strings& agent_names) {
  require_map(field, "a member", "{name: analyst, description: Works with numbers}");
  const std::string name = read_studio_name(field["name"], "member");
  if (studio.find_member(name) != nullptr) {
    field["name"].fail("duplicate_member",
                       fmt::format(R"(the studio "{}" already has a member "{}")", studio.name, name));
  }
  if (studio.members.size() >= k_most_members) {
    field.fail("too_large", fmt::format("a studio may have {} members", k_most_members));
  }
  const core::Member* known = before.find_member(name);
  core::Member member = known != nullptr ? *known : core::Member();
  member.name = name;
  edit_member(member, field, agent_names);
  studio.members.push_back(std::move(member));
}

} // namespace

std::string read_studio_name(const Field& field, std::string_view what) {
  std::string name = core::note_text(field.text());
  if (name.empty()) {
    field.fail("invalid_value", fmt::format(R"(a {} needs a "name")", what));
  }
  const auto is_wordy = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) != 0; };
  if (name.size() > k_longest_name || !is_wordy(name.front()) ||
      !std::ranges::all_of(name, [&](char c) { return is_wordy(c) || c == ' ' || c == '_' || c == '-' || c == '.'; })) {
    field.fail("invalid_value",
               fmt::format(R"("{}" cannot be a {}'s name: it starts with a letter or digit, goes on with those, )"
                           R"(spaces, "_", "-" and ".", and has at most {} bytes)",
                           head(name, k_longest_name), what, k_longest_name));
  }
  return name;
}

void edit_studio(core::Studio& studio, const Field& root, const Strings& agent_names) {
  require_map(root, "a studio", "{name: research, scenario: Market studies, members: [...]}");
  // The last row is what the API shows besides, so that its reply can be sent back.
  root.allow_only({"name", "template", "scenario", "capabilities", "recent_topics", "user_facts", "leader", "members",
                   "skills", //
                   "revision", "stored", "runs", "created_at", "active_at"});
  const core::Studio before = studio;
  edit_text(studio.scenario, root["scenario"], k_longest_line);
  edit_notes(studio.capabilities, root["capabilities"]);
  edit_notes(studio.recent_topics, root["recent_topics"]);
  edit_notes(studio.user_facts, root["user_facts"]);
  if (root["leader"].has_value()) {
    edit_member(studio.leader, root["leader"], agent_names);
  }
  if (root["members"].exists()) {
    studio.members.clear();
  }
  for (const Field& field : root["members"].items()) {
    add_member_from(studio, field, before, agent_names);
  }
  if (root["skills"].exists()) {
    studio.skills.clear();
  }
  for (const Field& field : root["skills"].items()) {
    add_skill(studio, field);
  }
  if (studio.scenario.empty()) {
    root["scenario"].fail("invalid_value", R"(a studio needs a "scenario", which says what work it is for)");
  }
}

void edit_member(core::Member& member, const Field& field, const Strings& agent_names) {
  require_map(field, "a member", "{instructions: Cite every source}");
  field.allow_only({"name", "description", "agent", "instructions", "soul", "lessons", "skills", "revision"});
  if (lower(core::note_text(field["name"].text(member.name))) != lower(member.name)) {
    field["name"].fail("invalid_value", fmt::format(R"(the member "{}" cannot be renamed)", member.name));
  }
  edit_text(member.description, field["description"], k_longest_line);
  edit_text(member.instructions, field["instructions"], k_longest_text);
  edit_text(member.soul, field["soul"], k_longest_text);
  edit_notes(member.lessons, field["lessons"]);
  // An agent that has since left the user's config must not stand in the way of other edits.
  if (field["agent"].exists() && lower(field["agent"].text()) != member.agent) {
    check_agent_name(field["agent"], agent_names);
    member.agent = lower(field["agent"].text());
  }
  if (field["skills"].exists()) {
    member.skills.clear();
  }
  for (const Field& skill : field["skills"].items()) {
    append_new(member.skills, {read_studio_name(skill, "skill")});
    if (member.skills.size() > k_most_skills) {
      skill.fail("too_large", fmt::format("a member may have {} skills", k_most_skills));
    }
  }
  if (member.name != core::k_leader && member.description.empty() && member.instructions.empty()) {
    field.fail("invalid_value", fmt::format(R"(the member "{}" needs a "description" or "instructions")", member.name));
  }
}

void add_member(core::Studio& studio, const Field& field, const Strings& agent_names) {
  add_member_from(studio, field, {}, agent_names);
}

std::string add_skill(core::Studio& studio, const Field& field) {
  require_map(field, "a skill", "{name: citing, description: When to use it, instructions: What to do}");
  field.allow_only({"name", "description", "instructions", "members"});
  const core::StudioSkill skill{read_studio_name(field["name"], "skill"),
                                bounded_text(field["description"], k_longest_line),
                                bounded_text(field["instructions"], k_longest_text)};
  if (studio.find_skill(skill.name) != nullptr) {
    field["name"].fail("duplicate_skill",
                       fmt::format(R"(the studio "{}" already has a skill "{}")", studio.name, skill.name));
  }
  if (skill.instructions.empty()) {
    field.fail("invalid_value", fmt::format(R"(the skill "{}" needs "instructions")", skill.name));
  }
  if (studio.skills.size() >= k_most_skills) {
    field.fail("too_large", fmt::format("a studio may have {} skills of its own", k_most_skills));
  }
  for (const Field& holder : field["members"].items()) {
    core::Member* member = studio.find_member(holder.text());
    if (member == nullptr) {
      holder.fail_choice("member", studio.member_names());
    }
    append_new(member->skills, {skill.name});
  }
  studio.skills.push_back(skill);
  return skill.name;
}

bool replaces_what_runs_add(const Field& edit) {
  const auto has = [&](const char* key) { return edit[key].exists(); };
  return has("capabilities") || has("recent_topics") || has("user_facts") || has("members") || has("lessons") ||
         (edit["leader"].is_map() && edit["leader"]["lessons"].exists());
}

std::string studio_as_yaml(const core::Studio& studio) {
  Json file = studio;
  file.erase("created_at");
  file.erase("active_at");
  file["capabilities"] = core::texts_of(studio.capabilities);
  file["recent_topics"] = core::texts_of(studio.recent_topics);
  file["user_facts"] = core::texts_of(studio.user_facts);
  file["leader"]["lessons"] = core::texts_of(studio.leader.lessons);
  for (std::size_t at = 0; at < studio.members.size(); ++at) {
    file["members"][at]["lessons"] = core::texts_of(studio.members[at].lessons);
  }
  return as_yaml(file, {"name", "revision", "scenario", "description", "agent", "instructions", "soul", "capabilities",
                        "recent_topics", "user_facts"});
}

} // namespace agentd::config
