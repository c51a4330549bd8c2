#include "agentd/backup/backup.hpp"
#include "agentd/cli/output.hpp"
#include "agentd/cli/output_file.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/store/copies.hpp"

namespace agentd::cli {
namespace {

std::string contents_of(const Json& summary) {
  return fmt::format("{} and {}", count_of(summary["runs"], "run"), count_of(summary["refs"], "ref"));
}

ExitCode back_up(Invocation& invocation) {
  if (!fs::exists(daemon::StateFolder(invocation.repository().state_folder()).store_file())) {
    // A new, empty store must not take the place of the backup of one that was lost.
    throw bad_input("no_store", "agentd has stored nothing in this repository, so there is nothing to back up");
  }
  if (trim(invocation.value("FILE")).empty() || invocation.value("FILE") == "-") {
    throw bad_input("invalid_argument", "name the file to write, such as backup.zip");
  }
  const Json body = {{"path", destination(invocation, "FILE").string()}};
  const Json reply = invocation.link().call("POST", "/backups", dump_json(body), daemon::WithEnvironment::yes);
  tell_notes(reply["warnings"]);
  invocation.print(reply, fmt::format("Wrote {} to {} ({}).", contents_of(reply), text_member(reply, "path"),
                                      size_text(reply["bytes"])));
  return ExitCode::success;
}

void require_replaceable(const daemon::StateFolder& folder, bool may_replace) {
  const store::Occupancy present = store::occupancy_of(folder.store_file());
  if (folder.is_locked() && !present.running.empty()) {
    throw conflict("run_running",
                   fmt::format("work is under way in {}; wait for it, cancel it, or run `agentd stop` first",
                               join_some(present.running)));
  }
  if (!present.is_empty && !may_replace) {
    throw conflict("store_not_empty",
                   "this repository's store is not empty; pass --replace to put it aside and restore the backup");
  }
}

/// A client's bridge may start a new daemon as soon as one has stopped.
platform::Descriptor take_from_daemon(const git::Repository& repository, const daemon::StateFolder& folder) {
  for (int tries = 0; tries < 5; ++tries) {
    daemon::stop_daemon(repository);
    if (auto lock = folder.try_lock()) {
      return std::move(*lock);
    }
  }
  throw conflict("daemon_running", "something keeps starting the daemon; stop that, and restore again");
}

std::string describe_restore(const Invocation& invocation, const Json& summary) {
  const bool is_done = !invocation.has("dry-run");
  std::string text =
      fmt::format("{} {} from {} UTC.{}\n", is_done ? "Restored" : "The backup is sound. It has", contents_of(summary),
                  to_the_minute(summary["created_at"]), is_done ? "" : " Nothing was changed.");
  for (const auto& [key, verb] :
       {std::pair("paused_runs", "resume RUN"), {"paused_schedules", "schedules resume NAME"}}) {
    if (is_done && !summary[key].empty()) {
      text += fmt::format("Paused: {}. Go on with {}\n", join_some(summary[key], 20),
                          command_hint(invocation.folder, verb));
    }
  }
  if (!summary["replaced"].empty()) {
    text += fmt::format("What was here before is kept in:\n  {}\n", join(summary["replaced"], "\n  "));
  }
  return text;
}

ExitCode restore(Invocation& invocation) {
  const git::Repository& repository = invocation.repository();
  const fs::path file = invocation.file(invocation.value("FILE"));
  backup::read_manifest(file); // A wrong file leaves no state folder behind.
  const daemon::StateFolder folder(repository.state_folder());
  folder.create();
  backup::Restoration restoration(file, repository, platform::Environment::current());
  if (!invocation.has("dry-run")) {
    require_replaceable(folder, invocation.has("replace"));
    restoration.check_refs();
    const bool had_daemon = folder.is_locked();
    {
      const platform::Descriptor lock = take_from_daemon(repository, folder);
      restoration.install();
    }
    if (had_daemon) {
      invocation.link().address();
    }
  }
  tell_notes(restoration.summary()["warnings"]);
  invocation.print(restoration.summary(), describe_restore(invocation, restoration.summary()));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> backup_verbs() {
  return {
      {"backup",
       "Write the store, the runs' files and their commits to one file",
       {{"FILE", "A new file, or an earlier backup to overwrite", Takes::value, true}},
       back_up,
       Outside::joins},
      {"restore",
       "Put a backup in the place of this repository's store",
       {{"FILE", "A file from `agentd backup`", Takes::value, true},
        {"--replace", "Even if the store is not empty; it is kept aside", Takes::nothing},
        {"--dry-run", "Only check the backup", Takes::nothing}},
       restore,
       Outside::creates},
  };
}

} // namespace agentd::cli
