#include "agentd/importers/scripts_folder.hpp"

#include "agentd/config/reports.hpp"
#include "agentd/util/crypto.hpp"

#include <fmt/chrono.h>

namespace agentd::importers {
namespace {

constexpr std::size_t k_max_folder_bytes = 256U << 20U;
constexpr std::size_t k_most_warnings = 200;
constexpr std::size_t k_longest_warning = 500;

bool is_state_folder(const fs::path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / k_ownership_file, unreadable) || fs::exists(folder / k_status_file, unreadable) ||
         (fs::is_directory(folder / "tasks", unreadable) && fs::is_directory(folder / "results", unreadable));
}

std::string read_text(const fs::path& file, std::size_t limit) {
  // A link in a cloned repository could lead to any file of the user's, and a pipe would never end.
  if (!fs::is_regular_file(fs::symlink_status(file))) {
    throw bad_input("invalid_document", "it is not a regular file");
  }
  if (fs::file_size(file) > limit) {
    throw bad_input("too_large", fmt::format("it is larger than {} bytes", limit));
  }
  std::string text = replace_all(platform::read_file(file, limit).value_or(""), "\r\n", "\n");
  text.erase(0, text.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0);
  if (text.find('\0') != std::string::npos) {
    throw bad_input("invalid_document", "it is not UTF-8 text");
  }
  return text;
}

Json parse_record(const std::string& name, const std::string& text) {
  if (trim(text).empty()) {
    throw bad_input("invalid_document", "it is empty");
  }
  Json record = name.ends_with(".json") ? parse_json(text) : parse_card_text(text);
  if (!record.is_object()) {
    throw bad_input("invalid_document", "it is not a JSON object");
  }
  const char* list = name == k_ownership_file ? "tasks" : name == k_findings_file ? "findings" : nullptr;
  if (list != nullptr && !member(record, list).is_array()) {
    throw bad_input("invalid_document", fmt::format("it has no list of {}", list));
  }
  return record;
}

/// Each of the two files dates the run, so that one of them may be torn.
Strings identities_of(const ScriptsFolder& folder) {
  Strings identities;
  for (const auto& [file, key] : {std::pair(k_ownership_file, "task"), std::pair(k_status_file, "task_title")}) {
    const Json& record = folder.record(file);
    if (const std::string made = text_member(record, "generated_at"); !made.empty()) {
      identities.push_back(fmt::format("scripts {} {}", made, text_member(record, key)));
    }
  }
  return identities;
}

} // namespace

ScriptsFolder::ScriptsFolder(fs::path folder, ImportedRun& run) : m_folder(std::move(folder)), m_run(run) {
  for (const char* name : {k_ownership_file, k_status_file, k_changed_files}) {
    if (fs::exists(fs::symlink_status(m_folder / name))) {
      load(name);
    }
  }
  for (const char* name : {"tasks", "results", "findings", "approvals", "audits"}) {
    load_folder(name);
  }
  std::string digests;
  for (const auto& [name, file] : m_files) {
    digests += name + sha256_hex(file.text.value_or(""));
  }
  m_run.digest = sha256_hex(digests);
}

void ScriptsFolder::load_folder(const std::string& name) {
  const fs::file_status status = fs::symlink_status(m_folder / name);
  std::error_code error;
  const fs::directory_iterator entries(m_folder / name, error);
  if (!fs::is_directory(status) || error) {
    if (fs::exists(status)) {
      warn(name, "not imported: " + (error ? error.message() : "it is a link"));
      m_run.has_gaps = true;
    }
    return;
  }
  Strings files;
  for (const fs::directory_entry& entry : entries) {
    if (entry.path().extension() == ".json" || entry.path().extension() == ".md") {
      files.push_back(fs::path(name) / entry.path().filename());
    }
  }
  std::ranges::sort(files);
  for (const std::string& file : files) {
    load(file);
  }
}

void ScriptsFolder::load(const std::string& name) {
  File& file = m_files[name];
  const bool of_one_task = name.starts_with("tasks/") || name.starts_with("results/");
  try {
    std::string text =
        read_text(m_folder / name, of_one_task ? config::k_max_report_bytes : platform::k_max_file_bytes);
    m_bytes += text.size();
    file.record = name == k_changed_files ? Json() : parse_record(name, text);
    file.text = std::move(text);
    const auto modified = std::chrono::file_clock::to_sys(fs::last_write_time(m_folder / name));
    file.modified_at = fmt::format("{:%FT%T}", fmt::gmtime(std::chrono::system_clock::to_time_t(modified)));
  } catch (const std::runtime_error& error) {
    warn(name, fmt::format("not imported: {}", error.what()));
  }
  if (m_bytes > k_max_folder_bytes) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("{} holds more than {} bytes of records", m_folder.string(), k_max_folder_bytes));
  }
}

const Json& ScriptsFolder::record(const std::string& name) const {
  static const Json null;
  return has(name) ? m_files.at(name).record : null;
}

std::optional<std::string> ScriptsFolder::text(const std::string& name) const {
  return has(name) ? m_files.at(name).text : std::nullopt;
}

Strings ScriptsFolder::names_starting(std::string_view prefix) const {
  Strings names;
  for (const auto& entry : m_files) {
    if (entry.first.starts_with(prefix)) {
      names.push_back(entry.first);
    }
  }
  return names;
}

std::string ScriptsFolder::fact(std::string_view key) const {
  const std::string owned = text_member(record(k_ownership_file), key);
  return owned.empty() ? text_member(record(k_status_file), key) : owned;
}

void ScriptsFolder::warn(const std::string& subject, const std::string& problem) const {
  if (m_run.warnings.size() < k_most_warnings) {
    m_run.warnings.push_back(head(subject + ": " + problem, k_longest_warning));
  } else if (m_run.warnings.size() == k_most_warnings) {
    m_run.warnings.emplace_back("there are more problems than are listed here");
  }
}

Strings texts_in(const Json& value) {
  Strings texts;
  for (const Json& item : value) {
    if (!item.is_null()) {
      texts.emplace_back(trim(item.is_string() ? item.get<std::string>() : dump_json(item)));
    }
  }
  std::erase(texts, "");
  return texts;
}

fs::path find_scripts_folder(const fs::path& path) {
  for (const fs::path& folder : {path / k_scripts_folder, path}) {
    if (is_state_folder(folder)) {
      return fs::canonical(folder);
    }
  }
  throw bad_input("nothing_to_import",
                  fmt::format("{} is not a state folder of the multi-agent scripts (it has no {}), and holds no {}",
                              path.string(), k_ownership_file, k_scripts_folder));
}

ImportedRun read_scripts_folder(const fs::path& folder) {
  ImportedRun run{.source = folder};
  const ScriptsFolder files(folder, run);
  run.identities = identities_of(files);
  const Strings titles = texts_in(Json::array({files.fact("task"), files.fact("task_title"), "Imported work"}));
  run.title = printable_line(head(titles.front(), k_longest_warning));
  read_tasks(files, run);
  if (run.tasks.empty()) {
    run.warnings.insert(run.warnings.begin(), run.source + " has no task that can be imported");
    throw bad_input("nothing_to_import", join(run.warnings, "; "));
  }
  read_findings(files, run);
  read_approvals(files, run);
  read_audit(files, run);
  return run;
}

} // namespace agentd::importers
