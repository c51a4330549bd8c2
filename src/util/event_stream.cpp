#include "agentd/util/event_stream.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/text.hpp"

namespace agentd {
namespace {

constexpr std::size_t k_max_event_bytes = 16U << 20U;

} // namespace

void EventStreamReader::read(std::string_view piece) {
  while (!piece.empty()) {
    const std::size_t end = piece.find('\n');
    m_line += piece.substr(0, end);
    if (m_line.size() + m_data.size() > k_max_event_bytes) {
      throw Error(ErrorKind::too_large, "too_large", "the server sent an event of more than 16 MiB");
    }
    if (end == std::string_view::npos) {
      return;
    }
    piece.remove_prefix(end + 1);
    read_line(std::exchange(m_line, {}));
  }
}

void EventStreamReader::read_line(std::string_view line) {
  line.remove_prefix(line.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0);
  line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  if (line.empty()) {
    const std::string type = std::exchange(m_type, {});
    if (std::string data = std::exchange(m_data, {}); !data.empty()) {
      data.pop_back();
      m_listener(type, data);
    }
    return;
  }
  const std::string_view field = line.substr(0, line.find(':'));
  std::string_view value = line.substr(std::min(field.size() + 1, line.size()));
  value.remove_prefix(value.starts_with(' ') ? 1 : 0);
  if (field == "event") {
    m_type = value;
  } else if (field == "data") {
    m_data.append(value).push_back('\n');
  }
}

} // namespace agentd
