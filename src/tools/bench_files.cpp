#include "agentd/tools/bench_files.hpp"

#include <climits>

namespace agentd::tools {
namespace {

using platform::FileKind;

Error path_forbidden(const std::string& message) {
  return {ErrorKind::forbidden, "path_forbidden", message};
}

} // namespace

std::string BenchFiles::admit(const std::string& name, FileAccess access) const {
  if (name.size() >= PATH_MAX) {
    throw invalid_argument("the path is too long");
  }
  const std::optional<std::string> path = m_folder.locate(name);
  if (!path || *path == "~" || path->starts_with("~/")) {
    throw path_forbidden(
        fmt::format("{} leads outside your folder, {}. Use a path inside it.", name, m_folder.root().string()));
  }
  if (contains(split(lower(*path), '/'), ".git")) {
    throw path_forbidden(name + " is one of git's own files, which the file tools do not touch.");
  }
  if (const std::string objection = path->empty() ? "" : m_bench.objection_to_file(*path, access); !objection.empty()) {
    throw path_forbidden(objection);
  }
  return *path;
}

std::string BenchFiles::admit_folder(const std::string& name) const {
  std::string path = admit(name, FileAccess::read);
  const FileKind kind = m_folder.status(path).kind;
  if (kind == FileKind::absent) {
    throw not_found("file_not_found", fmt::format("there is no folder {}", path));
  }
  if (kind != FileKind::folder) {
    throw invalid_argument(path + " is not a folder");
  }
  return path;
}

std::vector<platform::FolderEntry> BenchFiles::visible_entries(const std::string& path) const {
  std::vector<platform::FolderEntry> entries = m_folder.list(path);
  std::erase_if(entries, [&](const platform::FolderEntry& entry) {
    return lower(entry.name) == ".git" || m_bench.hides(path_in(path, entry.name));
  });
  return entries;
}

platform::FolderEntry BenchFiles::plain_file(const std::string& path) const {
  platform::FolderEntry file = m_folder.status(path);
  if (file.kind == FileKind::absent) {
    throw not_found("file_not_found", fmt::format("there is no file {}", path));
  }
  if (file.kind == FileKind::folder) {
    throw invalid_argument(fmt::format("{} is a folder, not a file", path.empty() ? "." : path));
  }
  if (file.kind != FileKind::plain) {
    throw path_forbidden(path + " is not a plain file, but a pipe, a socket, a device or a loop of links");
  }
  return file;
}

std::string BenchFiles::read_text(const std::string& path) const {
  if (const std::uint64_t size = plain_file(path).size; size > k_max_text_bytes) {
    throw Error(ErrorKind::too_large, "file_too_large",
                fmt::format("{} has {} bytes, and the file tools take {} at most", path, size, k_max_text_bytes));
  }
  std::string content = m_folder.read(path, k_max_text_bytes + 1);
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) {
    throw bad_input("file_binary", path + " is in UTF-16; convert it to UTF-8 first");
  }
  if (looks_binary(content)) {
    throw bad_input("file_binary", path + " is a binary file");
  }
  return content;
}

bool looks_binary(std::string_view content) {
  constexpr std::size_t k_judged_bytes = 8192;
  return content.substr(0, k_judged_bytes).find('\0') != std::string_view::npos;
}

ToolBody on_files(const Workbench& bench, FileToolBody body) {
  return [bench, body](const config::Field& arguments, const std::stop_token& stop) {
    return body(BenchFiles(bench), arguments, stop);
  };
}

} // namespace agentd::tools
