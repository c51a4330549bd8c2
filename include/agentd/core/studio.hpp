#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

#include <cstdint>
#include <vector>

namespace agentd::core {

constexpr const char* k_leader = "leader";

/// One line of a studio's memory.
struct StudioNote {
  std::string text;
  std::string run; ///< That taught it; "" if the user wrote it.

  bool operator==(const StudioNote&) const = default;
};

/// Newest first.
using StudioNotes = std::vector<StudioNote>;

struct Member {
  std::string name;
  std::string description; ///< What to give it, for the Planner.
  std::string agent;       ///< "": the run's.
  std::string instructions;
  std::string soul;    ///< The part that the user wrote, which no run changes.
  StudioNotes lessons; ///< The part that runs add to.
  Strings skills;      ///< By name: the studio's own, or installed ones.

  bool operator==(const Member&) const = default;
};

/// A skill that was written for one studio. It goes into the prompts of the members that have it.
struct StudioSkill {
  std::string name;
  std::string description;
  std::string instructions;

  bool operator==(const StudioSkill&) const = default;
};

/// A team with a memory.
struct Studio {
  std::string name;
  std::string scenario;
  StudioNotes capabilities;
  StudioNotes recent_topics;
  StudioNotes user_facts;
  Member leader{.name = k_leader};
  std::vector<Member> members;
  std::vector<StudioSkill> skills;
  std::int64_t revision = 0; ///< Rises with each change; 0 until it is stored.
  std::string created_at;
  std::string active_at; ///< When it last learned from a run.

  /// In any letter case, and the Leader too. Null if there is none of that name.
  const Member* find_member(std::string_view member_name) const;
  Member* find_member(std::string_view member_name);
  const StudioSkill* find_skill(std::string_view skill_name) const;
  Strings member_names() const;

  /// Removes all that the run has taught it.
  void forget(const std::string& run_id);

  bool operator==(const Studio&) const = default;
};

/// A text as a note has it: on one line, with single spaces.
std::string note_text(std::string_view text);

/// The note that says the same, but for letter case and a closing full stop; else `notes.end()`.
StudioNotes::const_iterator find_note(const StudioNotes& notes, std::string_view text);

/// Puts the note first, or the one that says so already. Of those that runs taught, the `most` newest stay; the user's
/// all do.
void remember(StudioNotes& notes, StudioNote note, std::size_t most);

Strings texts_of(const StudioNotes& notes);

void to_json(Json& out, const Studio& studio);
void from_json(const Json& in, Studio& studio);

} // namespace agentd::core
