#pragma once

#include "agentd/engine/run_plan.hpp"

#include <stop_token>

namespace agentd::review {

/// The body of POST /reviews as a run of Reviewers, for `engine::open_run`. It changes nothing but to fetch a pull
/// request's commits. Throws for a bad request, naming the key.
engine::RunPlan plan_review(const git::Repository& repository, const config::Document& request,
                            const platform::Environment& environment, const std::stop_token& stop);

} // namespace agentd::review
