#pragma once

#include "agentd/store/transaction.hpp"

// The unfinished runs that have a concurrency key, in the order in which they get their turn.
namespace agentd::store {

struct Turn {
  std::string run_id;
  std::string key;
  std::string base; ///< What to start from when the turn comes: a revision, working-tree, or "" for the run's own.
};

/// The first is the one whose turn it is.
std::vector<Turn> turns_for(Reader& reader, const std::string& key);

/// The first of each key.
std::vector<Turn> present_turns(Reader& reader);

void add_turn(Transaction& transaction, const Turn& turn);
void remove_turn(Transaction& transaction, const std::string& run_id);

} // namespace agentd::store
