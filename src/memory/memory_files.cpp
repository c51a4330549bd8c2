#include "agentd/memory/memory_files.hpp"

#include "agentd/memory/screening.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/store/text_index.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>

namespace agentd::memory {
namespace {

constexpr fs::perms k_private = fs::perms::owner_read | fs::perms::owner_write;
constexpr std::size_t k_largest_memory_file = 1U << 20U;
constexpr std::size_t k_full_history = 256U << 10U;
constexpr std::size_t k_archives_searched = 3;
constexpr std::size_t k_longest_hit = 1500;

/// Its name may be in another letter case, and it may be a link into the user's own notes.
fs::path locate(const fs::path& folder, const std::string& name) {
  fs::path file = folder / name;
  if (std::error_code ignored; !fs::exists(file, ignored)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      file = lower(entry.path().filename().native()) == lower(name) ? entry.path() : file;
    }
  }
  return platform::real_path(fs::absolute(file));
}

std::string read_bytes(const fs::path& file) {
  std::string bytes = platform::read_range(file, 0, k_largest_memory_file + 1);
  if (bytes.size() > k_largest_memory_file) {
    throw bad_input("memory_file_unusable", file.string() + " is larger than 1 MiB; move some of it to knowledge/");
  }
  if (!is_utf8_text(bytes)) {
    throw bad_input("memory_file_unusable", file.string() + " is not UTF-8 text; save it as UTF-8");
  }
  return bytes;
}

std::string version_of(const std::string& text) {
  return sha256_hex(text).substr(0, 16);
}

/// The most telling and the newest first, which settles ties.
Strings searched_files(const fs::path& folder) {
  std::vector<fs::path> archives = platform::files_matching(folder / "history" / "*.md");
  std::ranges::sort(archives, std::greater());
  archives.resize(std::min(archives.size(), k_archives_searched));
  Strings names = memory_file_names();
  for (const fs::path& archive : archives) {
    names.push_back("history/" + archive.filename().string());
  }
  return names;
}

} // namespace

const Strings& memory_file_names() {
  static const Strings names = {k_facts, k_user, k_history};
  return names;
}

std::string memory_file_name(const std::string& written) {
  for (const std::string& name : memory_file_names()) {
    if (lower(name) == lower(written) || lower(name) == lower(written) + ".md") {
      return name;
    }
  }
  throw not_found("unknown_memory_file", unknown_name("memory file", written, memory_file_names()));
}

MemoryFile read_memory(const fs::path& agent_folder, const std::string& name, const Secrets& secrets) {
  try {
    const std::string text = plain_text(read_bytes(locate(agent_folder, name)));
    return {name, without_secrets(text, secrets), version_of(text)};
  } catch (const Error& error) {
    return {.name = name, .problem = error.what()};
  }
}

MemoryFile save_memory(const fs::path& agent_folder, const std::string& name, std::string_view text,
                       const std::string& version, const Secrets& secrets) {
  if (text.size() > k_largest_memory_file) {
    throw Error(ErrorKind::too_large, "too_large", name + " may take at most 1 MiB");
  }
  if (!is_utf8_text(text)) {
    throw bad_input("invalid_document", "this is not UTF-8 text; save it as UTF-8");
  }
  std::string plain = plain_text(text);
  plain += plain.empty() || plain.ends_with('\n') ? "" : "\n";
  if (const std::size_t line = line_with_secret(plain, secrets); line > 0) {
    throw bad_input("holds_secret", fmt::format("line {} seems to hold a key or a password, which memory never stores; "
                                                "say where it is kept instead",
                                                line));
  }
  MemoryEdit(agent_folder).update(name, [&](const std::string& present) {
    if (!version.empty() && version != version_of(present)) {
      throw conflict("memory_changed", name + " has changed since it was read; read it again and repeat the edit");
    }
    return plain;
  });
  return {name, plain, version_of(plain)};
}

std::vector<Passage> search_memory(const fs::path& agent_folder, const std::string& query, std::size_t most,
                                   const Secrets& secrets) {
  std::vector<Passage> lines;
  for (const std::string& name : searched_files(agent_folder)) {
    const std::string text = read_memory(agent_folder, name, secrets).text;
    const auto first = static_cast<std::ptrdiff_t>(lines.size());
    std::size_t number = 1;
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line =
          take_lines(rest, std::min(rest.substr(0, k_longest_hit).find('\n'), k_longest_hit) + 1);
      if (!trim(line).empty()) {
        lines.push_back({name, number, std::string(trim(line))});
      }
      number += count_line_ends(line);
    }
    std::reverse(lines.begin() + first, lines.end());
  }
  store::TextIndex index;
  for (const Passage& line : lines) {
    index.add(line.text);
  }
  std::vector<Passage> hits;
  for (const std::size_t found : index.search(query, most)) {
    hits.push_back(lines[found]);
  }
  return hits;
}

std::string MemoryEdit::read(const std::string& name) const {
  return plain_text(read_bytes(locate(m_folder, name)));
}

void MemoryEdit::update(const std::string& name, const std::function<std::string(const std::string&)>& change) const {
  const fs::path file = locate(m_folder, name);
  const fs::path draft = file.parent_path() / ("." + name + ".new");
  // An editor takes no lock, so the slow part comes before the last look at the file.
  for (;;) {
    const std::string seen = platform::fingerprint(file);
    const std::string before = read_bytes(file);
    const std::string after =
        std::string(before.starts_with(k_byte_order_mark) ? k_byte_order_mark : "") +
        replace_all(change(plain_text(before)), "\n", before.find("\r\n") == std::string::npos ? "\n" : "\r\n");
    if (after.size() > k_largest_memory_file) {
      throw Error(ErrorKind::too_large, "too_large", name + " may take at most 1 MiB");
    }
    if (after == before) {
      return;
    }
    platform::replace_file(draft, after, k_private);
    if (platform::fingerprint(file) == seen) {
      fs::rename(draft, file);
      m_lock.sync();
      return;
    }
    fs::remove(draft);
  }
}

void MemoryEdit::append(const std::string& name, const std::string& lines) const {
  if (name == k_history) {
    archive_history();
  }
  update(name,
         [&](const std::string& text) { return text + (text.empty() || text.ends_with('\n') ? "" : "\n") + lines; });
}

void MemoryEdit::archive_history() const {
  const fs::path archive = m_folder / "history" / (replace_all(platform::timestamp(), ":", "") + ".md");
  update(k_history, [&](const std::string& text) {
    if (text.size() < k_full_history) {
      return text;
    }
    const platform::FolderLock archives(archive.parent_path());
    platform::replace_file(archive, text, k_private);
    archives.sync();
    return std::string();
  });
}

} // namespace agentd::memory
