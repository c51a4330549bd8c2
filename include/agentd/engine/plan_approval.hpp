#pragma once

#include "agentd/config/field.hpp"
#include "agentd/engine/approvals.hpp"

// What the owner's word on a Planner's questions or plan does to the run.
namespace agentd::engine {

constexpr const char* k_by_advance_yes = "yes, given in advance";

class Engine;

/// Shows the owner what is being made of the request.
void set_route(RunEdit& edit, core::Route route, const std::string& reason);

/// The pending approval with the owner's edit in place of its plan. Nothing is stored. Throws for a bad plan.
core::Approval with_edited_plan(Engine& engine, store::Reader& reader, core::Approval approval,
                                const config::Field& plan);

/// Whether the request's `yes` covers the plan, and it can be carried out.
bool is_approved_in_advance(RunEdit& edit, const core::Approval& approval);

/// Starts the plan, sends it back with feedback, or ends the run. `approval` has been decided.
void act_on_plan(RunEdit& edit, const core::Approval& approval);

/// Has the Planner go on, with the answers or without. Throws unless each question has one.
void act_on_answers(RunEdit& edit, core::Approval& approval, const Strings& answers);

} // namespace agentd::engine
