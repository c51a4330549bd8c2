#pragma once

#include "agentd/importers/imported_run.hpp"
#include "agentd/platform/files.hpp"

// The importers for Task Master, Beads and Backlog.md.
namespace agentd::importers {

enum class Format { scripts, task_master, beads, backlog };
constexpr auto enum_names(Format /*unused*/) {
  return std::array{"the multi-agent scripts", "Task Master", "Beads", "Backlog.md"};
}

struct Source {
  Format format = Format::scripts;
  fs::path path;
};

/// `path` is a tracker's file or folder, or a project that holds one. Throws `nothing_to_import` or
/// `ambiguous_import`.
Source find_source(const fs::path& path);

/// Only reads. No task has a scope. What is not kept is named in the warnings; if that leaves no task, it throws
/// `nothing_to_import`.
ImportedRun read_tracker(const Source& source);

} // namespace agentd::importers
