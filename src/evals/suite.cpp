#include "agentd/evals/suite.hpp"

#include "agentd/models/script.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

#include <fnmatch.h>

namespace agentd::evals {
namespace {

using config::Field;

constexpr std::size_t k_most_cases = 1000;
constexpr std::size_t k_longest_id = 100;
constexpr std::size_t k_longest_name = 200;
constexpr std::string_view k_shipped_folder = "evals/";

const std::vector<Kind>& all_kinds() {
  static const std::vector<Kind> kinds = {agent_kind(), research_kind(), coding_kind()};
  return kinds;
}

const Kind& kind_of(const Field& root) {
  const std::string named = lower(root["kind"].text());
  Strings names;
  for (const Kind& kind : all_kinds()) {
    if (named.empty() ? root[kind.marker].exists() : named == kind.name) {
      return kind;
    }
    names.push_back(kind.name);
  }
  if (!named.empty()) {
    root["kind"].fail_choice("kind", names);
  }
  return all_kinds().front();
}

std::string read_priority(const Field& field) {
  const std::string priority = replace_all(field.text(), "p", "P");
  if (const Strings known = {"P0", "P1", "P2"}; !priority.empty() && !contains(known, priority)) {
    field.fail_choice("priority", known);
  }
  return priority;
}

void require_small(std::size_t bytes, std::size_t most, std::string_view how) {
  if (bytes > most) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("an evaluation's case files may take at most {} MiB{}", most >> 20U, how));
  }
}

/// `expanded_bytes` counts this file and those before it.
std::shared_ptr<const Case> load_case(const CaseFile& file, std::size_t& expanded_bytes) {
  if (file.text.find('\0') != std::string::npos) {
    throw bad_input("invalid_document", file.name + ":1: the text is not UTF-8; save the file as UTF-8");
  }
  const config::Document document = config::Document::parse(file.text, file.name);
  expanded_bytes += dump_json(document.value()).size();
  require_small(expanded_bytes, 2 * config::Document::k_max_bytes, " once their aliases are expanded");
  const Field root(document);
  if (!root.is_map()) {
    root.fail("invalid_document", R"(a file holds one case: a map with keys such as "id", "input" and "expected")");
  }
  const Kind& kind = kind_of(root);
  Strings keys = {"id", "kind", "name", "category", "priority", "notes", "extensions"};
  append_new(keys, kind.keys);
  root.allow_only(keys);
  const std::string id = root["id"].text();
  if (id.empty() || id.size() > k_longest_id || printable_line(id) != id) {
    root["id"].fail("invalid_value", fmt::format(R"(a case needs an "id": one line of up to {} bytes)", k_longest_id));
  }
  std::unique_ptr<Case> loaded = kind.load(root);
  loaded->id = id;
  loaded->kind = kind.name;
  loaded->name = head(root["name"].text(loaded->name.empty() ? id : loaded->name), k_longest_name);
  loaded->category = head(root["category"].text(), k_longest_name);
  loaded->priority = read_priority(root["priority"]);
  loaded->file = file.name;
  if (const Field script = root["extensions"]["script"]; script.exists()) {
    loaded->script = std::make_shared<models::Script>(models::read_script(script));
  }
  return loaded;
}

bool fits(const Case& subject, const std::string& pattern) {
  return std::ranges::any_of(
      Strings{subject.id, subject.kind, subject.category, subject.priority},
      [&](const auto& name) { return name == pattern || fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0; });
}

void require_few(std::size_t count) {
  if (count > k_most_cases) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("an evaluation may have {} cases", k_most_cases));
  }
}

bool is_yaml(const fs::path& file) {
  return contains({".yaml", ".yml"}, lower(file.extension().string()));
}

bool is_coding_case(const fs::path& file) {
  static const RE2 key("(?i)hidden[-_]?tests");
  return fs::is_regular_file(file) && RE2::PartialMatch(platform::read_file(file).value_or(""), key);
}

/// A folder that is named after a coding case beside it holds that case's files.
bool may_hold_cases(const fs::path& folder) {
  return !is_coding_case(folder.string() + ".yaml") && !is_coding_case(folder.string() + ".yml") &&
         folder.filename() != "node_modules";
}

