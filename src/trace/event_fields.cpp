#include "agentd/trace/event_fields.hpp"

#include "agentd/util/json_fwd.hpp"

#include <boost/json/src.hpp> // The library itself, which nothing else uses.

namespace agentd::trace {
namespace {

boost::json::parse_options event_options() {
  boost::json::parse_options options;
  options.max_depth = std::size_t{2} * k_max_nesting; // An event may wrap what a request held.
  return options;
}

} // namespace

EventFields::EventFields() : m_parser({}, event_options()) {}

void EventFields::read(std::string_view json) {
  m_event.reset();
  m_memory.release();
  m_parser.reset(&m_memory);
  boost::json::error_code damaged;
  if (m_parser.write(json.data(), json.size(), damaged); !damaged) {
    m_event.emplace(m_parser.release());
  }
  m_parser.reset(); // What it has half read lies in the memory that the next event reuses.
}

const boost::json::value* EventFields::find(std::string_view path) const {
  const boost::json::value* value = m_event ? &*m_event : nullptr;
  while (value != nullptr && !path.empty()) {
    const std::string_view key = path.substr(0, path.find('.'));
    value = value->is_object() ? value->get_object().if_contains(key) : nullptr;
    path.remove_prefix(std::min(key.size() + 1, path.size()));
  }
  return value;
}

std::string_view EventFields::text(std::string_view path) const {
  const boost::json::value* value = find(path);
  return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : std::string_view();
}

std::int64_t EventFields::integer(std::string_view path) const {
  const boost::json::value* value = find(path);
  if (value != nullptr && value->is_bool()) {
    return value->get_bool() ? 1 : 0;
  }
  return value != nullptr && value->is_number() ? static_cast<std::int64_t>(value->to_number<double>()) : 0;
}

core::Usage EventFields::usage() const {
  const boost::json::value* cost = find("data.usage.cost_usd");
  return {integer("data.usage.input_tokens"), integer("data.usage.cached_input_tokens"),
          integer("data.usage.output_tokens"),
          cost != nullptr && cost->is_number() ? std::optional(cost->to_number<double>()) : std::nullopt};
}

} // namespace agentd::trace
