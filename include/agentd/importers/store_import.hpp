#pragma once

#include "agentd/engine/engine.hpp"
#include "agentd/importers/imported_run.hpp"

namespace agentd::importers {

struct ImportOutcome {
  core::Run run;
  std::string notice; ///< Why nothing was added, or "" if the run is new.
};

/// The run that an earlier import made of it, if that is still there.
std::optional<ImportOutcome> find_earlier(store::Reader& reader, const ImportedRun& imported);

/// Stores it as a checkout run, in one transaction, unless an earlier import of it is still there.
ImportOutcome store_import(engine::Engine& engine, const git::Repository& repository, const ImportedRun& imported,
                           const platform::Environment& environment);

} // namespace agentd::importers
