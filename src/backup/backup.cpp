#include "agentd/backup/backup.hpp"

#include "agentd/engine/engine.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/platform/sync.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/platform/zip.hpp"
#include "agentd/store/copies.hpp"
#include "agentd/trace/bundle.hpp"
#include "agentd/util/version.hpp"

#include <array>
#include <fstream>

namespace agentd::backup {
namespace {

constexpr std::size_t k_largest_manifest = 512U << 20U;

/// How far a run had got when the store was copied.
struct Progress {
  std::map<std::string, int> attempts;
  int checks = 0;
};

class Writer {
public:
  Writer(const fs::path& file, std::stop_token stop) : m_zip(file), m_stop(std::move(stop)) {}

  /// A log that grows meanwhile is taken at the size that it had. A file that has gone is passed over.
  void add_file(const std::string& name, const fs::path& file, std::uint64_t size) {
    std::ifstream in(file, std::ios::binary);
    if (!in && !fs::exists(file)) {
      return;
    }
    trace::Digest digest;
    m_zip.add(name, [&](const platform::BlockSink& sink) {
      std::array<char, 1U << 16U> block;
      for (; size > 0 &&
             in.read(block.data(), static_cast<std::streamsize>(std::min<std::uint64_t>(size, block.size()))).gcount() >
                 0;
           size -= in.gcount()) {
        if (m_stop.stop_requested()) {
          throw conflict("cancelled", "the backup was stopped");
        }
        const std::string_view bytes(block.data(), in.gcount());
        digest.add(bytes);
        sink(bytes);
      }
    });
    if (size > 0 && !in.eof()) {
      throw platform::system_failure("cannot read " + file.string());
    }
    m_files[name] = digest.finish();
  }

  /// Git writes objects before the refs that name them, so those of a conversation's snapshots are read last.
  void add_folder(const fs::path& state, const std::string& top, const std::function<bool(const std::string&)>& wanted,
                  bool is_objects = false) {
    Strings object_folders;
    m_folders.push_back(top);
    const bool was_read =
        platform::walk(state / top, [&](const std::string& below, const platform::FileStatus& status) {
          const std::string name = top + "/" + below;
          if (!wanted(name)) {
            return false;
          }
          if (status.is_folder && !is_objects && name.ends_with(".git/objects")) {
            object_folders.push_back(name);
            return false;
          }
          if ((!status.is_folder && !status.is_plain) || Json::parse(dump_json(name)) != name) {
            left_out.push_back(name);
            return false;
          }
          if (status.is_folder) {
            m_folders.push_back(name);
          } else {
            add_file(name, state / name, status.size);
          }
          return status.is_folder;
        });
    if (!was_read && fs::exists(state / top)) {
      left_out.push_back("part of " + top);
    }
    for (const std::string& objects : object_folders) {
      add_folder(state, objects, wanted, true);
    }
  }

  void finish(Json manifest) {
    manifest["files"] = m_files;
    manifest["folders"] = m_folders;
    m_zip.add(k_manifest_file, [&](const platform::BlockSink& sink) { sink(dump_json(manifest, 1) + "\n"); });
    m_zip.finish();
  }

