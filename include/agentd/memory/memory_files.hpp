#pragma once

// The memory files of one agent, which daemons, threads and the user's editor share.

#include "agentd/memory/passages.hpp"
#include "agentd/platform/folder_lock.hpp"
#include "agentd/util/secrets.hpp"

#include <functional>

namespace agentd::memory {

constexpr const char* k_facts = "MEMORY.md";
constexpr const char* k_user = "USER.md";
constexpr const char* k_history = "HISTORY.md";
constexpr const char* k_held = "HELD.md";

/// The three that are searched and edited.
const Strings& memory_file_names();

/// One of those, from such as "user" or "Memory.md". Throws `unknown_memory_file`.
std::string memory_file_name(const std::string& written);

/// A file as it may be shown: plain text, with secrets masked.
struct MemoryFile {
  std::string name;
  std::string text;
  std::string version;
  std::string problem; ///< Why it cannot be read, or "".
};

MemoryFile read_memory(const fs::path& agent_folder, const std::string& name, const Secrets& secrets);

/// Stores the user's own text. Throws `holds_secret`, or `memory_changed` unless `version` is the present one or "".
MemoryFile save_memory(const fs::path& agent_folder, const std::string& name, std::string_view text,
                       const std::string& version, const Secrets& secrets);

/// The lines that best match, with secrets masked.
std::vector<Passage> search_memory(const fs::path& agent_folder, const std::string& query, std::size_t most,
                                   const Secrets& secrets);

/// The right to write to the files. Others wait for it, so it is never held while a model answers.
class MemoryEdit {
public:
  explicit MemoryEdit(const fs::path& agent_folder) : m_folder(agent_folder), m_lock(agent_folder) {}

  /// As plain text. Throws `memory_file_unusable`.
  std::string read(const std::string& name) const;

  /// Replaces a file in one durable step, keeping its kind of line ends. If an editor saves it meanwhile, `change` is
  /// asked again.
  void update(const std::string& name, const std::function<std::string(const std::string& text)>& change) const;

  /// A full HISTORY.md is first moved to history/.
  void append(const std::string& name, const std::string& lines) const;

private:
  void archive_history() const;

  fs::path m_folder;
  platform::FolderLock m_lock;
};

} // namespace agentd::memory
