#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace agentd {

/// Reads server-sent events from pieces that may be cut anywhere.
class EventStreamReader {
public:
  /// `type` is "" for an event that names none.
  using Listener = std::function<void(std::string_view type, std::string_view data)>;

  explicit EventStreamReader(Listener listener) : m_listener(std::move(listener)) {}

  /// Throws `too_large` for an event of more than 16 MiB.
  void read(std::string_view piece);

private:
  void read_line(std::string_view line);

  Listener m_listener;
  std::string m_line;
  std::string m_type;
  std::string m_data;
};

} // namespace agentd
