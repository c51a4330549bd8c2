#pragma once

#include "agentd/engine/drafts.hpp"
#include "agentd/http/server.hpp"
#include "agentd/platform/thread_pool.hpp"
#include "agentd/store/store.hpp"

#include <set>

namespace agentd::http {

/// Sends the event log to SSE clients. A client is only a position in the log: one that keeps up is fed from the
/// recent events in memory, one that lags reads the store a page at a time, and one that stalls costs a page:
/// 64 KiB and one more event.
class EventFeed {
public:
  EventFeed(Server& server, store::Store& store, engine::Drafts& drafts);
  EventFeed(const EventFeed&) = delete;
  EventFeed& operator=(const EventFeed&) = delete;
  ~EventFeed();

  /// Without `after`, from now on. With an empty `run_id`, every run's events.
  void subscribe(const std::shared_ptr<Exchange>& exchange, std::optional<std::int64_t> after,
                 const std::string& run_id, bool with_drafts);

private:
  struct Subscriber {
    std::shared_ptr<Exchange> exchange;
    std::string run_id;
    std::int64_t sent_up_to = 0;
    bool with_drafts = false;
    bool busy = false;
    std::size_t text_sent = 0; ///< Of its run's draft.
    std::size_t reasoning_sent = 0;
  };

  struct Frame {
    std::string run_id;
    std::string text;
  };

  void publish(const std::vector<store::Event>& events);
  void publish(const engine::DraftPiece& piece);
  void feed_draft(const std::shared_ptr<Subscriber>& subscriber);
  void feed(const std::shared_ptr<Subscriber>& subscriber);
  void catch_up(const std::shared_ptr<Subscriber>& subscriber);
  void send(const std::shared_ptr<Subscriber>& subscriber, std::string frames);

  Server& m_server;
  store::Store& m_store;
  engine::Drafts& m_source;
  std::map<std::string, engine::DraftPiece> m_drafts; ///< By run, all that has been written so far.
  std::set<std::shared_ptr<Subscriber>> m_subscribers;
  std::deque<Frame> m_recent; ///< With no gaps, up to `m_last_seq`.
  std::size_t m_recent_bytes = 0;
  std::int64_t m_last_seq;
  platform::ThreadPool m_readers{2};
};

} // namespace agentd::http
