#pragma once

#include "agentd/config/field.hpp"
#include "agentd/core/task_graph.hpp"

namespace agentd::config {

constexpr int k_most_attempts = 100;

/// Throws, naming the field, if the pattern is not valid.
void check_pattern(const Field& field, const std::string& pattern);

/// Checked path patterns in their stored form.
Strings read_paths(const Field& field);

/// The same, where patterns below "~/" are allowed too.
Strings read_blocked_paths(const Field& field);

/// `below` with the limits that the field sets.
core::Budget read_budget(const Field& field, const core::Budget& below);

const Strings& card_keys();

/// Reads a card's known keys. A Worker with no `allowed_paths` is left with none, for the caller to judge.
core::Card read_card(const Field& field, core::Mode run_mode);

/// Throws, naming the nearest, unless each dependency is in `earlier` or among `other_ids`.
void check_dependencies(const Field& card, const core::TaskGraph& earlier,
                        const std::map<std::string, std::size_t>& other_ids = {});

/// Reads cards strictly and checks them as a graph. They join the tasks in `earlier`.
std::vector<core::Card> read_cards(const std::vector<Field>& fields, core::Mode run_mode,
                                   const core::TaskGraph& earlier);

} // namespace agentd::config
