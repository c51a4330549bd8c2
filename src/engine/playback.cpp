#include "agentd/engine/playback.hpp"

#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

struct Playbacks {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Playback>> by_run;
};

Playbacks& playbacks() {
  static Playbacks instance;
  return instance;
}

} // namespace

RecordedAttempt* Playback::attempt(const std::string& task_id, int number) {
  const auto found = m_recording.attempts.find({task_id, number});
  return found == m_recording.attempts.end() ? nullptr : &found->second;
}

Playback::Floor Playback::take_floor(const std::string& holder, const std::stop_token& also) {
  std::stop_source either;
  const std::stop_callback with_playback(stop(), [&] { either.request_stop(); });
  const std::stop_callback with_caller(also, [&] { either.request_stop(); });
  std::unique_lock lock(m_mutex);
  m_changed.wait(lock, either.get_token(), [&] { return m_offered_to == holder; });
  if (either.stop_requested()) {
    return nullptr;
  }
  m_offered_to.clear();
  m_is_taken = true;
  return {this, [](Playback* playback) {
            const std::lock_guard giving_back(playback->m_mutex);
            playback->m_is_taken = false;
            playback->m_changed.notify_all();
          }};
}

void Playback::offer_floor(const std::string& holder) {
  const std::lock_guard lock(m_mutex);
  m_offered_to = holder;
  m_changed.notify_all();
}

void Playback::await_floor() {
  std::unique_lock lock(m_mutex);
  m_changed.wait(lock, stop(), [&] { return m_offered_to.empty() && !m_is_taken; });
}

void Playback::diverge(core::Divergence divergence) {
  if (const std::lock_guard lock(m_mutex); !m_divergence && !m_stop.stop_requested()) {
    m_divergence = std::move(divergence);
  }
  m_stop.request_stop();
}

std::optional<core::Divergence> Playback::divergence() const {
  const std::lock_guard lock(m_mutex);
  return m_divergence;
}

std::vector<core::Studio> Playback::studios() const {
  const std::lock_guard lock(m_mutex);
  return m_studios;
}

void Playback::add_studios(const std::vector<core::Studio>& studios) {
  const std::lock_guard lock(m_mutex);
  for (const core::Studio& studio : studios) {
    std::erase_if(m_studios, [&](const core::Studio& earlier) { return earlier.name == studio.name; });
    m_studios.push_back(studio);
  }
}

bool changes_schedules(const core::Approval& approval) {
  return !approval.plan.empty() && !member(parse_json(approval.plan), "schedules").empty();
}

std::shared_ptr<Playback> playback_of(const std::string& run_id) {
  const std::lock_guard lock(playbacks().mutex);
  const auto found = playbacks().by_run.find(run_id);
  return found == playbacks().by_run.end() ? nullptr : found->second;
}

void set_playback(const std::string& run_id, std::shared_ptr<Playback> playback) {
  const std::lock_guard lock(playbacks().mutex);
  if (playback) {
    playbacks().by_run[run_id] = std::move(playback);
  } else {
    playbacks().by_run.erase(run_id);
  }
}

} // namespace agentd::engine
