#include "agentd/cli/output.hpp"

#include "agentd/cli/terminal.hpp"
#include "agentd/util/json.hpp"

#include <thread>

namespace agentd::cli {

void print_content(std::string_view content) {
  is_terminal(stdout) ? write_text(stdout, content) : write_raw(stdout, content);
}

void read_log(daemon::Link& link, const std::string& path, bool follow,
              const std::function<void(const std::string&)>& on_part) {
  for (std::size_t offset = 0;;) {
    const bool growing = follow && link.get(path + "limit=0")["growing"] == true;
    const std::string part = link.get_text(fmt::format("{}offset={}", path, offset));
    on_part(part);
    if (follow && std::ferror(stdout) != 0) {
      throw Error(ErrorKind::unavailable, "output_failed", "standard output was closed");
    }
    offset += part.size();
    if (part.empty() && !growing) {
      return;
    }
    std::this_thread::sleep_for(part.empty() ? k_log_poll_interval : Millis(0));
  }
}

std::string size_text(const Json& bytes) {
  constexpr double k_step = 1000;
  double size = bytes.get<double>();
  if (size < k_step) {
    return fmt::format("{} B", size);
  }
  for (const char* unit : {"kB", "MB"}) {
    if ((size /= k_step) < k_step) {
      return fmt::format("{:.1f} {}", size, unit);
    }
  }
  return fmt::format("{:.1f} GB", size / k_step);
}

} // namespace agentd::cli
