#pragma once

#include <functional>
#include <mutex>
#include <string>

namespace agentd::engine {

/// More of a reply that a model is still writing. A piece with neither text ends the draft.
struct DraftPiece {
  std::string run_id;
  std::string task_id;
  std::string text;
  std::string reasoning;
};

/// Passes replies on as they are written. Only whole ones are stored: a commit for each token would be far too slow.
class Drafts {
public:
  using Listener = std::function<void(DraftPiece)>;

  /// It must not block.
  void set_listener(Listener listener) {
    const std::lock_guard lock(m_mutex);
    m_listener = std::move(listener);
  }

  void tell(DraftPiece piece) {
    const std::lock_guard lock(m_mutex);
    if (m_listener) {
      m_listener(std::move(piece));
    }
  }

private:
  std::mutex m_mutex;
  Listener m_listener;
};

} // namespace agentd::engine
