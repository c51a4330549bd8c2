#include "agentd/delivery/inherited.hpp"

namespace agentd::delivery {
namespace {

/// Nothing if there is none, or it has been deleted.
std::optional<core::Run> parent_in_change(store::Reader& reader, const core::Run& run) {
  std::optional<core::Run> parent = run.parent.empty() ? std::nullopt : reader.find_run(run.parent);
  return parent && parent->base == run.base ? parent : std::nullopt;
}

} // namespace

Strings inherited_results(store::Reader& reader, const core::Run& run) {
  Strings commits;
  for (std::optional<core::Run> heir = run; heir && !heir->parent.empty(); heir = parent_in_change(reader, *heir)) {
    // Its first attempt knows where it started, even after its parent has moved on or been deleted.
    const std::vector<store::TaskRecord> first = reader.tasks(heir->id, {.limit = 1});
    if (!first.empty() && first.front().task.attempts > 0) {
      append_new(commits, {reader.attempt(heir->id, first.front().task.id, 1).start_commit});
    }
  }
  std::erase(commits, run.base);
  return commits;
}

git::Merge apply_change(const git::Shadow& shadow, const core::Run& run, const Strings& inherited,
                        const std::string& tree, const std::string& commit) {
  const auto has = [&](const std::string& result) {
    if (!commit.empty() && shadow.is_ancestor(result, commit)) {
      return true;
    }
    const git::Merge again = shadow.apply(run.base, result, tree); // It may have been squashed, or left uncommitted.
    return again.conflicts.empty() && again.tree == tree;
  };
  // From the run's base, a line that it rewrote in a landed result would conflict, and a file that it removed stay.
  for (const std::string& result : inherited) {
    if (has(result)) {
      return shadow.apply(result, run.tip, tree);
    }
  }
  return shadow.apply(run.base, run.tip, tree);
}

Strings authors_of(store::Reader& reader, const core::Run& run, const std::string& path) {
  Strings authors = reader.authors_of(run.id, path);
  for (auto parent = parent_in_change(reader, run); parent; parent = parent_in_change(reader, *parent)) {
    for (const std::string& task : reader.authors_of(parent->id, path)) {
      authors.push_back(parent->id + "/" + task);
    }
  }
  return authors;
}

} // namespace agentd::delivery
