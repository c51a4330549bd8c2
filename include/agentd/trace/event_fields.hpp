#pragma once

#include "agentd/core/budget.hpp"

#include <string_view>
#include <vector>

namespace agentd::trace {

/// The plain values of one stored event, read without building a tree, which would take twice as long.
class EventFields {
public:
  void read(std::string_view json);

  /// The path is such as "time", "data.status" or "data.usage.cost_usd". What is absent or null is "" or 0.
  std::string_view text(std::string_view path) const;
  std::int64_t integer(std::string_view path) const;
  core::Usage usage() const;

private:
  struct Field {
    std::string path;
    std::string text;
    double number = 0;
  };
  class Parser;

  const Field* find(std::string_view path) const;

  std::vector<Field> m_fields; ///< Kept from one event to the next, for their buffers.
  std::size_t m_count = 0;
};

} // namespace agentd::trace
