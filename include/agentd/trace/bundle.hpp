#pragma once

#include "agentd/git/git.hpp"
#include "agentd/trace/digest.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
class Engine;
}

// A bundle is a folder with a run's trace and all that a replay of it needs. docs/traces.md has its format.
namespace agentd::trace {

constexpr const char* k_bundle_format = "agentd-bundle";
constexpr int k_bundle_version = 1;
constexpr const char* k_manifest_file = "manifest.json";
constexpr const char* k_attempts_file = "attempts.jsonl";
constexpr const char* k_objects_file = "objects.pack";

struct BundleOptions {
  bool with_base = true; ///< If not, it is for a replay here: without the base's objects, and like a copy.
  std::stop_token stop;
  platform::Environment caller; ///< Its secrets are masked too.
  bool masked = true;           ///< Only a bundle that stays in the state folder may keep its secrets.
};

/// Returns the manifest. The folder gets the whole bundle or nothing. Throws `folder_not_empty`.
Json write_bundle(engine::Engine& engine, const std::string& run_id, const fs::path& folder,
                  const BundleOptions& options = {});

/// The same as the bytes of a zip file that has one folder. Throws `too_large`.
std::string zip_bundle(engine::Engine& engine, const std::string& run_id, const BundleOptions& options);

struct Bundle {
  fs::path folder;
  Json manifest;
  Strings files;   ///< Those of the manifest that are there.
  Strings altered; ///< Files that are missing, differ from their digests, or were added below "run".
};

/// Throws `not_a_bundle` or `bundle_too_new`.
Bundle open_bundle(const fs::path& folder);

/// Copies the manifest and the files that it lists. In the copy each attempt has a folder, however many there are.
void copy_bundle(const Bundle& bundle, const fs::path& to);

/// Makes sure that a repository has every tree of the manifest. Throws `bundle_unusable`.
void import_objects(const Bundle& bundle, const git::Git& into);

/// Whether a path in a run's folder is that of an attempt's text.
bool is_attempt_file(const std::string& path);

/// Whether a path in a chat's git directory is plain data. Anything else, such as a config, could make git run
/// programs.
bool is_snapshot_data(const std::string& path);

} // namespace agentd::trace
