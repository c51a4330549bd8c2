#include "agentd/cli/output_file.hpp"

#include "agentd/util/error.hpp"

#include <fmt/format.h>

namespace agentd::cli {

void require_writable(std::string_view option, const fs::path& file) {
  try {
    const bool existed = fs::exists(fs::symlink_status(file));
    fs::create_directories(fs::absolute(file).parent_path());
    platform::open_for_append(fs::absolute(file));
    if (!existed) {
      fs::remove(file);
    }
  } catch (const std::exception& error) {
    throw bad_input("invalid_argument", fmt::format("--{} cannot be written: {}", option, error.what()));
  }
}

} // namespace agentd::cli
