#include "agentd/cli/output_file.hpp"

#include "agentd/util/error.hpp"

#include <fmt/format.h>

#include <vector>

namespace agentd::cli {
namespace {

fs::path named_path(const Invocation& invocation, const std::string& key) {
  return invocation.folder / invocation.value(key);
}

} // namespace

fs::path destination(const Invocation& invocation, const std::string& key) {
  if (invocation.value(key).empty()) {
    throw bad_input("usage", fmt::format("--{} needs a name", key));
  }
  return fs::absolute(named_path(invocation, key));
}

bool goes_to_file(const Invocation& invocation) {
  return invocation.has("output") && invocation.value("output") != "-";
}

void require_file_name(const Invocation& invocation) {
  const fs::path file = named_path(invocation, "output");
  if (!file.has_filename() || fs::is_directory(file)) {
    throw bad_input("invalid_argument", fmt::format(R"(-o needs the name of a file, not "{}")", file.string()));
  }
}

void require_writable(const Invocation& invocation, const std::string& key) {
  const fs::path file = destination(invocation, key);
  try {
    const fs::path real = fs::weakly_canonical(file);
    std::vector<fs::path> absent;
    for (fs::path path = real; !fs::exists(fs::symlink_status(path)); path = path.parent_path()) {
      absent.push_back(path);
    }
    platform::open_for_append(real);
    for (const fs::path& made : absent) {
      fs::remove(made);
    }
  } catch (const std::exception& error) {
    throw bad_input("invalid_argument", fmt::format("--{} cannot be written: {}", key, error.what()));
  }
}

} // namespace agentd::cli
