#include "agentd/attachments/limits.hpp"
#include "agentd/attachments/text.hpp"
#include "agentd/importers/scripts_folder.hpp"
#include "agentd/importers/tracker_items.hpp"

#include <algorithm>

namespace agentd::importers {
namespace {

constexpr std::size_t k_most_tasks = 20'000;
constexpr std::size_t k_longest_first_line = 1U << 20U;
constexpr std::size_t k_most_problems = 200'000;
constexpr std::size_t k_most_problems_told = 50;

bool is_backlog(const fs::path& folder) {
  std::error_code none;
  return std::ranges::any_of(Strings{"tasks", "completed", "drafts", "archive/tasks"}, [&](const std::string& part) {
    return std::ranges::any_of(fs::directory_iterator(folder / part, none), [](const fs::directory_entry& entry) {
      const std::string start = entry.is_regular_file() && lower(entry.path().extension().string()) == ".md"
                                    ? platform::read_range(entry, 0, 16)
                                    : "";
      return start.find("---") != std::string::npos || !attachments::marked_encoding(start).empty();
    });
  });
}

/// An export may have any name, so its start decides: only a line of Beads is an object with a title.
std::optional<Format> format_of_file(const fs::path& file) {
  const std::string text = Items().read(file);
  const std::string_view start = trim(text);
  const Json first = Json::parse(start.substr(0, std::min(start.find('\n'), k_longest_first_line)), nullptr, false);
  if (!first.contains("tasks") && (first.contains("title") || first.contains("_type"))) {
    return Format::beads;
  }
  if (lower(file.extension().string()) == ".jsonl") {
    return Format::beads;
  }
  if (file.filename() == "tasks.json" || text.find("\"tasks\"") != std::string::npos) {
    return Format::task_master;
  }
  return std::nullopt;
}

std::vector<Source> trackers_in(const fs::path& folder) {
  std::vector<Source> found;
  const auto look = [&](Format format, const Strings& places) {
    const auto place = std::ranges::find_if(places, [&](const std::string& name) {
      return format == Format::backlog ? is_backlog(folder / name) : fs::is_regular_file(folder / name);
    });
    if (place != places.end()) {
      found.push_back({format, fs::canonical(folder / *place)});
    }
  };
  look(Format::task_master, {".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"});
  look(Format::beads, {".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl"});
  look(Format::backlog, {"backlog", ".backlog", "."});
  if (found.empty() && fs::canonical(folder).filename() == "tasks") {
    look(Format::backlog, {".."});
  }
  return found;
}

std::optional<Source> find_tracker(const fs::path& path) {
  if (fs::is_regular_file(path)) {
    const fs::path file = fs::canonical(path);
    if (file.filename() == "config.yml" && is_backlog(file.parent_path())) {
      return Source{Format::backlog, file.parent_path()};
    }
    const auto format =
        contains({k_ownership_file, k_status_file}, file.filename().string()) ? std::nullopt : format_of_file(file);
    return format ? std::optional(Source{*format, file}) : std::nullopt;
  }
  const std::vector<Source> found = fs::is_directory(path) ? trackers_in(path) : std::vector<Source>();
  if (found.size() > 1) {
    Strings names;
    for (const Source& source : found) {
      names.push_back(fmt::format("{} ({})", source.path.string(), name_of(source.format)));
    }
    throw bad_input("ambiguous_import", "there are several trackers here, so name one: " + join(names));
  }
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Strings warnings_of(const Items& items) {
  Strings warnings;
  for (const std::string& problem : items.problems) {
    if (warnings.size() == k_most_problems_told) {
      warnings.push_back(fmt::format("and {}", count_of(items.problems.size() - k_most_problems_told, "more problem")));
      break;
    }
    warnings.push_back(printable_line(head(problem, 500)));
  }
  if (!items.kept_as_text.empty()) {
    warnings.push_back("kept only as text in the cards: " + join(items.kept_as_text));
  }
  Strings dropped;
  for (const auto& [field, count] : items.dropped) {
    dropped.push_back(fmt::format("{} ({})", printable_line(field), count));
  }
  if (!dropped.empty()) {
    warnings.push_back("dropped fields, and how often: " + join_some(dropped, k_most_problems_told));
  }
  return warnings;
}

} // namespace

std::string Items::read(const fs::path& file) {
  if ((m_bytes += fs::file_size(file)) > attachments::k_max_bytes) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("an import reads at most {} MiB, and {} goes past that", attachments::k_max_bytes >> 20U,
                            file.string()));
  }
  try {
    std::string text = attachments::read_text(attachments::Attachment(file), "");
    if (text.find('\0') == std::string::npos) {
      return text;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input) {
      throw;
    }
  }
  throw bad_input("wrong_encoding", fmt::format("{} is not UTF-8 text; save it as UTF-8", file.string()));
}

