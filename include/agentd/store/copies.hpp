#pragma once

#include "agentd/platform/files.hpp"

#include <vector>

// A store's file as a whole. These may be used while a daemon has it open.
namespace agentd::store {

/// Writes what was committed at one moment to a new file. Changes go on meanwhile.
void copy_store(const fs::path& file, const fs::path& copy);

/// Throws `store_error` unless SQLite finds the file sound.
void check_store(const fs::path& file);

struct Occupancy {
  bool is_empty = true; ///< It has no run, schedule, studio, note or evaluation.
  std::vector<std::string> running;
};

/// A store that cannot be read counts as not empty.
Occupancy occupancy_of(const fs::path& file);

} // namespace agentd::store
