#pragma once

#include "agentd/util/names.hpp"

#include <array>

namespace agentd::core {

/// What a request turned out to need: a reply, one Worker and the checks, a team, a change to agentd, or a search.
enum class Route { undecided, answer, quick, plan, system, research };
constexpr auto enum_names(Route /*unused*/) {
  return std::array{"undecided", "answer", "quick", "plan", "system", "research"};
}

/// The words that a run started from, and what was made of them.
struct Request {
  std::string text;
  bool approves_plan = false; ///< In advance.
  Route route = Route::undecided;
  std::string reason;           ///< For the route.
  bool planned = false;         ///< A plan has been approved.
  bool keeps_workspace = false; ///< Its plan cannot choose another.

  // The project's commands. They become the run's with its plan, so that none runs before the owner has seen it.
  Strings verify;
  Strings setup;

  // The base that the run takes if its plan is for a folder.
  std::string empty_commit;
  std::string empty_tree;
};

/// How far a question may be researched, and how far it has been.
struct Research {
  Strings sources; ///< Those that its plans may use.
  int max_iterations = 3;
  int iteration = 0; ///< The rounds of searching that have begun.
  int results_per_search = 5;
  bool canned = false; ///< Its searches are answered from a file in the run's folder.
};

/// Selected text in a run's result: in a task's report, in a file, or with neither in the final answer.
struct Quote {
  std::string text;
  std::string task;
  std::string file;
};

} // namespace agentd::core
