#pragma once

#include "agentd/core/budget.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>

#include <array>
#include <optional>
#include <string_view>

namespace agentd::trace {

/// The plain values of one stored event. They are read with Boost.JSON: `Json` would take most of an export's time.
class EventFields {
public:
  EventFields();

  void read(std::string_view json);

  /// The path is such as "time", "data.status" or "data.usage.cost_usd". What is absent or null is "" or 0.
  std::string_view text(std::string_view path) const;
  std::int64_t integer(std::string_view path) const;
  core::Usage usage() const;

private:
  const boost::json::value* find(std::string_view path) const;

  std::array<unsigned char, 8192> m_room{}; ///< Most events need no more.
  boost::json::monotonic_resource m_memory{m_room.data(), m_room.size()};
  boost::json::parser m_parser;
  std::optional<boost::json::value> m_event;
};

} // namespace agentd::trace
