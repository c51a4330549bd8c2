#include "agentd/setup/receipts.hpp"

#include "agentd/setup/user_file.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>

namespace agentd::setup {

Receipts::Receipts(const platform::Environment& environment)
    : m_file(follow_links(environment.state_home() / "agentd/installed.json")) {
  const Json stored = Json::parse(platform::read_file(m_file).value_or(""), nullptr, false);
  for (const auto& [file, receipt] : member(stored, "files").items()) {
    m_files[file] = receipt;
  }
  for (const Json& folder : member(stored, "folders")) {
    m_folders.insert(folder.is_string() ? folder.get<std::string>() : "");
  }
}

bool Receipts::has(const fs::path& file) const {
  return m_files.contains(file);
}

bool Receipts::was_created(const fs::path& file) const {
  return field(file, "created") == true;
}

bool Receipts::is_as_written(const fs::path& file, const Content& content) const {
  return content && field(file, "sha256") == sha256_hex(*content);
}

bool Receipts::was_users_own(const fs::path& file) const {
  return field(file, "users_own") == true;
}

void Receipts::note_users_own(const fs::path& file) {
  m_files[file] = {{"users_own", true}};
}

Content Receipts::undo(const fs::path& file, const Content& content) const {
  if (!is_as_written(file, content)) {
    return content;
  }
  if (was_created(file)) {
    return std::nullopt;
  }
  const Json& receipt = m_files.at(file);
  return std::string(*content).replace(receipt.at("offset").get<std::size_t>(), receipt.at("size").get<std::size_t>(),
                                       from_base64(text_member(receipt, "replaced")));
}

void Receipts::note_change(const fs::path& file, const Content& original, std::string_view written) {
  Json& receipt = m_files[file] = {{"sha256", sha256_hex(written)}, {"created", !original}};
  if (original) {
    std::string_view old = *original;
    const std::size_t offset = std::ranges::mismatch(old, written).in1 - old.begin();
    old.remove_prefix(offset);
    written.remove_prefix(offset);
    const std::size_t same =
        std::mismatch(old.rbegin(), old.rend(), written.rbegin(), written.rend()).first - old.rbegin();
    old.remove_suffix(same);
    receipt.update({{"offset", offset}, {"size", written.size() - same}, {"replaced", to_base64(old)}});
  }
}

void Receipts::forget(const fs::path& file) {
  m_files.erase(file);
}

std::vector<fs::path> Receipts::files_below(const fs::path& folder) const {
  std::vector<fs::path> files;
  for (const auto& [file, receipt] : m_files) {
    if (file.starts_with((folder / "").string())) {
      files.emplace_back(file);
    }
  }
  return files;
}

void Receipts::note_missing_folders(const fs::path& file) {
  for (fs::path folder = file.parent_path(); !fs::exists(folder); folder = folder.parent_path()) {
    m_folders.insert(folder);
  }
}

void Receipts::save() {
  if (m_files.empty()) {
    fs::remove(m_file);
  }
  tidy();
  if (!m_files.empty()) {
    note_missing_folders(m_file);
    rewrite_file(m_file, dump_json({{"files", m_files}, {"folders", m_folders}}, 2) + "\n", true);
  }
}

void Receipts::tidy() {
  for (const std::string& folder : Strings(m_folders.rbegin(), m_folders.rend())) {
    std::error_code ignored;
    if (fs::is_directory(fs::symlink_status(folder, ignored)) && fs::remove(folder, ignored)) {
      m_folders.erase(folder);
    }
  }
}

Json Receipts::field(const fs::path& file, const char* key) const {
  return has(file) ? member(m_files.at(file), key) : Json();
}

} // namespace agentd::setup
