#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/timing.hpp"

// A schedule as a person or a model writes it. Errors name the key.
namespace agentd::config {

/// Throws unless the field holds a name that a schedule can have.
std::string read_schedule_name(const Field& field);

/// `earlier` with the entry's `at`, `every` or `cron`, and its `timezone`, on top.
core::Timing read_timing(const Field& entry, core::Timing earlier, absl::Time now);

/// `earlier` with the entry on top. The next firing is worked out again only if that changes when it fires.
core::Schedule read_schedule(const Field& entry, const core::Schedule& earlier, absl::Time now);

} // namespace agentd::config
