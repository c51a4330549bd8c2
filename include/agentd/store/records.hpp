#pragma once

#include "agentd/store/database.hpp"
#include "agentd/util/json.hpp"

namespace agentd::store {

/// The JSON records in the first column.
template <typename Record>
std::vector<Record> records_in(Rows rows) {
  std::vector<Record> records;
  while (rows.next()) {
    Json::parse(rows.text(0)).get_to(records.emplace_back());
  }
  return records;
}

} // namespace agentd::store
