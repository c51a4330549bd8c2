#include "agentd/platform/orphans.hpp"

#include "agentd/platform/files.hpp"

namespace agentd::platform {

Strings processes_marked(std::string_view program, const std::string& variable) {
  Strings pids;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string pid = entry.path().filename();
    try {
      if (pid.find_first_not_of("0123456789") == std::string::npos &&
          trim(read_file(entry.path() / "comm").value_or("")) == program &&
          contains(split(read_file(entry.path() / "environ").value_or(""), '\0'), variable)) {
        pids.push_back(pid);
      }
    } catch (const Error&) {
      continue; // It has just ended, or is another user's.
    }
  }
  return pids;
}

} // namespace agentd::platform
