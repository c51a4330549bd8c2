#include "agentd/trace/bundle.hpp"

#include "agentd/platform/walk.hpp"

#include <re2/re2.h>

#include <fstream>

namespace agentd::trace {
namespace {

constexpr std::size_t k_largest_manifest = 64U << 20U;
constexpr std::string_view k_snapshots = "run/snapshots.git/";

Error no_bundle(const fs::path& folder, const std::string& why) {
  return bad_input("not_a_bundle",
                   fmt::format("{} is not a bundle from `agentd trace --export`: {}", folder.string(), why));
}

Error unusable(const Bundle& bundle, const std::string& why) {
  return bad_input("bundle_unusable",
                   fmt::format("the git objects of {} cannot be used: {}", bundle.folder.string(), why));
}

Json read_manifest(const fs::path& folder) {
  const fs::path file = folder / k_manifest_file;
  if (!fs::is_directory(folder)) {
    throw no_bundle(folder, folder.extension() == ".zip" ? "unzip it first" : "it is no folder");
  }
  if (!fs::is_regular_file(file)) {
    throw no_bundle(folder, fmt::format("it has no {}", k_manifest_file));
  }
  Json manifest;
  try {
    manifest = parse_json(platform::read_file(file, k_largest_manifest).value_or(""));
  } catch (const Error& error) {
    throw no_bundle(folder, fmt::format("{}: {}", k_manifest_file, error.what()));
  }
  if (text_member(manifest, "format") != k_bundle_format || !member(manifest, "version").is_number_unsigned()) {
    throw no_bundle(folder, fmt::format("its {} is another program's", k_manifest_file));
  }
  if (manifest["version"] > k_bundle_version) {
    throw bad_input("bundle_too_new",
                    fmt::format("{} has bundle version {}, and this agentd reads up to {}; upgrade it", folder.string(),
                                manifest["version"].dump(), k_bundle_version));
  }
  static const RE2 object_id("[0-9a-f]{40}|[0-9a-f]{64}");
  bool is_whole = member(manifest, "files").is_object() && member(manifest, "trees").is_object() &&
                  member(manifest, "run").is_string();
  for (const auto& [commit, tree] : member(manifest, "trees").items()) {
    is_whole = is_whole && RE2::FullMatch(commit, object_id) && tree.is_string() &&
               RE2::FullMatch(tree.get<std::string>(), object_id);
  }
  if (!is_whole) {
    throw no_bundle(folder, fmt::format("the run, files or trees of its {} are damaged", k_manifest_file));
  }
  return manifest;
}

void unpack_attempts(const fs::path& from, const fs::path& to, Json& listed) {
  std::ifstream lines(from / k_attempts_file);
  for (std::string line; std::getline(lines, line);) {
    const Json file = parse_json(line);
    const std::string path = text_member(file, "path");
    if (!is_attempt_file(path)) {
      throw no_bundle(from, fmt::format("{} names \"{}\"", k_attempts_file, head(path, 80)));
    }
    platform::write_file(to / "run" / path, text_member(file, "text"));
    listed["run/" + path] = Digest::of_file(to / "run" / path);
  }
  listed.erase(k_attempts_file);
}

} // namespace

bool is_attempt_file(const std::string& path) {
  static const RE2 text(R"(attempts/[^/.\x00][^/\x00]*/\d+/[\w.-]+\.(md|jsonl?))");
  return RE2::FullMatch(path, text);
}

bool is_snapshot_data(const std::string& path) {
  static const RE2 data(R"(HEAD|packed-refs|refs/heads/\w+|objects/([0-9a-f]{2}/[0-9a-f]+|pack/pack-\w+\.(pack|idx)))");
  return RE2::FullMatch(path, data);
}

Bundle open_bundle(const fs::path& folder) {
  Bundle bundle{folder, read_manifest(folder)};
  Json unseen = bundle.manifest["files"];
  // Only what the walk finds is opened, so no path in the manifest leads out of the folder.
  const bool was_read = platform::walk(folder, [&](const std::string& path, const platform::FileStatus& status) {
    const bool is_listed = unseen.contains(path);
    const bool is_in_run = path == "run" || path.starts_with("run/");
    if (status.is_folder || (!is_listed && !is_in_run)) {
      return status.is_folder && is_in_run;
    }
    if (!status.is_plain) {
      throw no_bundle(folder, path + " is not a plain file");
    }
    if (is_listed && path.starts_with(k_snapshots) && !is_snapshot_data(path.substr(k_snapshots.size()))) {
      throw no_bundle(folder, path + " does not belong in one");
    }
    // File managers leave their own hidden files in folders that were only looked at.
    if (is_listed ? unseen[path] != Digest::of_file(folder / path)
                  : !fs::path(path).filename().string().starts_with('.')) {
      bundle.altered.push_back(path);
    }
    if (is_listed) {
      bundle.files.push_back(path);
      unseen.erase(path);
    }
    return false;
  });
  if (!was_read) {
    throw no_bundle(folder, "part of it cannot be read");
  }
  for (const auto& [path, digest] : unseen.items()) {
    bundle.altered.push_back(path);
  }
  std::ranges::sort(bundle.altered);
  return bundle;
}

void copy_bundle(const Bundle& bundle, const fs::path& to) {
  fs::create_directories(to);
  Json manifest = bundle.manifest;
  for (const std::string& path : bundle.files) {
    if (path == k_attempts_file && !contains(bundle.altered, path)) {
      unpack_attempts(bundle.folder, to, manifest["files"]);
    } else {
      fs::create_directories((to / path).parent_path());
      fs::copy_file(bundle.folder / path, to / path, fs::copy_options::overwrite_existing);
    }
  }
  if (fs::exists(to / k_snapshots)) {
    fs::create_directories(to / k_snapshots / "refs"); // git needs it, even if it is empty.
  }
  platform::write_file(to / k_manifest_file, dump_json(manifest, 1) + "\n");
}

void import_objects(const Bundle& bundle, const git::Git& into) {
  if (!contains(bundle.files, k_objects_file)) {
    if (!bundle.manifest.at("trees").empty()) {
      throw unusable(bundle, fmt::format("{} is missing", k_objects_file));
    }
    return;
  }
  const std::string format = text_member(bundle.manifest, "object_format");
  if (const std::string own = into.value({"rev-parse", "--show-object-format"}); own != format) {
    throw unusable(bundle, fmt::format("they are named by {0} and this repository's by {1}; use one from "
                                       "`git init --object-format={0}`",
                                       head(format, 20), own));
  }
  const fs::path objects = into.value({"rev-parse", "--path-format=absolute", "--git-path", "objects"});
  const platform::TemporaryFolder scratch(objects);
  fs::copy_file(bundle.folder / k_objects_file, scratch.path() / "new.pack");
  const platform::ProcessResult indexed = into.attempt({"index-pack", "--strict", scratch.path() / "new.pack"});
  if (!indexed.succeeded()) {
    throw unusable(bundle, tail(trim(indexed.err), 500));
  }
  fs::create_directories(objects / "pack");
  for (const char* extension : {"pack", "idx"}) { // git sees a pack once it has its index.
    fs::rename(scratch.path() / fmt::format("new.{}", extension),
               objects / "pack" / fmt::format("pack-{}.{}", trim(indexed.out), extension));
  }
  std::string trees;
  for (const Json& tree : bundle.manifest.at("trees")) {
    trees += tree.get<std::string>() + "\n";
  }
  if (const auto walked = into.attempt({"rev-list", "--objects", "--quiet", "--stdin"}, trees); !walked.succeeded()) {
    throw unusable(bundle, tail(trim(walked.err), 500));
  }
}

} // namespace agentd::trace
