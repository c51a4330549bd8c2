#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/studio.hpp"
#include "agentd/store/reader.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {

class Engine;

/// An agent can add to the project's commands; only the owner can leave one out, or set a budget.
enum class Author { agent, owner };

/// A plan that has been checked against its run. Making one changes nothing.
struct Plan {
  Json document; ///< With the defaults filled in. The owner's edit of it is read like any other.
  core::Route route = core::Route::plan;
  std::vector<core::Card> cards; ///< The Leader's too.
  std::optional<core::Studio> studio;
  Strings schedule_changes; ///< In words.
};

/// Throws `too_large`.
std::string bounded_text(const config::Field& field, std::size_t most_bytes);

/// Throws for the first fault, naming its place. Nothing is ever repaired.
Plan read_plan(Engine& engine, store::Reader& reader, const core::Run& run, const config::Field& field, Author author);

/// All that approving it allows, in plain text.
std::string describe_plan(const Plan& plan);

/// Makes `approval` ask for this plan.
void put_to_owner(const Plan& plan, core::Approval& approval);

} // namespace agentd::engine
