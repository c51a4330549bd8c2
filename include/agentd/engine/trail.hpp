#pragma once

#include "agentd/core/run.hpp"
#include "agentd/core/studio.hpp"
#include "agentd/platform/files.hpp"
#include "agentd/util/json_fwd.hpp"

// What a run leaves in its folder so that it can be replayed, beyond its records and events.
namespace agentd::engine {

constexpr const char* k_opening_file = "opening.json";

/// A run as it was opened. Plans and decisions change its settings and cards later.
struct Opening {
  core::Run run;
  std::vector<core::Card> cards;
  std::string folder; ///< The run's, which prompts may name.
};

/// What one turn of the built-in agent took from the user's machine.
struct Outfit {
  std::string instructions;
  std::string guidance;
  std::string memory;
  std::string date;
  std::string directory;
  Strings tools;
  std::int64_t tool_tokens = 0;
  std::string model;
  std::int64_t window = 0;
  std::int64_t summary_window = 0; ///< 0 unless it was needed.
  int max_steps = 0;
  int max_result_bytes = 0;
};

/// How an attempt ended that had gone wrong by the end of its turn.
struct Halt {
  core::AttemptStatus status = core::AttemptStatus::failed;
  std::string code;
  std::string reason;
  std::string feedback;
  bool worth_retrying = true;
  std::string stops_agent; ///< Why its agent is not started again, or "".
  std::optional<core::Approval> question;
};

/// Of one attempt.
struct Trail {
  std::vector<std::int64_t> prompted_at; ///< For each prompt, the last event before it was made.
  std::vector<Outfit> outfits;
  std::optional<Halt> halt;
  std::vector<core::Studio> studios; ///< The run's, and one that its decision names, as they were then.

  // The numbers of a conversation's snapshots.
  std::optional<std::size_t> folder_before;
  std::optional<std::size_t> folder_after;
};

void to_json(Json& out, const Opening& opening);
void from_json(const Json& in, Opening& opening);

void save_opening(const fs::path& run_folder, const core::Run& run, const std::vector<core::Card>& cards);

/// Empty if there is none, or a crash has cut it short.
Trail load_trail(const fs::path& attempt_folder);
void save_trail(const fs::path& attempt_folder, const Trail& trail);

/// Ties a stored attempt's tree, result and decision to the event that ended it.
std::string seal_of(const Json& attempt);

/// A prompt without what rightly differs in a replay: the run's folder, commit ids, and the studios and schedules
/// that the repository has at the time.
std::string steady_prompt(std::string_view text, const std::string& run_folder);

/// Without the section that has this title.
std::string without_section(std::string text, std::string_view title);

} // namespace agentd::engine
