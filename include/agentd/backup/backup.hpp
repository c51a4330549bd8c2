#pragma once

#include "agentd/git/repository.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
class Engine;
}

// A backup is one zip file with the store, the runs' folders, and agentd's refs with their objects.
namespace agentd::backup {

constexpr const char* k_format = "agentd-backup";
constexpr int k_version = 1;
constexpr const char* k_manifest_file = "manifest.json";
constexpr const char* k_store_file = "agentd.db";
constexpr const char* k_objects_file = "objects.pack";

/// The folders of the state folder that a backup has.
inline Strings carried_folders() {
  return {"runs", "evals"};
}

using Refs = std::map<std::string, std::string>;

/// Those below refs/agentd/ and the branches agentd/*, with their objects' names.
Refs own_refs(const git::Git& git);

/// The refs' objects, as input for a command that walks from them.
std::string starting_points(const Refs& refs);

/// Throws `not_a_backup`.
Json read_manifest(const fs::path& file);

/// The file gets the whole backup or stays as it was. Only an earlier backup is overwritten. Returns a summary.
Json write_backup(engine::Engine& engine, const fs::path& file, const platform::Environment& environment,
                  const std::stop_token& stop);

/// A backup that has been unpacked, checked and fitted to a repository, whose own state is still untouched.
class Restoration {
public:
  /// Throws `not_a_backup`, `backup_damaged` or `backup_too_new`. The state folder must exist.
  Restoration(const fs::path& file, git::Repository repository, platform::Environment environment);

  /// Throws if the refs cannot be set without disturbing a checkout.
  void check_refs() const { plan_refs(""); }

  /// Puts the present state aside, and the backup in its place. The caller holds the daemon's lock.
  void install();

  /// What the backup holds, and after `install` where the replaced state is.
  const Json& summary() const { return m_summary; }

private:
  struct RefChanges {
    Refs values;
    Strings kept_aside;
    Strings left_alone;
  };

  void unpack(const fs::path& file);
  void check_objects();
  void fit_store();
  void add_objects() const;
  RefChanges plan_refs(const std::string& aside) const;

  git::Repository m_repository;
  platform::Environment m_environment;
  git::Git m_git;
  Json m_manifest;
  platform::TemporaryFolder m_draft;
  Strings m_run_ids;
  std::string m_pack_name; ///< "" if the repository has every object already.
  Json m_summary;
};

} // namespace agentd::backup
