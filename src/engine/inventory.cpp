#include "agentd/engine/inventory.hpp"

#include "agentd/core/lockfiles.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

using platform::FileStatus;

constexpr std::size_t k_digest_block = 1U << 20U;

std::string key_of(const std::string& path, const FileStatus& status) {
  return status.is_folder ? path + "/" : path;
}

/// A folder's times change with its entries, which are judged one by one.
std::string stamp_of(const FileStatus& status) {
  return status.is_folder ? std::to_string(status.mode)
                          : fmt::format("{}:{}:{}:{}", status.mode, status.inode, status.size, status.changed_at);
}

/// Of a plain file; "" if it cannot be read.
std::string file_digest(const fs::path& file, const FileStatus& status) {
  std::string digest = std::to_string(status.mode);
  try {
    for (std::uint64_t offset = 0; offset < status.size; offset += k_digest_block) {
      digest = sha256_hex(digest + platform::read_range(file, offset, k_digest_block));
    }
  } catch (const Error&) {
    return "";
  }
  return digest;
}

std::string take_field(std::string_view& fields) {
  const std::string_view field = fields.substr(0, fields.find('\0'));
  fields.remove_prefix(std::min(field.size() + 1, fields.size()));
  return std::string(field);
}

} // namespace

std::optional<Inventory> Inventory::load(const fs::path& file) {
  const Json stored =
      Json::from_cbor(platform::read_file(file, std::numeric_limits<int>::max()).value_or(""), true, false);
  if (!stored.is_object()) {
    return std::nullopt;
  }
  Inventory inventory;
  inventory.commit = stored.at("commit");
  inventory.git_settings = stored.at("git_settings");
  inventory.recipe = stored.at("recipe");
  inventory.may_have_submodules = stored.value("may_have_submodules", true);
  inventory.reads = {stored.at("opened"), stored.at("listed"), stored.at("all_reads_seen")};
  for (std::string_view fields = stored.at("entries").get_ref<const std::string&>(); !fields.empty();) {
    Entry& entry = inventory.m_entries.try_emplace(inventory.m_entries.end(), take_field(fields))->second;
    entry = {take_field(fields), take_field(fields), take_field(fields) == "1"};
  }
  return inventory;
}

void Inventory::save(const fs::path& file) const {
  if (!m_complete) {
    return;
  }
  Json stored = {{"commit", commit},
                 {"git_settings", git_settings},
                 {"recipe", recipe},
                 {"opened", reads.files},
                 {"listed", reads.folders},
                 {"all_reads_seen", reads.complete},
                 {"may_have_submodules", may_have_submodules},
                 {"entries", ""}};
  // One text, since a JSON value for each of some hundred thousand files would take many times the memory.
  auto entries = std::back_inserter(stored["entries"].get_ref<std::string&>());
  for (const auto& [path, entry] : m_entries) {
    fmt::format_to(entries, "{1}{0}{2}{0}{3}{0}{4:d}{0}", '\0', path, entry.stamp, entry.digest, entry.by_setup);
  }
  std::string bytes;
  Json::to_cbor(stored, bytes);
  platform::write_file(file, bytes);
}

void Inventory::take_stock(const fs::path& tree, Maker maker) {
  for (auto& [path, entry] : m_entries) {
    entry.present = false;
  }
  m_complete = platform::walk(tree, [&](const std::string& path, const FileStatus& status) {
    if (path == ".git") {
      return false;
    }
    Entry& entry = m_entries[key_of(path, status)];
    entry.present = true;
    if (std::string stamp = stamp_of(status); stamp != entry.stamp) {
      entry.stamp = std::move(stamp);
      entry.digest = status.has_other_names ? file_digest(tree / path, status) : "";
      entry.by_setup = entry.by_setup || maker == Maker::setup;
    }
    return true;
  });
  std::erase_if(m_entries, [](const auto& item) { return !item.second.present; });
}

bool Inventory::scrub(const fs::path& tree, const Discard& discard) const {
  auto missing = std::ranges::count_if(m_entries, [](const auto& item) { return item.second.by_setup; });
  const bool complete = platform::walk(tree, [&](const std::string& path, const FileStatus& status) {
    const auto noted = m_entries.find(key_of(path, status));
    const bool is_as_noted = noted != m_entries.end() && (noted->second.stamp == stamp_of(status) ||
                                                          (!noted->second.digest.empty() && status.is_plain &&
                                                           noted->second.digest == file_digest(tree / path, status)));
    if (!is_as_noted) {
      discard(tree / path);
    } else if (noted->second.by_setup) {
      --missing;
    }
    return is_as_noted;
  });
  if (!complete) {
    throw Error(ErrorKind::unavailable, "system_error", "cannot read all of " + tree.string());
  }
  return missing == 0;
}

void Inventory::discard_setup(const fs::path& tree, const Discard& discard) {
  std::string discarded_folder = "/";
  for (const auto& [path, entry] : m_entries) {
    if (entry.by_setup && !path.starts_with(discarded_folder)) {
      discard(tree / path.substr(0, path.find_last_not_of('/') + 1));
      discarded_folder = path.ends_with('/') ? path : "/";
    }
  }
  std::erase_if(m_entries, [](const auto& item) { return item.second.by_setup; });
  recipe.clear();
  reads = {};
}

bool Inventory::is_by_setup(const std::string& path) const {
  const auto found = m_entries.find(path);
  return found != m_entries.end() && found->second.by_setup;
}

bool Inventory::setup_depends_on(const core::Change& change) const {
  const std::string& path = change.path;
  if (!reads.complete || reads.files.contains(path) || core::describes_packages(path) ||
      change.type != core::EntryType::file || is_by_setup(path)) {
    return true;
  }
  if (change.kind == core::ChangeKind::modified) {
    return false;
  }
  // A file that comes or goes shows in its folder's listing, and a folder that it brings in that of the one above.
  for (std::size_t start = 0, slash = 0; slash != std::string::npos; start = slash + 1) {
    slash = path.find('/', start);
    const std::string name = path.substr(0, slash);
    const bool shows = slash == std::string::npos || !m_entries.contains(name + "/");
    if ((shows && reads.folders.contains(path.substr(0, start))) || is_by_setup(name) || is_by_setup(name + "/")) {
      return true;
    }
  }
  return false;
}

Strings Inventory::folders() const {
  Strings folders = {""};
  for (const auto& [path, entry] : m_entries) {
    if (path.ends_with('/')) {
      folders.push_back(path);
    }
  }
  return folders;
}

} // namespace agentd::engine
