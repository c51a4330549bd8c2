#include "agentd/tools/bench_files.hpp"
#include "agentd/tools/patch.hpp"
#include "agentd/tools/text_edit.hpp"

#include <climits>

#include <algorithm>

namespace agentd::tools {
namespace {

using config::Field;
using platform::FileChange;
using platform::FileKind;

constexpr std::size_t k_most_entries = 1000;
constexpr std::size_t k_max_whole_file_bytes = 1U << 20U;
constexpr std::size_t k_page_bytes = 60'000; // With its note, less than a result may have by default.
constexpr std::size_t k_style_sample_bytes = 65'536;

std::string describe_entry(const platform::FolderEntry& entry) {
  const std::string name = printable_line(entry.name);
  return entry.kind == FileKind::folder  ? name + "/"
         : entry.kind == FileKind::plain ? fmt::format("{} ({})", name, count_of(entry.size, "byte"))
         : entry.kind == FileKind::link  ? name + " (link)"
                                         : name + " (special file)";
}

std::string list_dir(const BenchFiles& files, const Field& arguments, const std::stop_token& /*stop*/) {
  const auto entries = files.visible_entries(files.admit_folder(arguments["path"].text(".")));
  Strings lines;
  for (std::size_t at = 0; at < std::min(entries.size(), k_most_entries); ++at) {
    lines.push_back(describe_entry(entries[at]));
  }
  if (entries.size() > lines.size()) {
    lines.push_back(fmt::format("[and {} more]", entries.size() - lines.size()));
  }
  return lines.empty() ? "[the folder is empty]" : join(lines, "\n");
}

std::string page_of(std::string_view text, std::size_t first, std::size_t most_lines) {
  const std::size_t total = std::ranges::count(text, '\n') + (text.ends_with('\n') ? 0 : 1);
  if (first > total) {
    throw invalid_argument(fmt::format("offset {} is past the end: the file has {}", first, count_of(total, "line")));
  }
  for (std::size_t number = 1; number < first; ++number) {
    take_line(text);
  }
  std::string page;
  std::size_t last = first - 1;
  for (; !text.empty() && last + 1 - first < most_lines; ++last) {
    const std::string_view line = take_line(text);
    if (!page.empty() && page.size() + line.size() > k_page_bytes) {
      break;
    }
    page += head(line, k_page_bytes) + (line.size() > k_page_bytes ? " [the line is cut]\n" : "\n");
  }
  return fmt::format("{}[lines {}-{} of {}{}]", page, first, last, total,
                     last < total ? fmt::format("; go on with offset {}", last + 1) : "");
}

std::string read_file(const BenchFiles& files, const Field& arguments, const std::stop_token& /*stop*/) {
  const int offset = arguments["offset"].integer(0, INT_MAX, 0);
  const int limit = arguments["limit"].integer(0, INT_MAX, 0);
  const bool is_whole = offset == 0 && limit == 0;
  const std::string path = files.admit(arguments["path"].text(), FileAccess::read);
  const std::string content = files.read_text(path);
  if (is_whole && content.size() > k_max_whole_file_bytes) {
    throw Error(ErrorKind::too_large, "file_too_large",
                fmt::format("{} has {} bytes. Search it, or read a part with offset and limit.", path, content.size()));
  }
  const std::string text = plain_text(content);
  if (text.empty()) {
    return "[the file is empty]";
  }
  return is_whole && text.size() <= k_page_bytes ? text
                                                 : page_of(text, std::max(offset, 1), limit == 0 ? INT_MAX : limit);
}

std::string write_file(const BenchFiles& files, const Field& arguments, const std::stop_token& /*stop*/) {
  const std::string name = arguments["path"].text();
  if (name.ends_with('/')) {
    throw invalid_argument(name + " names a folder. Folders are made when a file is written into them.");
  }
  FileChange change{files.admit(name, FileAccess::write), exact_text(arguments["content"])};
  const bool is_new = files.folder().status(change.path).kind == FileKind::absent;
  if (!is_new) {
    change.permissions = files.plain_file(change.path).permissions;
    const std::string old_start = files.folder().read(change.path, k_style_sample_bytes);
    change.content = in_style_of(looks_binary(old_start) ? "" : old_start, *change.content);
  }
  files.folder().change({change});
  return fmt::format("{} {} ({})", is_new ? "Created" : "Replaced", change.path,
                     count_of(change.content->size(), "byte"));
}

/// Whether an edit fits tells what a file holds, so it must be readable too.
std::string admit_for_edit(const BenchFiles& files, const std::string& name) {
  return files.admit(files.admit(name, FileAccess::write), FileAccess::read);
}

std::string edit_file(const BenchFiles& files, const Field& arguments, const std::stop_token& /*stop*/) {
  const std::string from = exact_text(arguments["old_string"]);
  const std::string to = exact_text(arguments["new_string"]);
  if (from.empty() || from == to) {
    throw invalid_argument(from.empty() ? "old_string is empty. To make a file, use write_file."
                                        : "old_string and new_string are the same");
  }
  const bool everywhere = arguments["replace_all"].flag(false);
  const std::string path = admit_for_edit(files, arguments["path"].text());
  Replaced edited = replace_text(files.read_text(path), from, to);
  if (edited.count == 0) {
    throw conflict("edit_mismatch",
                   fmt::format("old_string is not in {}. Read the file, and copy the text with its spaces.", path));
  }
  if ((edited.count > 1 || edited.overlaps) && !everywhere) {
    throw conflict("edit_mismatch", fmt::format("old_string is in {} {} times. Add lines around it until it is "
                                                "unique, or set replace_all.",
                                                path, std::max<std::size_t>(edited.count, 2)));
  }
  files.folder().change({{path, std::move(edited.content), files.plain_file(path).permissions}});
  return fmt::format("Replaced {} in {}", count_of(edited.count, "occurrence"), path);
}

/// What a patch will do, worked out before any file is touched. A later part of it sees the earlier ones.
class PatchPlan {
public:
  PatchPlan(const BenchFiles& files, std::stop_token stop) : m_files(files), m_stop(std::move(stop)) {}