void Items::add(Item item) {
  if (all.size() == k_most_tasks) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("an import takes at most {} tasks", k_most_tasks));
  }
  all.push_back(std::move(item));
}

void Items::leave_out(const std::string& place, const std::string& why) {
  problems.push_back(place + " was left out: " + why);
  if (problems.size() > k_most_problems) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("the import has more than {} problems; the first: {}", k_most_problems, problems.front()));
  }
}

void Items::add_section(Item& item, std::string_view title, std::string_view text) {
  if (!trim(text).empty()) {
    item.objective += fmt::format("\n\n{}{}{}", title, title.empty() ? "" : ":\n", trim(text));
  }
}

void Items::sort_fields(const Json& record, const Strings& used, const Strings& as_text, Item& item) {
  for (const auto& [key, value] : record.items()) {
    if (contains(used, key) || text_of(value).empty()) {
      continue;
    }
    if (contains(as_text, key)) {
      item.context += fmt::format("{}: {}\n", key, text_of(value));
      append_new(kept_as_text, {key});
    } else {
      drop(key);
    }
  }
}

std::string text_of(const Json& value, std::string_view separator) {
  if (value.is_number_float()) {
    return fmt::format("{}", value.get<double>()); // 2.0 is task 2.
  }
  return value.empty() ? "" : join(texts_in(value.is_array() ? value : Json::array({value})), separator);
}

Strings ids_in(const Json& value) {
  Strings ids;
  for (const Json& item : value) {
    // A null stands where an id was lost, so the task does wait for something.
    std::ranges::copy(texts_in(split(item.is_null() ? "null" : text_of(item), ',')), std::back_inserter(ids));
  }
  return ids;
}

Source find_source(const fs::path& path) {
  try {
    return {Format::scripts, find_scripts_folder(path)};
  } catch (const Error& error) {
    if (auto tracker = find_tracker(path)) {
      return *tracker;
    }
    throw bad_input(
        error.code(),
        fmt::format("{}. Nor is it a tasks.json of Task Master, an issues.jsonl of Beads (`bd export` writes one), "
                    "a folder of Backlog.md, or a project with one of these",
                    error.what()));
  }
}

ImportedRun read_tracker(const Source& source) {
  Items items;
  const auto read = source.format == Format::task_master ? read_task_master
                    : source.format == Format::beads     ? read_beads
                                                         : read_backlog;
  read(source.path, items);
  ImportedRun run{.source = source.path, .tasks = to_tasks(items, source.format), .warnings = warnings_of(items)};
  if (run.tasks.empty()) {
    run.warnings.insert(run.warnings.begin(), run.source + " has no task that can be imported");
    throw bad_input("nothing_to_import", join(run.warnings, "; "));
  }
  run.title = printable_line(fmt::format(
      "Tasks{} from {}", items.project.empty() ? "" : " of " + head(items.project, 100), name_of(source.format)));
  return run;
}

} // namespace agentd::importers
