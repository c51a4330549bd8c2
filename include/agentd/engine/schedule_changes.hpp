#pragma once

#include "agentd/config/field.hpp"
#include "agentd/engine/run_edit.hpp"

// What a plan can do to schedules. An entry adds one, or changes the one of its name.
namespace agentd::engine {

/// Throws, naming the field, unless the entry could be stored. Returns what it does in one line, with its first firing.
std::string check_schedule_change(store::Reader& reader, const config::Field& entry, const core::Run& proposer);

void apply_schedule_change(store::Transaction& transaction, const config::Field& entry, const core::Run& proposer);

/// For a Router or Planner: the time, the machine's zone and the schedules that exist.
std::string describe_schedules(store::Reader& reader);

} // namespace agentd::engine
