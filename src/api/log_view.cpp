#include "agentd/api/log_view.hpp"

#include "agentd/engine/run_site.hpp"

namespace agentd::api {
namespace {

constexpr std::int64_t k_largest_log_part = 1U << 20U;

/// The most bytes that follow the first of a character in UTF-8.
constexpr std::size_t k_longest_tail = 3;

std::size_t next_character(std::string_view bytes, std::size_t from) {
  std::size_t at = std::min(from, bytes.size());
  while (at < std::min(from + k_longest_tail, bytes.size()) && (static_cast<unsigned char>(bytes[at]) >> 6U) == 2) {
    ++at;
  }
  return at;
}

} // namespace

Json log_view(const Call& call, const fs::path& folder, bool growing) {
  const fs::path file = engine::log_file(folder);
  const std::int64_t offset = call.integer("offset", 0);
  const std::size_t limit = std::min(call.integer("limit", k_largest_log_part), k_largest_log_part);
  const std::string bytes = platform::read_range(file, offset, limit + k_longest_tail);
  const std::size_t start = next_character(bytes, 0);
  const std::size_t end = next_character(bytes, limit);
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file, absent);
  return {{"text", bytes.substr(start, end - start)},
          {"offset", offset + start},
          {"next_offset", offset + end},
          {"size", absent ? 0 : size},
          {"growing", growing}};
}

std::vector<Parameter> with_log_range(std::vector<Parameter> parameters) {
  parameters.push_back({"offset", Type::integer, "The byte to start at."});
  parameters.push_back({"limit", Type::integer, "How many bytes, up to 1 MiB. A character is never cut."});
  return parameters;
}

} // namespace agentd::api
