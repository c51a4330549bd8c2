#pragma once

#include "agentd/evals/case.hpp"
#include "agentd/platform/files.hpp"

namespace agentd::evals {

struct CaseFile {
  std::string name; ///< Absolute, unless it is one of agentd's own.
  std::string text;
};

using Suite = std::vector<std::shared_ptr<const Case>>;

/// The metrics that a case of this kind can have: its own, and those that the runner adds.
Strings metrics_of(const std::string& kind);

/// A file, or the YAML files below a folder, by name.
std::vector<CaseFile> files_at(const fs::path& path);

/// Of agentd's own cases, those in the folder or file with this name; for "", all. Throws `no_such_file`.
std::vector<CaseFile> shipped_files(const std::string& name);

/// The cases whose id, kind, category or priority fits one of the patterns; with none, all. It throws, naming the file
/// and line, for a bad case, and also for a pattern that fits nothing and for no cases.
Suite load_suite(const std::vector<CaseFile>& files, const Strings& patterns);

/// As `--list` shows it.
Json list_of(const Suite& suite);

} // namespace agentd::evals
