#pragma once

// The patches that models write.

#include "agentd/util/text.hpp"

#include <optional>
#include <stop_token>

namespace agentd::tools {

struct Hunk {
  Strings anchors; ///< Lines that come before it, such as a function's first.
  Strings lines;   ///< Each starts with ' ', '-' or '+'.
  bool at_end = false;
  std::optional<std::size_t> near_line; ///< From the header of a unified diff. Models miscount, so it is only a hint.
};

struct FilePatch {
  enum class Action { add, update, remove };

  Action action = Action::update;
  std::string path;
  std::string moved_to;
  std::string content; ///< Of an added file.
  std::vector<Hunk> hunks;
};

/// Reads Codex's patch format. Throws `tool_argument_invalid`, naming the line.
std::vector<FilePatch> parse_patch(std::string_view input);

/// Lines are looked for as they are, then less the spaces at their ends, then with ASCII for typographic punctuation.
/// Throws `patch_mismatch`.
std::string apply_hunks(std::string_view content, const FilePatch& patch, const std::stop_token& stop = {});

} // namespace agentd::tools
