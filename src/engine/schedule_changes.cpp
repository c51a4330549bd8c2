#include "agentd/engine/schedule_changes.hpp"

#include "agentd/util/error.hpp"

namespace agentd::engine {

std::string check_schedule_change(store::Reader&, const config::Field&, const core::Run&) {
  throw bad_input("not_supported", "schedules are not supported");
}
void apply_schedule_change(store::Transaction&, const config::Field&, const core::Run&) {
  throw bad_input("not_supported", "schedules are not supported");
}
std::string describe_schedules(store::Reader&) {
  return "";
}

} // namespace agentd::engine