  /// Returns a line for the report.
  std::string add(const FilePatch& patch) {
    if (patch.action == FilePatch::Action::add) {
      return "Added " + create({m_files.admit(patch.path, FileAccess::write), patch.content});
    }
    if (patch.action == FilePatch::Action::remove) {
      return "Deleted " + remove(patch.path, m_files.admit(patch.path, FileAccess::write));
    }
    const std::string path = admit_for_edit(m_files, patch.path);
    FileChange file = present(path);
    file.content = apply_hunks(*file.content, patch, m_stop);
    file.path = patch.moved_to.empty() ? path : m_files.admit(patch.moved_to, FileAccess::write);
    if (file.path == path) {
      m_changes[path] = std::move(file);
      return "Updated " + path;
    }
    remove(patch.path, path);
    return fmt::format("Moved {} to {}", path, create(std::move(file)));
  }

  void carry_out() {
    std::vector<FileChange> changes;
    for (auto& [path, change] : m_changes) {
      if (change.content || is_on_disk(path)) {
        changes.push_back(std::move(change));
      }
    }
    try {
      m_files.folder().change(changes);
    } catch (const Error& error) {
      throw tool_failure(fmt::format("No file was changed: {}", error.what()));
    }
  }

private:
  bool is_on_disk(const std::string& path) const { return m_files.folder().status(path).kind != FileKind::absent; }

  FileChange present(const std::string& path) const {
    if (!m_changes.contains(path)) {
      return {path, m_files.read_text(path), m_files.plain_file(path).permissions};
    }
    if (!m_changes.at(path).content) {
      throw not_found("file_not_found", fmt::format("the patch has already removed {}", path));
    }
    return m_changes.at(path);
  }

  std::string create(FileChange file) {
    std::string path = file.path;
    if (m_changes.contains(path) ? m_changes.at(path).content.has_value() : is_on_disk(path)) {
      throw conflict("patch_mismatch",
                     fmt::format("No file was changed: {} exists. Update it, or delete it first.", path));
    }
    m_changes[path] = std::move(file);
    return path;
  }

  std::string remove(const std::string& name, const std::string& path) {
    // The path is the link's target, which nobody asked to remove.
    if (std::error_code absent; fs::is_symlink(m_files.folder().root() / name, absent)) {
      throw invalid_argument(name + " is a link, which a patch cannot delete or move");
    }
    if (!m_changes.contains(path)) {
      m_files.plain_file(path);
    }
    m_changes[path] = {path};
    return path;
  }

  const BenchFiles& m_files;
  std::stop_token m_stop;
  std::map<std::string, FileChange> m_changes;
};

std::string apply_patch(const BenchFiles& files, const Field& arguments, const std::stop_token& stop) {
  PatchPlan plan(files, stop);
  Strings report;
  for (const FilePatch& patch : parse_patch(exact_text(arguments["input"]))) {
    throw_if_stopped(stop);
    report.push_back(plan.add(patch));
  }
  plan.carry_out();
  return join(report, "\n");
}

constexpr const char* k_patch_description = R"(Add, change, move and delete several files at once: all of them or none.
*** Begin Patch
*** Add File: PATH
+each line of the new file
*** Update File: PATH
*** Move to: NEW PATH (optional)
@@ a line above the change, such as its function's first (optional)
 about three lines of context
-a line to remove
+a line to add
 more context
*** Delete File: PATH
*** End Patch
Start each further hunk with @@, in the order of the file. "*** End of File" after a hunk ties it to the file's end.)";

} // namespace

std::vector<AgentTool> file_tools(const Workbench& bench) {
  const Parameter path{"path", "string", "The file, relative to your folder."};
  return {make_tool("list_dir", "List the files and folders in one folder.",
                    {{"path?", "string", "Relative to your folder, which is the default."}}, on_files(bench, list_dir)),
          make_tool("read_file", "Read a text file. A long one comes in parts.",
                    {path,
                     {"offset?", "integer", "The first line to read, counted from 1."},
                     {"limit?", "integer", "How many lines to read."}},
                    on_files(bench, read_file)),
          search_tool(bench),
          make_tool("write_file", "Create a file, with its folders, or replace all of its content.",
                    {path, {"content", "string", "The whole text."}}, on_files(bench, write_file)),
          make_tool("edit_file", "Replace a piece of text in a file.",
                    {path,
                     {"old_string", "string", "The exact text to replace. It must occur once, unless replace_all."},
                     {"new_string", "string", "What takes its place."},
                     {"replace_all?", "boolean", "Replace every occurrence."}},
                    on_files(bench, edit_file)),
          make_tool("apply_patch", k_patch_description, {{"input", "string", "The whole patch."}},
                    on_files(bench, apply_patch))};
}

} // namespace agentd::tools
