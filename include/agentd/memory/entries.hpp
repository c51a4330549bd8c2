#pragma once

// An entry is one line of a memory file: "- [2026-01-31 r4/t2] The text."

#include "agentd/memory/memory_files.hpp"
#include "agentd/util/names.hpp"

#include <array>

namespace agentd::memory {

/// The origin of what the user adds, which is never held back.
constexpr const char* k_by_user = "user";

struct Entry {
  std::string file;
  std::string text;
};

enum class Fate { stored, repeated, held };
constexpr auto enum_names(Fate /*unused*/) {
  return std::array{"stored", "repeated", "held"};
}

/// Throws `holds_secret`, `empty_entry`, `invalid_entry` or `entry_too_long`.
Fate add_entry(const fs::path& agent_folder, const Entry& entry, const std::string& origin, const Secrets& secrets);

/// One that looked like an injected instruction. It waits in HELD.md, which no model is shown.
struct HeldEntry {
  std::string id;
  std::string file; ///< Where it would go.
  std::string text; ///< With its date and origin.
};

std::vector<HeldEntry> held_entries(const fs::path& agent_folder, const Secrets& secrets);

enum class Verdict { accept, discard };

/// Throws `unknown_entry`.
HeldEntry settle_held(const fs::path& agent_folder, const std::string& id, Verdict verdict, const Secrets& secrets);

/// "- [2026-01-31 ORIGIN] TEXT\n"
std::string entry_line(const std::string& origin, const std::string& text);

} // namespace agentd::memory
