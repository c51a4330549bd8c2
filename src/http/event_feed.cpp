#include "agentd/http/event_feed.hpp"

#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

#include <algorithm>

namespace agentd::http {
namespace {

constexpr std::size_t k_recent_bytes = 1U << 20U;
constexpr std::size_t k_page_bytes = 64U << 10U;
constexpr std::size_t k_events_in_one_read = 32; // Any of them may be large.

std::string frame(const store::Event& event) {
  return fmt::format("id: {}\nevent: {}\ndata: {}\n\n", event.seq, event.type, event.json);
}

struct Page {
  std::string frames;
  std::int64_t reached = 0;
};

Page read_page(store::Reader& reader, std::int64_t after, const std::string& run_id) {
  Page page{.reached = after};
  for (;;) {
    const auto events = reader.events(page.reached, run_id, k_events_in_one_read);
    for (const store::Event& event : events) {
      page.frames += frame(event);
      page.reached = event.seq;
      if (page.frames.size() >= k_page_bytes) {
        return page;
      }
    }
    if (events.size() < k_events_in_one_read) {
      page.reached = reader.last_seq();
      return page;
    }
  }
}

} // namespace

EventFeed::EventFeed(Server& server, store::Store& store, engine::Drafts& drafts)
    : m_server(server), m_store(store), m_source(drafts), m_last_seq(store.last_seq()) {
  m_source.set_listener(
      [this](engine::DraftPiece piece) { m_server.post([this, piece = std::move(piece)] { publish(piece); }); });
  m_store.set_listener([this](std::vector<store::Event> events) {
    m_server.post([this, events = std::move(events)] { publish(events); });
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

void EventFeed::publish(const std::vector<store::Event>& events) {
  m_last_seq = events.back().seq;
  if (m_subscribers.empty()) {
    m_recent.clear();
    m_recent_bytes = 0;
    return;
  }
  for (const store::Event& event : events) {
    m_recent.push_back({event.run_id, frame(event)});
    m_recent_bytes += m_recent.back().text.size();
    while (m_recent_bytes > k_recent_bytes) {
      m_recent_bytes -= m_recent.front().text.size();
      m_recent.pop_front();
    }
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
  for (auto next = m_recent.end() - behind; next != m_recent.end() && frames.size() < k_page_bytes; ++next) {
    if (subscriber->run_id.empty() || subscriber->run_id == next->run_id) {
      frames += next->text;
    }
    ++subscriber->sent_up_to;
  }
  send(subscriber, std::move(frames));
}

void EventFeed::catch_up(const std::shared_ptr<Subscriber>& subscriber) {
  m_readers.run([this, subscriber, after = subscriber->sent_up_to] {
    try {
      Page page = m_store.read([&](store::Reader& reader) { return read_page(reader, after, subscriber->run_id); });
      m_server.post([this, subscriber, page = std::move(page)]() mutable {
        subscriber->sent_up_to = page.reached;
        send(subscriber, std::move(page.frames));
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
