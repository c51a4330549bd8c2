#pragma once

#include "agentd/core/audit.hpp"
#include "agentd/platform/read_watch.hpp"

#include <functional>

namespace agentd::engine {

/// Everything in a worktree at the moment before it is used, ignored files included. By this, and not by anything that
/// its user could edit, the worktree is put back for the next.
class Inventory {
public:
  enum class Maker { git, setup };
  using Discard = std::function<void(const fs::path&)>;

  /// Nothing if the file is missing or damaged.
  static std::optional<Inventory> load(const fs::path& file);

  /// Writes nothing if a folder could not be read, since such a worktree cannot be vouched for.
  void save(const fs::path& file) const;

  /// Notes the folder as it is now. What is new or has changed is put down to `maker`.
  void take_stock(const fs::path& tree, Maker maker);

  /// Discards whatever is not as it was noted. Returns whether all that `setup` made is still there.
  bool scrub(const fs::path& tree, const Discard& discard) const;

  void discard_setup(const fs::path& tree, const Discard& discard);

  /// Whether `setup` might have come out differently after this change.
  bool setup_depends_on(const core::Change& change) const;

  /// As `platform::Reads` names them.
  Strings folders() const;

  std::string commit;
  std::string git_settings; ///< A digest of those by which files were checked out.
  std::string recipe;       ///< A digest of how `setup` was run; "" if what it made cannot be kept.
  bool may_have_submodules = true;
  platform::Reads reads; ///< By `setup`.

private:
  struct Entry {
    std::string stamp;
    std::string digest; ///< Only of a file with other names: its stamp changes whenever it gains or loses one.
    bool by_setup = false;
    bool present = false;
  };

  bool is_by_setup(const std::string& path) const;

  std::map<std::string, Entry> m_entries; ///< A folder's path has a closing slash.
  bool m_complete = true;
};

} // namespace agentd::engine
