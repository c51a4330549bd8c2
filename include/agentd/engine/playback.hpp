#pragma once

#include "agentd/core/message.hpp"
#include "agentd/engine/trail.hpp"
#include "agentd/util/duration.hpp"

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>

namespace agentd::engine {

/// The owner's notes reached the agent; it was told something; it asked its model; it called a tool.
enum class Beat { notes, told, model, tool };

/// One thing that the built-in agent did.
struct RecordedStep {
  Beat beat = Beat::told;
  core::Message message;
  Strings notes;
  Millis duration{};

  // Of a model call.
  std::string purpose;
  std::string request_hash;
  std::string code;
  std::string reason;
  bool retried = false; ///< Another try at the same request follows.

  bool started = false; ///< The tool was found, and set going.
};

/// Only its own attempt's job uses it.
struct RecordedAttempt {
  core::Attempt record;
  Trail trail;
  std::deque<RecordedStep> steps; ///< Those that are still to come.
  std::size_t turns_taken = 0;

  bool was_built_in() const { return !trail.outfits.empty(); }
  bool is_next(Beat beat) const { return !steps.empty() && steps.front().beat == beat; }
};

/// What the engine needs of a recording.
struct Recording {
  fs::path folder;             ///< The copy of the run's folder in the bundle.
  std::string original_folder; ///< Where that was.
  std::map<std::pair<std::string, int>, RecordedAttempt> attempts;
  Strings agents; ///< All that it names.

  fs::path folder_of(const std::string& task_id, int number) const {
    return folder / "attempts" / task_id / std::to_string(number);
  }
};

/// The run's checks have the floor under this name, which no task can have.
constexpr const char* k_checks_floor = "the checks";

/// Where a replay's conductor and its jobs meet. Whatever depended on timing in the original happens only while its
/// job has the floor, which the conductor gives out in the recorded order.
class Playback {
public:
  /// Gives the floor back when it ends.
  using Floor = std::shared_ptr<void>;

  explicit Playback(Recording recording) : m_recording(std::move(recording)) {}

  const Recording& recording() const { return m_recording; }
  RecordedAttempt* attempt(const std::string& task_id, int number);

  /// Blocks until `holder` is given the floor. Null if the playback stops first, or `also`.
  Floor take_floor(const std::string& holder, const std::stop_token& also = {});

  /// For the conductor: offers the floor, and takes back any earlier offer. "" offers it to nobody.
  void offer_floor(const std::string& holder);

  /// Blocks until the offer has been taken and the floor given back, or the playback stops.
  void await_floor();

  /// Stops the playback. The first divergence is the one that counts.
  void diverge(core::Divergence divergence);
  std::optional<core::Divergence> divergence() const;

  /// The user's studios as the attempts so far found them.
  std::vector<core::Studio> studios() const;
  void add_studios(const std::vector<core::Studio>& studios);

  std::stop_token stop() const { return m_stop.get_token(); }
  void request_stop() { m_stop.request_stop(); }

  // Only the store's writer thread uses these.
  std::optional<std::string> free_agent; ///< The one that may start a task in this change.
  std::int64_t time_spent_ms = 0;        ///< What counts against the run's time budget.

private:
  Recording m_recording;
  mutable std::mutex m_mutex;
  std::condition_variable_any m_changed;
  std::string m_offered_to;
  bool m_is_taken = false;
  std::optional<core::Divergence> m_divergence;
  std::vector<core::Studio> m_studios;
  std::stop_source m_stop;
};

/// Whether approving it would change a schedule, which a replay must not.
bool changes_schedules(const core::Approval& approval);

/// Null unless the run is following its recording now.
std::shared_ptr<Playback> playback_of(const std::string& run_id);

/// With null, the run has none any more.
void set_playback(const std::string& run_id, std::shared_ptr<Playback> playback);

} // namespace agentd::engine
