#include "agentd/planning/iteration.hpp"

#include "agentd/util/error.hpp"

namespace agentd::planning {

void require_result(const core::Run&) {
  throw bad_input("not_supported", "iterations are not supported");
}
void go_on_from(engine::RunPlan&, store::Reader&, const git::Repository&, const core::Run&, const config::Field&) {
  throw bad_input("not_supported", "iterations are not supported");
}

} // namespace agentd::planning
