#include "agentd/http/event_feed.hpp"

#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

#include <algorithm>

namespace agentd::http {
namespace {

constexpr std::size_t k_recent_events = 1024;
constexpr std::int64_t k_page_events = 256;

std::string frame(const store::Event& event) {
  return fmt::format("id: {}\nevent: {}\ndata: {}\n\n", event.seq, event.type, event.json);
}

} // namespace

EventFeed::EventFeed(Server& server, store::Store& store, engine::Drafts& drafts)
    : m_server(server), m_store(store), m_source(drafts), m_last_seq(store.last_seq()) {
  m_source.set_listener(
      [this](engine::DraftPiece piece) { m_server.post([this, piece = std::move(piece)] { publish(piece); }); });
  m_store.set_listener([this](std::vector<store::Event> events) {
    m_server.post([this, events = std::move(events)]() mutable { publish(std::move(events)); });
  });
}

EventFeed::~EventFeed() {
  m_store.set_listener(nullptr);
  m_source.set_listener(nullptr);
}

void EventFeed::subscribe(const std::shared_ptr<Exchange>& exchange, std::optional<std::int64_t> after,
                          const std::string& run_id, bool with_drafts) {
  // A position past the end comes from a store that has been replaced.
  const std::int64_t end = m_store.last_seq();
  const auto subscriber =
      std::make_shared<Subscriber>(Subscriber{exchange, run_id, std::min(after.value_or(end), end), with_drafts});
  m_subscribers.insert(subscriber);
  exchange->begin_stream([this, subscriber] { m_subscribers.erase(subscriber); });
  feed(subscriber);
}

void EventFeed::publish(std::vector<store::Event> events) {
  m_last_seq = events.back().seq;
  const std::size_t kept = m_subscribers.empty() ? 0 : k_recent_events;
  std::ranges::move(events, std::back_inserter(m_recent));
  while (m_recent.size() > kept) {
    m_recent.pop_front();
  }
  for (const auto& subscriber : m_subscribers) {
    feed(subscriber);
  }
}

void EventFeed::publish(const engine::DraftPiece& piece) {
  const bool has_ended = piece.text.empty() && piece.reasoning.empty();
  if (has_ended) {
    m_drafts.erase(piece.run_id);
  } else {
    engine::DraftPiece& draft = m_drafts[piece.run_id];
    draft.task_id = piece.task_id;
    draft.text += piece.text;
    draft.reasoning += piece.reasoning;
  }
  for (const auto& subscriber : m_subscribers) {
    if (subscriber->run_id == piece.run_id && has_ended) {
      subscriber->text_sent = subscriber->reasoning_sent = 0;
    } else if (subscriber->run_id == piece.run_id) {
      feed(subscriber);
    }
  }
}

/// A client that lags gets all that it has missed as one piece.
void EventFeed::feed_draft(const std::shared_ptr<Subscriber>& subscriber) {
  const auto found = subscriber->with_drafts ? m_drafts.find(subscriber->run_id) : m_drafts.end();
  if (found == m_drafts.end()) {
    return;
  }
  const engine::DraftPiece& draft = found->second;
  const std::string text = draft.text.substr(std::exchange(subscriber->text_sent, draft.text.size()));
  const std::string reasoning =
      draft.reasoning.substr(std::exchange(subscriber->reasoning_sent, draft.reasoning.size()));
  if (!text.empty() || !reasoning.empty()) {
    const Json event = {{"type", "draft"},
                        {"run", subscriber->run_id},
                        {"task", draft.task_id},
                        {"data", {{"text", text}, {"reasoning", reasoning}}}};
    subscriber->busy = true;
    send(subscriber, fmt::format("event: draft\ndata: {}\n\n", dump_json(event)));
  }
}

void EventFeed::feed(const std::shared_ptr<Subscriber>& subscriber) {
  const std::int64_t behind = m_last_seq - subscriber->sent_up_to;
  if (subscriber->busy || !m_subscribers.contains(subscriber)) {
    return;
  }
  if (behind <= 0) {
    feed_draft(subscriber);
    return;
  }
  subscriber->busy = true;
  if (behind > static_cast<std::int64_t>(m_recent.size())) {
    catch_up(subscriber);
    return;
  }
  std::string frames;
  for (auto event = m_recent.end() - behind; event != m_recent.end(); ++event) {
    frames += subscriber->run_id.empty() || subscriber->run_id == event->run_id ? frame(*event) : "";
  }
  subscriber->sent_up_to = m_last_seq;
  send(subscriber, std::move(frames));
}

void EventFeed::catch_up(const std::shared_ptr<Subscriber>& subscriber) {
  m_readers.run([this, subscriber, after = subscriber->sent_up_to] {
    try {
      m_store.read([&](store::Reader& reader) {
        const auto events = reader.events(after, subscriber->run_id, k_page_events);
        std::string frames;
        for (const store::Event& event : events) {
          frames += frame(event);
        }
        m_server.post([this, subscriber, frames,
                       reached = events.size() < k_page_events ? reader.last_seq() : events.back().seq] {
          subscriber->sent_up_to = reached;
          send(subscriber, frames);
        });
      });
    } catch (const std::exception& error) {
      log::error(error.what());
      m_server.post([subscriber] { subscriber->exchange->end_stream(); }); // It will resume where it was.
    }
  });
}

void EventFeed::send(const std::shared_ptr<Subscriber>& subscriber, std::string frames) {
  const auto go_on = [this, subscriber] {
    subscriber->busy = false;
    feed(subscriber);
  };
  if (frames.empty() || !m_subscribers.contains(subscriber)) {
    go_on();
  } else {
    subscriber->exchange->send(std::move(frames), go_on);
  }
}

} // namespace agentd::http
