#pragma once

#include "agentd/platform/files.hpp"

#include <functional>
#include <memory>

// Zip files of any size, written and read as streams.
namespace agentd::platform {

using BlockSink = std::function<void(std::string_view)>;

class ZipWriter {
public:
  explicit ZipWriter(const fs::path& file);

  /// `produce` is given the sink for the entry's bytes.
  void add(const std::string& name, const std::function<void(const BlockSink&)>& produce);

  /// Until then the file is no zip file.
  void finish();

private:
  std::unique_ptr<void, int (*)(void*)> m_zip;
};

/// Throws `damaged_zip`.
class ZipReader {
public:
  explicit ZipReader(const fs::path& file);

  /// Goes to the next entry and returns its name, which may be anything. Nothing after the last.
  std::optional<std::string> next();

  /// Gives the present entry's bytes, and checks their sum. Throws if it has more than `limit`.
  void read(std::uint64_t limit, const BlockSink& sink);

private:
  std::unique_ptr<void, int (*)(void*)> m_zip;
  std::uint64_t m_entries = 0;
  std::uint64_t m_visited = 0;
  std::uint64_t m_size = 0;
};

} // namespace agentd::platform