  Strings left_out;

private:
  platform::ZipWriter m_zip;
  std::stop_token m_stop;
  Json m_files = Json::object();
  Strings m_folders;
};

std::map<std::string, Progress> progress_in(const fs::path& copy) {
  std::map<std::string, Progress> runs;
  store::Store(copy).read([&](store::Reader& reader) {
    for (const core::Run& run : reader.runs(store::k_newest, store::k_no_limit)) {
      Progress& progress = runs[run.id] = {.checks = run.verification.number};
      for (const core::Task& task : reader.task_states(run.id)) {
        progress.attempts[task.id] = task.attempts;
      }
    }
  });
  return runs;
}

/// After a restore, the files of later work would be taken for those of the attempt that next gets their number.
bool belongs_to_copy(const std::string& name, std::map<std::string, Progress>& runs) {
  const Strings parts = split(name, '/');
  if (parts[0] != "runs") {
    return true;
  }
  const auto run = runs.find(parts[1]);
  if (run == runs.end() || (name.ends_with(".lock") && parts[2] != "attachments" && parts[2] != "attempts")) {
    return false;
  }
  if (parts.size() == 5 && parts[2] == "attempts") {
    return std::atoi(parts[4].c_str()) <= run->second.attempts[parts[3]];
  }
  constexpr std::string_view k_checks = "checks-";
  return parts.size() != 3 || !parts[2].starts_with(k_checks) ||
         std::atoi(parts[2].c_str() + k_checks.size()) <= run->second.checks;
}

void check_target(const fs::path& file, const git::Repository& repository) {
  if (platform::path_below(file, repository.state_folder())) {
    throw bad_input("invalid_argument", fmt::format("a backup in {} would be lost with the store; put it elsewhere",
                                                    repository.state_folder().string()));
  }
  if (!fs::is_directory(file.parent_path())) {
    throw bad_input("no_such_file", fmt::format("there is no folder {}", file.parent_path().string()));
  }
  try {
    if (fs::exists(file) && !(fs::is_regular_file(file) && fs::is_empty(file))) {
      read_manifest(file);
    }
  } catch (const Error&) {
    throw bad_input(
        "file_exists",
        fmt::format("{} is in the way, and only an earlier backup is overwritten; name a new file", file.string()));
  }
}

} // namespace

Refs own_refs(const git::Git& git) {
  Refs refs;
  for (const std::string& line :
       split(git.run({"for-each-ref", "--format=%(objectname) %(refname)", "refs/agentd/", "refs/heads/agentd/"}),
             '\n')) {
    refs[line.substr(line.find(' ') + 1)] = line.substr(0, line.find(' '));
  }
  return refs;
}

std::string starting_points(const Refs& refs) {
  std::string input;
  for (const auto& [ref, object] : refs) {
    input += object + "\n";
  }
  return input;
}

Json read_manifest(const fs::path& file) {
  const auto refusal = [&](const std::string& why) {
    return bad_input("not_a_backup",
                     fmt::format("{} is not a whole backup from `agentd backup`: {}", file.string(), why));
  };
  if (!fs::is_regular_file(file)) {
    throw refusal("there is no such file");
  }
  Json manifest;
  try {
    platform::ZipReader zip(file);
    while (const auto name = zip.next()) {
      if (name == k_manifest_file) {
        std::string text;
        zip.read(k_largest_manifest, [&](std::string_view block) { text += block; });
        manifest = parse_json(text);
      }
    }
  } catch (const Error& error) {
    throw refusal(error.what());
  }
  if (text_member(manifest, "format") != k_format || !member(manifest, "version").is_number_unsigned()) {
    throw refusal(fmt::format("it lacks agentd's {}", k_manifest_file));
  }
  return manifest;
}

Json write_backup(engine::Engine& engine, const fs::path& file, const platform::Environment& environment,
                  const std::stop_token& stop) {
  const git::Repository& repository = engine.repository();
  const fs::path target = platform::real_path(file);
  check_target(target, repository);
  const git::Git git = git::Git::quiet(repository.root, environment).stopped_by(stop);
  const platform::TemporaryFolder draft(target.parent_path());
  const fs::path copy = draft.path() / k_store_file;

  const std::lock_guard no_deletion(engine.locks().landing);
  Refs refs;
  {
    const std::scoped_lock refs_match_store(engine.locks().opening, engine.locks().tip);
    store::copy_store(repository.state_folder() / k_store_file, copy);
    refs = own_refs(git);
  }
  std::map<std::string, Progress> runs = progress_in(copy);
  const platform::TemporaryFolder packs(repository.common_dir / "objects"); // git cannot move a pack to another disk.
  // With all their history: the commit that a run started from may never have been pushed.
  const std::string name =
      git.with_setting("pack.packSizeLimit", "0")
          .value({"pack-objects", "--revs", "--delta-base-offset", "-q", packs.path() / "new"}, starting_points(refs));
  const fs::path pack = packs.path() / fmt::format("new-{}.pack", name);

  const fs::path archive = draft.path() / "backup.zip";
  Writer writer(archive, stop);
  writer.add_file(k_store_file, copy, fs::file_size(copy));
  writer.add_file(k_objects_file, pack, fs::file_size(pack));
  for (const std::string& folder : carried_folders()) {
    writer.add_folder(repository.state_folder(), folder,
                      [&](const std::string& path) { return belongs_to_copy(path, runs); });
  }
  const std::string now = platform::timestamp();
  writer.finish({{"format", k_format},
                 {"version", k_version},
                 {"agentd", version()},
                 {"created_at", now},
                 {"object_format", git.value({"rev-parse", "--show-object-format"})},
                 {"refs", refs}});
  fs::permissions(archive, fs::perms::owner_read | fs::perms::owner_write);
  platform::sync_file_system(archive);
  fs::rename(archive, target);
  platform::sync_file_system(target);
  return {{"path", target.string()},
          {"bytes", fs::file_size(target)},
          {"created_at", now},
          {"runs", runs.size()},
          {"refs", refs.size()},
          {"warnings", writer.left_out.empty()
                           ? Strings()
                           : Strings{"left out, as links or unreadable: " + join_some(writer.left_out)}}};
}

} // namespace agentd::backup
