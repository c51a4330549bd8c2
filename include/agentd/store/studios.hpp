#pragma once

#include "agentd/core/studio.hpp"
#include "agentd/store/transaction.hpp"

// A studio's name matches in any letter case.
namespace agentd::store {

/// By name.
std::vector<core::Studio> studios(Reader& reader);
std::int64_t count_studios(Reader& reader);
std::optional<core::Studio> stored_studio(Reader& reader, const std::string& name);

void put_studio(Transaction& transaction, const core::Studio& studio);
void erase_studio(Transaction& transaction, const std::string& name);

} // namespace agentd::store
