#include "agentd/planning/request.hpp"

#include "agentd/util/error.hpp"

namespace agentd::planning {

engine::RunPlan plan_request(engine::Engine&, const git::Repository&, const config::Document&,
                             const platform::Environment&) {
  throw bad_input("not_supported", "requests are not supported");
}

} // namespace agentd::planning
