#include "agentd/memory/knowledge.hpp"

#include "agentd/platform/folder_lock.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/store/text_index.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace agentd::memory {
namespace {

constexpr std::size_t k_largest_file = 4U << 20U;
constexpr std::size_t k_most_bytes = 32U << 20U;
constexpr std::size_t k_most_files = 5000;
constexpr std::size_t k_most_listed = 4 * k_most_files;
constexpr std::size_t k_passage_bytes = 1200;
constexpr std::size_t k_most_indexes = 8;
constexpr std::size_t k_longest_name = 200;

constexpr const char* k_too_large = "larger than 4 MiB";
constexpr const char* k_no_room = "past the folder's limit of 5,000 files or 32 MiB";

fs::path root_of(const fs::path& agent_folder) {
  return agent_folder / "knowledge";
}

fs::path checked_path(const fs::path& agent_folder, const std::string& path) {
  const Strings names = split(path, '/');
  fs::path file = root_of(agent_folder);
  bool is_allowed = !names.empty() && !path.starts_with('/') && path.size() < 1000 && printable_line(path) == path;
  for (const std::string& name : names) {
    file /= name;
    std::error_code ignored;
    is_allowed =
        is_allowed && !name.starts_with('.') && name.size() <= k_longest_name && !fs::is_symlink(file, ignored);
  }
  if (!is_allowed) {
    throw Error(ErrorKind::bad_input, "path_forbidden",
                fmt::format(R"("{}" must be a plain path inside the knowledge folder, with no link and no name that )"
                            R"(starts with ".", of under 1000 bytes and at most {} for a name)",
                            printable_line(head(path, 200)), k_longest_name));
  }
  return file;
}

fs::path existing_file(const fs::path& agent_folder, const std::string& path) {
  fs::path file = checked_path(agent_folder, path);
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
    throw not_found("file_not_found", "there is no knowledge file " + path);
  }
  return file;
}

void require_text(const std::string& path, const std::string& bytes) {
  if (bytes.size() > k_largest_file) {
    throw Error(ErrorKind::too_large, "file_too_large", fmt::format("{} is {}", path, k_too_large));
  }
  if (!is_utf8_text(bytes)) {
    throw bad_input("not_text", path + " is not UTF-8 text");
  }
}

/// "" if it has a problem, which it may get here.
std::string text_of(const fs::path& agent_folder, KnowledgeFile& file) {
  try {
    return file.problem.empty() ? read_knowledge(agent_folder, file.path) : "";
  } catch (const Error& error) {
    file.problem = error.code() == "not_text" ? "not UTF-8 text" : error.what();
    return "";
  }
}

/// A heading starts a passage, and a paragraph is kept whole if it can be.
std::string_view take_passage(std::string_view& text) {
  std::string_view rest = text;
  std::string_view passage = take_lines(rest, k_passage_bytes);
  if (const std::size_t heading = passage.find("\n#", k_passage_bytes / 8); heading != std::string_view::npos) {
    passage = passage.substr(0, heading + 1);
  } else if (const std::size_t gap = passage.rfind("\n\n");
             !rest.empty() && gap != std::string_view::npos && gap > k_passage_bytes / 4) {
    passage = passage.substr(0, gap + 2);
  }
  text.remove_prefix(passage.size());
  return passage;
}

/// Of one state of a folder. It knows where the passages are; their text stays in the files.
class KnowledgeIndex {
public:
  KnowledgeIndex(fs::path agent_folder, std::vector<KnowledgeFile> files)
      : m_folder(std::move(agent_folder)), m_listed(files), m_files(std::move(files)) {}

  const fs::path& folder() const { return m_folder; }

  bool is_of(const std::vector<KnowledgeFile>& files) const { return files == m_listed; }

  std::uint64_t bytes() const {
    std::uint64_t total = 0;
    for (const KnowledgeFile& file : m_listed) {
      total += file.problem.empty() ? file.size : 0;
    }
    return total;
  }

  KnowledgeHits search(const std::string& query, std::size_t most, const std::stop_token& stop) {
    const std::lock_guard lock(m_mutex);
    for (; m_indexed < m_files.size(); ++m_indexed) {
      if (stop.stop_requested()) {
        throw Error(ErrorKind::unavailable, "stopped", "the knowledge files are not all indexed yet; search again");
      }
      add_next_file();
    }
    KnowledgeHits hits;
    for (const std::size_t number : m_index.search(query, most)) {
      const Place& place = m_places[number];
      const std::string text = text_of(m_folder, m_files[place.file]);
      hits.passages.push_back(
          {m_files[place.file].path, place.line, text.substr(std::min(place.offset, text.size()), place.size)});
    }
    for (const KnowledgeFile& file : m_files) {
      if (!file.problem.empty()) {
        hits.left_out.push_back(fmt::format("{} ({})", printable_line(file.path), file.problem));
      }
    }
    return hits;
  }

private:
  struct Place {
    std::size_t file;
    std::size_t line;
    std::size_t offset;
    std::size_t size;
  };

