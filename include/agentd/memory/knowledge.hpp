#pragma once

// The text files in an agent's knowledge/. Paths are relative to that. Links in it are never followed, and names that
// start with a dot are passed over.

#include "agentd/memory/passages.hpp"
#include "agentd/platform/files.hpp"

#include <stop_token>

namespace agentd::memory {

struct KnowledgeFile {
  std::string path;
  std::uint64_t size = 0;
  std::string problem; ///< Why it is not searched, or "".
  std::int64_t changed_at = 0;

  bool operator==(const KnowledgeFile&) const = default;
};

/// By path. No file is read, so one that is not text has no problem yet.
std::vector<KnowledgeFile> list_knowledge(const fs::path& agent_folder);

/// The same after reading them.
std::vector<KnowledgeFile> check_knowledge(const fs::path& agent_folder);

struct KnowledgeHits {
  std::vector<Passage> passages; ///< The best first.
  Strings left_out;              ///< "PATH (PROBLEM)"
};

KnowledgeHits search_knowledge(const fs::path& agent_folder, const std::string& query, std::size_t most,
                               const std::stop_token& stop);

/// As plain text. Throws `path_forbidden`, `file_not_found`, `file_too_large` or `not_text`.
std::string read_knowledge(const fs::path& agent_folder, const std::string& path);

KnowledgeFile save_knowledge(const fs::path& agent_folder, const std::string& path, const std::string& text);
void remove_knowledge(const fs::path& agent_folder, const std::string& path);

} // namespace agentd::memory
