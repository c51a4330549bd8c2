// Other tools' records.
#include "agentd/importers/scripts.hpp"
#include "agentd/importers/trackers.hpp"
#include "scratch_folder.hpp"
#include "target.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace agentd::fuzz {
namespace {

using importers::Format;

/// Ids are safe and distinct, and the tasks can all be done in some order.
void expect_workable(const importers::ImportedRun& run) {
  static const RE2 safe_id(R"(\w[\w.-]*)");
  std::set<std::string> done;
  for (std::size_t before = SIZE_MAX; std::exchange(before, done.size()) != done.size();) {
    for (const importers::ImportedTask& task : run.tasks) {
      expect(RE2::FullMatch(task.card.id, safe_id) && task.status != core::TaskStatus::running);
      if (std::ranges::all_of(task.card.dependencies, [&](const std::string& id) { return done.contains(id); })) {
        done.insert(task.card.id);
      }
    }
  }
  expect(!done.empty() && done.size() == run.tasks.size());
}

/// Makes a file of each of the input's parts.
void write_parts(const ScratchFolder& scratch, const Strings& names, std::string_view input) {
  for (const std::string& name : names) {
    if (const std::string part = take_part(input); !part.empty()) {
      scratch.write(name, part);
    }
  }
}

void import_tracker(Format format, const Strings& names, std::string_view input) {
  const ScratchFolder scratch;
  write_parts(scratch, names, input);
  const importers::Source source = importers::find_source(scratch.folder.path());
  expect(source.format == format);
  expect_workable(importers::read_tracker(source));
}

void task_master(std::string_view input) {
  import_tracker(Format::task_master, {"tasks.json"}, input);
}

void beads(std::string_view input) {
  import_tracker(Format::beads, {"issues.jsonl"}, input);
}

void backlog(std::string_view input) {
  import_tracker(Format::backlog, {"tasks/task-1 - One.md", "completed/task-2 - Two.md", "config.yml"}, input);
}

void scripts_folder(std::string_view input) {
  const ScratchFolder scratch;
  write_parts(scratch,
              {"ownership.json", "status.json", "tasks/T1-api.md", "results/T1-api.json", "results/T2-review.md",
               "findings/review-findings.json", "approvals/A1.json", "audits/latest.json", "changed-files.txt"},
              input);
  expect_workable(importers::read_scripts_folder(scratch.folder.path()));
}

} // namespace

Targets importer_targets() {
  return {{"task_master", task_master}, {"beads", beads}, {"backlog", backlog}, {"scripts_folder", scripts_folder}};
}

} // namespace agentd::fuzz
