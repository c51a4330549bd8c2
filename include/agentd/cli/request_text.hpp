#pragma once

#include "agentd/cli/verb.hpp"

// How a request is made in a terminal, and how what became of it reads there.
namespace agentd::cli {

/// Puts those of --cost, --tokens and --time that were given under "budget".
void add_budget(const Invocation& invocation, Json& body);

/// The verb's TEXT, --yes and budget, and those of `keys` that were given. `example` shows a user who gave no text how
/// to.
Json request_of(const Invocation& invocation, const Strings& keys, std::string_view example);

/// Starts a run from the request, and follows it unless --detach was given.
ExitCode send_request(Invocation& invocation, const std::string& path, const Json& request);

/// A line with the run's route and the reason for it, or "" if it has none.
std::string describe_route(const Json& run);

/// An answer with the time, tokens and cost of its steps and models.
std::string describe_answer(const Json& answer);

/// A plan as its owner edits it.
std::string plan_as_yaml(const Json& plan);

/// A plan or questions that wait for a decision, with the commands that make it.
std::string describe_proposal(const Invocation& invocation, const Json& approval);

/// What a request has come to: its direct answer, what it waits for, or the run with its final answer.
std::string describe_request(Invocation& invocation, const Json& run);

} // namespace agentd::cli
