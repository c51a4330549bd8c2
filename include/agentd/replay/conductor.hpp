#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/replay/script.hpp"

namespace agentd::replay {

/// Takes a replay through its cues, one at a time, and compares it with the original as it goes and at the end.
/// Returns the first divergence, if there is one. Each cue is either possible at once or a divergence, so it never
/// waits for anything but a job that is at work.
std::optional<core::Divergence> conduct(engine::Engine& engine, const core::Run& run, const Script& script,
                                        engine::Playback& playback);

} // namespace agentd::replay
