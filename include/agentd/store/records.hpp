#pragma once

#include "agentd/core/stored_text.hpp"
#include "agentd/store/database.hpp"
#include "agentd/util/json.hpp"

namespace agentd::store {

template <typename Record>
Record decode(std::string_view text) {
  Record record;
  if constexpr (requires { core::from_text(text, record); }) {
    core::from_text(text, record);
  } else {
    Json::parse(text).get_to(record);
  }
  return record;
}

/// The JSON records in the first column.
template <typename Record>
std::vector<Record> records_in(Rows rows) {
  std::vector<Record> records;
  while (rows.next()) {
    records.push_back(decode<Record>(rows.text(0)));
  }
  return records;
}

} // namespace agentd::store
