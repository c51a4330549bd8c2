#pragma once

#include "agentd/api/views.hpp"
#include "agentd/engine/claims.hpp"

// What the MCP tools share: whose run and task a call is about, and replies that fit in a model's context.
namespace agentd::api {

/// How long a tool waits before it answers with the state so far. Some clients give up after a minute.
constexpr Millis k_tool_wait{40'000};

/// Gives each the arguments that every tool takes.
std::vector<Operation> as_tools(std::vector<Operation> tools);

std::vector<Principal> main_agents();
std::vector<Principal> all_agents();
bool is_launched(const Call& call);

/// The run that the call names, else a launched agent's own, else the default run; "" if there is none of these.
std::string run_if_any(const Call& call, store::Reader& reader);

/// The same, but it throws if there is none.
std::string run_of(const Call& call, store::Reader& reader);
std::string run_of(const Call& call);

/// The task that the call speaks for. A launched agent can speak only for itself, and a main agent for no task that
/// agentd runs.
store::TaskRecord task_of(const Call& call, store::Reader& reader, const std::string& named);

/// A launched agent's attempt, as long as it is still at work.
core::Attempt own_attempt(const Call& call, store::Reader& reader);

/// Throws unless the caller is the owner or the run was opened over MCP.
void require_control(const Call& call, const core::Run& run, std::string_view action);

/// The checkout that a main agent works in, or "" if it has not said.
std::string checkout_of(const Call& call);

/// Runs `change` in a transaction on the run that takes the call's new work, which it opens if need be. Returns what
/// to tell the caller about that.
std::string change_open_run(Call& call, const std::function<void(engine::RunEdit&)>& change);

/// The first of the items that fit in about `bytes`; at least one.
Json fit(Json items, std::size_t bytes);

/// The run's gates and a page of its tasks, with `task_id` among them.
Json state_view(store::Reader& reader, const std::string& run_id, const std::string& task_id = "");

/// What a main agent should do next to deliver the run.
Strings next_steps(const core::Run& run);

/// A resource when there is no run, and one that lists the files in a folder of the run.
Json absent_resource();
Json folder_resource(const std::string& run_id, const std::string& folder);

/// The card as text, for whoever does the task.
std::string card_text(store::Reader& reader, const core::Run& run, const store::TaskRecord& record);

// Claims, for both the tools and the routes.
Json claim_and_describe(Call& call, const engine::Claimant& claimant, engine::Hold hold);
Json submit_and_describe(Call& call, const engine::Claimant& claimant, const Json& result);

} // namespace agentd::api