void find_yaml(const fs::path& folder, std::vector<fs::path>& found) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with('.')) {
      continue;
    }
    if (!entry.is_directory() && is_yaml(entry)) {
      found.push_back(entry);
      require_few(found.size());
    } else if (entry.is_directory() && !entry.is_symlink() && may_hold_cases(entry)) {
      find_yaml(entry, found);
    }
  }
}

} // namespace

Strings metrics_of(const std::string& kind) {
  Strings metrics = {"score", "latency_ms", "total_tokens", "cost_usd"};
  append_new(metrics, std::ranges::find(all_kinds(), kind, &Kind::name)->metrics);
  return metrics;
}

std::vector<CaseFile> files_at(const fs::path& path) {
  std::vector<fs::path> found;
  fs::is_directory(path) ? find_yaml(path, found) : found.push_back(path);
  std::ranges::sort(found);
  std::vector<CaseFile> files;
  std::size_t bytes = 0;
  for (const fs::path& file : found) {
    const auto text = platform::read_file(file);
    if (!text) {
      throw bad_input("no_such_file", "there is no file " + file.string());
    }
    require_small(bytes += text->size(), config::Document::k_max_bytes, "");
    files.push_back({fs::absolute(file).lexically_normal(), *text});
  }
  if (files.empty()) {
    throw bad_input("no_cases", fmt::format("there are no cases: {} holds no .yaml file", path.string()));
  }
  return files;
}

std::vector<CaseFile> shipped_files(const std::string& name) {
  const std::string wanted = join(split(lower(name), '/'), "/");
  std::vector<CaseFile> files;
  Strings folders;
  for (const EmbeddedFile& file : embedded_files()) {
    if (!file.name.starts_with(k_shipped_folder) || !is_yaml(file.name)) {
      continue;
    }
    const fs::path below = file.name.substr(k_shipped_folder.size());
    append_new(folders, {below.parent_path()});
    if (contains({"", below.parent_path(), below.stem()}, wanted)) {
      files.push_back({std::string(file.name), std::string(file.content)});
    }
  }
  if (files.empty()) {
    throw bad_input("no_such_file", fmt::format("there is no file or folder {}, and agentd's own suites are: {}",
                                                head(name, k_longest_name), join(folders)));
  }
  return files;
}

Suite load_suite(const std::vector<CaseFile>& files, const Strings& patterns) {
  require_few(files.size());
  Suite suite;
  std::map<std::string, std::string> file_by_id;
  Strings unmatched = patterns;
  std::size_t expanded_bytes = 0;
  for (const CaseFile& file : files) {
    std::shared_ptr<const Case> loaded = load_case(file, expanded_bytes);
    if (const auto [earlier, is_new] = file_by_id.emplace(lower(loaded->id), file.name); !is_new) {
      if (earlier->second == file.name && file.name.starts_with('/')) {
        continue; // It was named twice.
      }
      throw bad_input("duplicate_case",
                      fmt::format(R"({} and {} both have the id "{}")", earlier->second, file.name, loaded->id));
    }
    const auto fits_it = [&](const std::string& pattern) { return fits(*loaded, pattern); };
    std::erase_if(unmatched, fits_it);
    if (patterns.empty() || std::ranges::any_of(patterns, fits_it)) {
      suite.push_back(std::move(loaded));
    }
  }
  if (!unmatched.empty() || suite.empty()) {
    throw bad_input("no_cases", unmatched.empty() ? "there are no cases"
                                                  : fmt::format(R"(no case fits "{}"; --list shows them)",
                                                                head(unmatched.front(), k_longest_name)));
  }
  return suite;
}

Json list_of(const Suite& suite) {
  Json items = Json::array();
  for (const auto& subject : suite) {
    items.push_back({{"id", subject->id},
                     {"kind", subject->kind},
                     {"name", subject->name},
                     {"category", subject->category},
                     {"priority", subject->priority},
                     {"file", subject->file},
                     {"scripted", subject->script != nullptr}});
  }
  return whole_list(items);
}

} // namespace agentd::evals