  void add_next_file() {
    const std::string text = text_of(m_folder, m_files[m_indexed]);
    std::size_t line = 1;
    for (std::string_view rest = text; !rest.empty();) {
      const std::size_t offset = text.size() - rest.size();
      const std::string_view passage = take_passage(rest);
      m_index.add((offset == 0 ? m_files[m_indexed].path + "\n" : "") + std::string(passage));
      m_places.push_back({m_indexed, line, offset, passage.size()});
      line += count_line_ends(passage);
    }
  }

  const fs::path m_folder;
  const std::vector<KnowledgeFile> m_listed;
  std::mutex m_mutex;
  std::vector<KnowledgeFile> m_files;
  std::size_t m_indexed = 0;
  store::TextIndex m_index;
  std::vector<Place> m_places;
};

/// The indexes that were used last are kept, for as much text in all as one folder may hold.
std::shared_ptr<KnowledgeIndex> index_of(const fs::path& agent_folder) {
  static std::mutex mutex;
  static std::list<std::shared_ptr<KnowledgeIndex>> recent;
  std::vector<KnowledgeFile> files = list_knowledge(agent_folder);
  const std::lock_guard lock(mutex);
  const auto known = std::ranges::find(recent, agent_folder, &KnowledgeIndex::folder);
  auto index = known != recent.end() && (*known)->is_of(files)
                   ? *known
                   : std::make_shared<KnowledgeIndex>(agent_folder, std::move(files));
  std::uint64_t bytes = index->bytes();
  recent.remove_if(
      [&](const auto& other) { return other->folder() == agent_folder || (bytes += other->bytes()) > k_most_bytes; });
  recent.push_front(index);
  recent.resize(std::min(recent.size(), k_most_indexes));
  return index;
}

} // namespace

std::vector<KnowledgeFile> list_knowledge(const fs::path& agent_folder) {
  std::vector<KnowledgeFile> files;
  platform::walk(root_of(agent_folder), [&](const std::string& path, const platform::FileStatus& status) {
    const bool is_wanted = path[path.rfind('/') + 1] != '.' && files.size() < k_most_listed;
    if (is_wanted && !status.is_folder) {
      const char* problem = !status.is_plain               ? "a link or a special file"
                            : status.size > k_largest_file ? k_too_large
                                                           : "";
      files.push_back({path, status.size, problem, status.changed_at});
    }
    return is_wanted;
  });
  std::ranges::sort(files, {}, &KnowledgeFile::path);
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (KnowledgeFile& file : files) {
    if (file.problem.empty() && (++count > k_most_files || (bytes += file.size) > k_most_bytes)) {
      file.problem = k_no_room;
    }
  }
  return files;
}

std::vector<KnowledgeFile> check_knowledge(const fs::path& agent_folder) {
  std::vector<KnowledgeFile> files = list_knowledge(agent_folder);
  for (KnowledgeFile& file : files) {
    text_of(agent_folder, file);
  }
  return files;
}

KnowledgeHits search_knowledge(const fs::path& agent_folder, const std::string& query, std::size_t most,
                               const std::stop_token& stop) {
  return index_of(agent_folder)->search(query, most, stop);
}

std::string read_knowledge(const fs::path& agent_folder, const std::string& path) {
  const std::string bytes = platform::read_range(existing_file(agent_folder, path), 0, k_largest_file + 1);
  require_text(path, bytes);
  return plain_text(bytes);
}

KnowledgeFile save_knowledge(const fs::path& agent_folder, const std::string& path, const std::string& text) {
  require_text(path, text);
  const fs::path file = checked_path(agent_folder, path);
  std::error_code no_folder;
  fs::create_directories(file.parent_path(), no_folder);
  if (no_folder || fs::is_directory(file)) {
    throw conflict("path_taken", path + " cannot be made: it is a folder, or a part of it is not");
  }
  const platform::FolderLock lock(file.parent_path());
  platform::replace_file(file, text, fs::perms::owner_read | fs::perms::owner_write);
  lock.sync();
  const std::vector<KnowledgeFile> files = list_knowledge(agent_folder);
  const auto saved = std::ranges::find(files, join(split(path, '/'), "/"), &KnowledgeFile::path);
  return saved != files.end() ? *saved : KnowledgeFile{path, text.size(), k_no_room};
}

void remove_knowledge(const fs::path& agent_folder, const std::string& path) {
  fs::remove(existing_file(agent_folder, path));
}

} // namespace agentd::memory
