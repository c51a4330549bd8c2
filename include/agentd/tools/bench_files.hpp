#pragma once

#include "agentd/platform/rooted_folder.hpp"
#include "agentd/tools/arguments.hpp"

namespace agentd::tools {

/// The files of a workbench, for the length of one call.
class BenchFiles {
public:
  static constexpr std::size_t k_max_text_bytes = 8U << 20U;

  explicit BenchFiles(const Workbench& bench) : m_bench(bench), m_folder(bench.root) {}

  const platform::RootedFolder& folder() const { return m_folder; }

  /// The real path of a name that may be used so. Throws `path_forbidden`.
  std::string admit(const std::string& name, FileAccess access) const;

  /// The same for a folder to look or work in.
  std::string admit_folder(const std::string& name) const;

  /// A folder's entries, less git's own and the hidden ones.
  std::vector<platform::FolderEntry> visible_entries(const std::string& path) const;

  /// Throws unless there is a plain file.
  platform::FolderEntry plain_file(const std::string& path) const;

  /// The content as it is stored. Throws `file_too_large` or `file_binary`.
  std::string read_text(const std::string& path) const;

private:
  const Workbench& m_bench;
  platform::RootedFolder m_folder;
};

inline std::string path_in(const std::string& folder, const std::string& name) {
  return folder.empty() ? name : folder + "/" + name;
}

bool looks_binary(std::string_view content);

using FileToolBody = std::string (*)(const BenchFiles&, const config::Field& arguments, const std::stop_token&);

ToolBody on_files(const Workbench& bench, FileToolBody body);

AgentTool search_tool(const Workbench& bench);

} // namespace agentd::tools
