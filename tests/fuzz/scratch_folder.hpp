#pragma once

#include "agentd/platform/files.hpp"

namespace agentd::fuzz {

/// For parsers that read from the disk.
struct ScratchFolder {
  fs::path write(const std::string& name, std::string_view content) const {
    platform::write_file(folder.path() / name, content);
    return folder.path() / name;
  }

  platform::TemporaryFolder folder{fs::temp_directory_path()};
};

} // namespace agentd::fuzz
