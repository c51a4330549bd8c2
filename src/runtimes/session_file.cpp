#include "agentd/runtimes/session_file.hpp"

#include "agentd/runtimes/json_lines.hpp"
#include "agentd/util/json.hpp"

namespace agentd::runtimes {
namespace {

constexpr std::uintmax_t k_bytes_read = 512U << 10U;

fs::path find_file(const fs::path& folder, const std::string& ending) {
  constexpr int k_deepest = 3; // sessions/YEAR/MONTH/DAY
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().native().ends_with(ending)) {
      return entry->path();
    }
    if (entry.depth() == k_deepest) {
      entry.disable_recursion_pending();
    }
  }
  return {};
}

} // namespace

bool SessionFile::refresh() {
  if (m_file.empty()) {
    m_file = find_file(m_folder, m_ending);
  }
  std::error_code error;
  const std::uintmax_t size = fs::file_size(m_file, error);
  if (error || size == std::exchange(m_size, size)) {
    return false;
  }
  try {
    m_end = platform::read_range(m_file, size - std::min(size, k_bytes_read), k_bytes_read);
  } catch (const Error&) {
    return false; // The file is the agent's; without it, the figures stay as they were.
  }
  m_end.resize(m_end.rfind('\n') + 1);
  return true;
}

Json SessionFile::last_record(std::string_view type) const {
  Json record;
  if (const std::size_t found = m_end.rfind(fmt::format(R"("type":"{}")", type)); found != std::string::npos) {
    const std::size_t start = m_end.rfind('\n', found) + 1;
    JsonLines([&](const Json& object) {
      record = object;
    }).read(std::string_view(m_end).substr(start, m_end.find('\n', found) + 1 - start));
  }
  return record;
}

} // namespace agentd::runtimes
