#pragma once

#include "agentd/util/text.hpp"

// What a patch or a shell line says that it will do to files. It cannot know what a program does by itself.
namespace agentd::core {

enum class Access {
  pass,   ///< It is named to a program, which may read it if it is a file at all.
  show,   ///< Its content is printed or copied.
  write,  ///< It is made or changed; where it is a link, its target is.
  remove, ///< It is deleted or moved away, with all below it.
};

struct FileUse {
  std::string path; ///< Absolute, below "~/", or from the folder where the call starts.
  Access access = Access::pass;
  std::string source;    ///< The name of what is copied or moved to `path`, which it keeps if that is a folder.
  bool wildcard = false; ///< The shell expands the path's last name.

  bool operator==(const FileUse&) const = default;
};

/// For the patches of Codex's `apply_patch`.
std::vector<FileUse> files_in_patch(std::string_view patch);

/// Leaves out paths that the shell computes. Throws `invalid_command`.
std::vector<FileUse> files_in_command(std::string_view line);

} // namespace agentd::core
