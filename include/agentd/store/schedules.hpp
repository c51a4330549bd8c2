#pragma once

#include "agentd/core/schedule.hpp"
#include "agentd/store/transaction.hpp"

namespace agentd::store {

/// By name.
std::vector<core::Schedule> all_schedules(Reader& reader);
std::optional<core::Schedule> find_schedule(Reader& reader, const std::string& name);

/// Throws `unknown_schedule`, naming the nearest.
core::Schedule schedule_named(Reader& reader, const std::string& name);

/// Throws `too_many_schedules` unless there is room for one of this name.
void require_room_for(Reader& reader, const std::string& name);
void save_schedule(Transaction& transaction, const core::Schedule& schedule);

/// With its history.
void delete_schedule(Transaction& transaction, const std::string& name);

/// Newest first, from below the id `before`. Each says how its run stands now.
std::vector<core::Firing> firings_of(Reader& reader, const std::string& schedule, std::int64_t before,
                                     std::int64_t limit);

/// Gives the firing its id, and forgets the schedule's oldest.
void add_firing(Transaction& transaction, core::Firing& firing);

/// Keeps how a scheduled run ended with its firing, which may outlive it.
void settle_firing(Transaction& transaction, const core::Run& run);

} // namespace agentd::store
