#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::runtimes {

/// The file of JSON lines in which a CLI keeps a conversation. It holds figures that the CLI's output lacks.
class SessionFile {
public:
  /// The file lies somewhere below `folder`, and its name ends in the id and ".jsonl". It need not exist yet.
  SessionFile(fs::path folder, const std::string& session_id)
      : m_folder(std::move(folder)), m_ending(session_id + ".jsonl") {}

  /// Reads the end of the file again, and returns whether it has changed.
  bool refresh();

  /// The last whole line there that has this "type" at any depth, or null.
  Json last_record(std::string_view type) const;

private:
  fs::path m_folder;
  std::string m_ending;
  fs::path m_file;
  std::uintmax_t m_size = 0;
  std::string m_end;
};

} // namespace agentd::runtimes
