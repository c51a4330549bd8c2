#pragma once

#include "agentd/core/scope.hpp"
#include "agentd/platform/files.hpp"
#include "agentd/util/text.hpp"

#include <map>
#include <mutex>

namespace agentd::artefacts {

/// The page among these files that a person would open first, or "".
std::string front_page(const Strings& paths);

/// Static files in a scratch copy.
struct Site {
  fs::path copy;
  Strings tops;          ///< The folders where a name is looked for, in order. "" is the copy.
  core::PathSet secrets; ///< The files that were copied from the user's checkout.

  /// The path in the copy of the plain file that a name leads to. Nothing if that is absent, hidden or outside.
  std::optional<std::string> locate(const std::string& name) const;

  /// For a path from `locate`. Throws `too_large`.
  std::string read(const std::string& path) const;
};

/// What is served beside a page's own folder.
enum class Reach { named_folder, all_files };

struct ShownPage {
  std::string secret;
  std::string path; ///< From the copy.
  std::string name; ///< From the top of its site.
};

/// The sites that are being previewed, each known by a secret.
class Sites {
public:
  static constexpr std::size_t k_secret_length = 32;

  /// `path` names a file or a folder with a page, or is "". Throws `no_page`.
  ShownPage show(const fs::path& copy, const std::string& path, const core::PathSet& secrets, Reach reach);

  /// Never waits for the disk.
  std::optional<Site> find(const std::string& secret) const;

private:
  mutable std::mutex m_mutex;
  std::map<std::string, Site> m_sites;
};

} // namespace agentd::artefacts
