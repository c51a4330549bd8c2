#pragma once

#include "agentd/engine/playback.hpp"
#include "agentd/trace/state.hpp"
#include "agentd/util/json.hpp"

// A bundle, read as what is to happen in which order.
namespace agentd::replay {

enum class CueKind {
  start,    ///< An attempt starts.
  step,     ///< It makes its prompt, asks its model or calls a tool.
  end,      ///< It is merged and ends.
  checks,   ///< The run's checks end.
  base,     ///< A check on the base commit ends.
  act,      ///< See engine/acts.hpp.
  message,  ///< The user writes in a conversation.
  note,     ///< The owner's note that is still unread when the replay goes live.
  request,  ///< An approval is asked for.
  decision, ///< It is approved or denied.
  finding,  ///< One is raised, closed or reopened.
  waiver,
  search
};

/// Something whose place among the others depended on timing or on a person.
struct Cue {
  CueKind kind = CueKind::step;
  std::string task;
  int attempt = 0;
  Json data; ///< That of its event; for a search, the search.
};

struct Script {
  engine::Opening opening;
  trace::State original;
  std::vector<Cue> cues;
  engine::Recording recording;
  std::optional<core::Divergence> flaw; ///< Where the recording contradicts itself.
  bool is_masked = false;
};

/// `bundle` is a folder whose digests hold. With `from`, the cues end where that task first started, but for those of
/// the attempts that were under way. Throws `not_replayable`, `bundle_unusable` or `unknown_task`.
Script read_script(const fs::path& bundle, const std::string& from);

/// Throws `bundle_unusable` unless each is one of the cards or an earlier task.
void require_dependencies(const std::vector<core::Card>& cards, const core::TaskGraph& earlier);

/// Throws `not_replayable`, with the reason.
void require_replayable(const core::Run& run);

/// Throws `too_large` if a file of the bundle that a replay reads into memory is over the limit.
void require_readable_sizes(const fs::path& bundle);

} // namespace agentd::replay
