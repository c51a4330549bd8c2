#include "agentd/trace/event_fields.hpp"

#include "agentd/util/json.hpp"

namespace agentd::trace {

/// Keeps what is not inside an array.
class EventFields::Parser final : public Json::json_sax_t {
public:
  explicit Parser(EventFields& event) : m_event(event) {}

  bool null() override { return true; }
  bool boolean(bool value) override { return keep("", value ? 1 : 0); }
  bool number_integer(std::int64_t value) override { return keep("", static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return keep("", static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*unused*/) override { return keep("", value); }
  bool string(std::string& value) override { return keep(value, 0); }
  bool binary(binary_t& /*unused*/) override { return true; }

  bool start_object(std::size_t /*unused*/) override {
    m_path += m_path.empty() ? "" : ".";
    m_starts.push_back(m_path.size());
    return true;
  }
  bool key(std::string& name) override {
    m_path.resize(m_starts.back());
    m_path += name;
    return true;
  }
  bool end_object() override {
    m_starts.pop_back();
    return true;
  }
  bool start_array(std::size_t /*unused*/) override {
    ++m_arrays;
    return true;
  }
  bool end_array() override {
    --m_arrays;
    return true;
  }
  bool parse_error(std::size_t /*unused*/, const std::string& /*unused*/, const Json::exception& /*unused*/) override {
    return false;
  }

private:
  bool keep(std::string_view text, double number) {
    if (m_arrays == 0) {
      m_event.m_fields.resize(std::max(m_event.m_fields.size(), m_event.m_count + 1));
      Field& field = m_event.m_fields[m_event.m_count++];
      field.path = m_path;
      field.text = text;
      field.number = number;
    }
    return true;
  }

  EventFields& m_event;
  std::string m_path;
  std::vector<std::size_t> m_starts;
  int m_arrays = 0;
};

void EventFields::read(std::string_view json) {
  m_count = 0;
  Parser parser(*this);
  Json::sax_parse(json.data(), json.data() + json.size(), &parser);
}

const EventFields::Field* EventFields::find(std::string_view path) const {
  for (std::size_t at = 0; at < m_count; ++at) {
    if (m_fields[at].path == path) {
      return &m_fields[at];
    }
  }
  return nullptr;
}

std::string_view EventFields::text(std::string_view path) const {
  const Field* field = find(path);
  return field != nullptr ? field->text : std::string_view();
}

std::int64_t EventFields::integer(std::string_view path) const {
  const Field* field = find(path);
  return field != nullptr ? static_cast<std::int64_t>(field->number) : 0;
}

core::Usage EventFields::usage() const {
  const Field* cost = find("data.usage.cost_usd");
  return {integer("data.usage.input_tokens"), integer("data.usage.cached_input_tokens"),
          integer("data.usage.output_tokens"), cost != nullptr ? std::optional(cost->number) : std::nullopt};
}

} // namespace agentd::trace
