#include "agentd/store/studios.hpp"

#include "agentd/store/database.hpp"
#include "agentd/util/json.hpp"

namespace agentd::store {

std::vector<core::Studio> studios(Reader& reader) {
  std::vector<core::Studio> all;
  for (Rows rows = reader.database().query("SELECT record FROM studios ORDER BY name"); rows.next();) {
    all.push_back(Json::parse(rows.text(0)).get<core::Studio>());
  }
  return all;
}

std::int64_t count_studios(Reader& reader) {
  return reader.database().integer("SELECT count(*) FROM studios");
}

std::optional<core::Studio> stored_studio(Reader& reader, const std::string& name) {
  const std::string key = lower(name);
  Rows rows = reader.database().query("SELECT record FROM studios WHERE name = ?", {key});
  return rows.next() ? std::optional(Json::parse(rows.text(0)).get<core::Studio>()) : std::nullopt;
}

void put_studio(Transaction& transaction, const core::Studio& studio) {
  transaction.database().execute("INSERT OR REPLACE INTO studios VALUES (?, ?)",
                                 {lower(studio.name), dump_json(studio)});
}

void erase_studio(Transaction& transaction, const std::string& name) {
  transaction.database().execute("DELETE FROM studios WHERE name = ?", {lower(name)});
}

} // namespace agentd::store
