#include "agentd/engine/activity.hpp"

#include "agentd/core/json.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

constexpr std::uintmax_t k_largest_file = 16U << 20U;
constexpr std::size_t k_longest_step_title = 300;
constexpr std::size_t k_longest_detail = 4000;
constexpr std::size_t k_read_bytes = 1U << 20U;

fs::path activity_file(const git::Repository& repository, const AttemptKey& key) {
  return attempt_folder(repository, key) / "activity.jsonl";
}

} // namespace

void record_step(const git::Repository& repository, const AttemptKey& key, core::Step step) {
  const fs::path file = activity_file(repository, key);
  std::error_code absent;
  if (fs::file_size(file, absent) >= k_largest_file && !absent) {
    return;
  }
  step.title = head(first_line(step.title), k_longest_step_title);
  step.detail = head(step.detail, k_longest_detail);
  step.time = platform::timestamp();
  platform::open_for_append(file).write(dump_json(step) + "\n");
}

Activity read_activity(const git::Repository& repository, const AttemptKey& key, std::uint64_t offset,
                       std::size_t limit) {
  const std::string text = platform::read_range(activity_file(repository, key), offset, k_read_bytes);
  Activity activity;
  std::size_t start = 0;
  for (std::size_t end = text.find('\n'); end != std::string::npos && activity.steps.size() < limit;
       end = text.find('\n', start)) {
    // A crash can leave half a line.
    if (const Json step = Json::parse(text.substr(start, end - start), nullptr, false); step.is_object()) {
      activity.steps.push_back(step.get<core::Step>());
    }
    start = end + 1;
  }
  activity.end = offset + start;
  activity.has_more = text.size() == k_read_bytes || text.find('\n', start) != std::string::npos;
  return activity;
}

} // namespace agentd::engine
