#pragma once

#include "agentd/util/text.hpp"

#include <vector>

namespace agentd::core {

struct Member {
  std::string name;
  std::string description; ///< What to give it, for the Planner.
  std::string agent;       ///< "": the run's.
  std::string instructions;
  std::string soul; ///< What it has learned.
  Strings skills;   ///< By name: the studio's own, or installed ones.
};

/// A skill that was written for one studio. It goes into the prompts of the members that have it.
struct StudioSkill {
  std::string name;
  std::string description;
  std::string instructions;
};

/// A team with a memory.
struct Studio {
  std::string name;
  std::string scenario;
  Strings capabilities; ///< These three are newest first.
  Strings recent_topics;
  Strings user_facts;
  Member leader;
  std::vector<Member> members;
  std::vector<StudioSkill> skills;
  int runs = 0;
  std::string created_at;
  std::string active_at;

  /// The Leader too. Null if there is none of that name.
  const Member* find_member(std::string_view member_name) const;
};

} // namespace agentd::core
