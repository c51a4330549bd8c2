#pragma once

#include "agentd/artefacts/commands.hpp"
#include "agentd/artefacts/sites.hpp"

namespace agentd::artefacts {

/// Where the owner tries out what runs have made. The engine must be shut down before it goes.
class Stage {
public:
  explicit Stage(engine::Engine& engine) : commands(engine) {}

  Copies copies;
  Commands commands;
  Sites sites;
};

} // namespace agentd::artefacts
