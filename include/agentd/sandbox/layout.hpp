#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/text.hpp"

#include <map>

namespace agentd::sandbox {

/// What a sandbox sees: the host's files, read-only, with exceptions. The deepest exception holds and, for one path,
/// the last. Links are followed, and a path that does not exist is passed over.
class Layout {
public:
  void allow_writes(const fs::path& path);
  void allow_reads(const fs::path& path);
  void hide(const fs::path& path);

  /// Puts an empty folder there, which ends with the sandbox.
  void make_scratch(const fs::path& folder);

  /// Puts another of the host's folders there, writable. Both are made if need be.
  void substitute(const fs::path& folder, const fs::path& replacement);

  /// Takes back writing, unless this very path was allowed.
  void protect(const fs::path& path);

  /// Lets a path be read although it lies in a scratch or substituted folder. What is hidden stays so.
  void keep(const fs::path& path);

  /// The same, also for what is hidden.
  void reveal(const fs::path& path);

  /// Whether a write there would reach the host's file of that name.
  bool is_writable(const fs::path& path) const;

  /// For bubblewrap.
  Strings arguments() const;

private:
  enum class Kind { readable, writable, hidden, scratch, substituted, link };

  struct Mount {
    Kind kind = Kind::readable;
    fs::path source;
  };

  void set(const fs::path& path, Kind kind);
  Kind kind_at(fs::path real) const;
  bool shows(const fs::path& real) const;
  void keep_resolved(const fs::path& real);

  std::map<fs::path, Mount> m_mounts; ///< By real path, so a folder comes before what is in it.
};

} // namespace agentd::sandbox
