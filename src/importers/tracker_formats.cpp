#include "agentd/config/document.hpp"
#include "agentd/importers/tracker_items.hpp"

#include <re2/re2.h>

#include <set>

namespace agentd::importers {
namespace {

bool has_id(const Json& record, const std::string& place, Items& items) {
  const Json& id = member(record, "id");
  if (id.is_structured() || text_of(id).empty()) {
    items.leave_out(place, "it has no id");
    return false;
  }
  return true;
}

Item start_item(const Json& record, std::string place) {
  Item item{.id = text_of(member(record, "id")),
            .place = std::move(place),
            .title = text_of(member(record, "title")),
            .status = text_of(member(record, "status"))};
  Items::add_section(item, "", text_of(member(record, "description"), "\n"));
  return item;
}

/// The tasks of one tag of Task Master.
class Tag {
public:
  Tag(const std::string& name, Items& items)
      : m_name(name), m_prefix(name == "master" ? "" : name + "-"), m_items(items) {}

  /// `parent` is an id within the tag.
  void read(const Json& tasks, const std::string& parent) {
    std::set<std::string> siblings;
    for (const Json& record : tasks) {
      siblings.insert(own_id(record, parent));
    }
    std::size_t number = 0;
    for (const Json& record : tasks) {
      const std::string place = fmt::format("{} {} of {}", parent.empty() ? "task" : "subtask", ++number,
                                            parent.empty() ? "the tag " + m_name : m_prefix + parent);
      if (has_id(record, place, m_items)) {
        read_task(record, place, parent, siblings);
      }
    }
  }

private:
  static std::string own_id(const Json& record, const std::string& parent) {
    const std::string id = text_of(member(record, "id"));
    return parent.empty() || id.starts_with(parent + ".") ? id : parent + "." + id;
  }

  void read_task(const Json& record, const std::string& place, const std::string& parent,
                 const std::set<std::string>& siblings) {
    static const Strings used =
        split("id title description details testStrategy status dependencies subtasks parentId parentTaskId", ' ');
    const std::string id = own_id(record, parent);
    Item item = start_item(record, place);
    item.id = m_prefix + id;
    item.parent = parent.empty() ? "" : m_prefix + parent;
    Items::add_section(item, "Details", text_of(member(record, "details"), "\n"));
    Items::add_section(item, "Test strategy", text_of(member(record, "testStrategy"), "\n"));
    for (const std::string& other : ids_in(member(record, "dependencies"))) {
      // In a subtask a bare number names a sibling if there is one, and otherwise a task.
      const std::string sibling = parent + "." + other;
      item.dependencies.push_back(m_prefix + (sibling != id && siblings.contains(sibling) ? sibling : other));
    }
    m_items.sort_fields(record, used, {"priority"}, item);
    m_items.add(std::move(item));
    if (const Json& subtasks = member(record, "subtasks"); subtasks.is_array()) {
      read(subtasks, id);
    } else if (!text_of(subtasks).empty()) {
      m_items.leave_out("the subtasks field of " + m_prefix + id, "it is not a list");
    }
  }

  std::string m_name;
  std::string m_prefix;
  Items& m_items;
};

void read_bead_links(const Json& record, Item& item, Items& items) {
  for (const Json& link : member(record, "dependencies")) {
    const std::string other = text_of(link.is_object() ? member(link, "depends_on_id") : link);
    const std::string type = lower(text_of(member(link, "type")));
    if (type == "parent-child" && item.parent.empty()) {
      item.parent = other;
    } else if (contains({"", "blocks", "conditional-blocks", "waits-for"}, type)) {
      item.dependencies.push_back(other);
      if (type == "conditional-blocks") {
        items.drop("the condition of conditional-blocks");
      }
    } else {
      item.context += fmt::format("{}: {}\n", type, other);
      append_new(items.kept_as_text, {"links that order no work"});
    }
  }
}

void read_bead(const Json& record, const std::string& place, Items& items) {
  static const Strings used =
      split("_type id title description design acceptance_criteria notes status dependencies comments "
            "dependency_count dependent_count comment_count",
            ' ');
  Item item = start_item(record, place);
  if (lower(item.status) == "tombstone") {
    items.leave_out(item.id, "it was deleted in Beads");
    return;
  }
  Items::add_section(item, "Design", text_of(member(record, "design"), "\n"));
  Items::add_section(item, "Acceptance criteria", text_of(member(record, "acceptance_criteria"), "\n"));
  Items::add_section(item, "Notes", text_of(member(record, "notes"), "\n"));
  items.sort_fields(record, used, {"priority", "issue_type", "labels", "external_ref", "close_reason"}, item);
  read_bead_links(record, item, items);
  for (const Json& comment : member(record, "comments")) {
    item.context +=
        fmt::format("comment by {}: {}\n", text_of(member(comment, "author")), text_of(member(comment, "text")));
    append_new(items.kept_as_text, {"comments"});
  }
  items.add(std::move(item));
}

void read_backlog_task(const fs::path& file, const std::string& part, Items& items) {
  static const RE2 layout(R"((?s)\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n(.*))?)");
  static const RE2 bare_handle(R"((?m)^(\s*(?:-|assignee:|reporter:)\s*\[?\s*)(@[^\n\]']*))");
  static const RE2 marker(R"(<!-- [A-Z_:]+:(BEGIN|END) -->\n?)");
  const std::string place = part + "/" + file.filename().string();
  std::string front;
  std::string body;
  if (!RE2::FullMatch(items.read(file), layout, &front, &body)) {
    items.leave_out(place, "it does not start with front matter between two lines of ---");
    return;
  }
  RE2::GlobalReplace(&front, bare_handle, R"(\1'\2')"); // Backlog.md takes `assignee: @name`, which YAML does not.
  const Json record = config::Document::parse("\n" + front, place).value();
  if (!has_id(record, place, items)) {
    return;
  }
  Item item = start_item(record, place);
  RE2::GlobalReplace(&body, marker, "");
  Items::add_section(item, "", body);
  item.status = part == "drafts" ? "Draft" : part == "completed" ? "Done" : item.status;
  item.status = part == "archive/tasks" && lower(item.status) != "done" ? "archived" : item.status;
  item.parent = text_of(member(record, "parent_task_id"));
  item.dependencies = ids_in(member(record, "dependencies"));
  items.sort_fields(record, {"id", "title", "description", "status", "dependencies", "parent_task_id"},
                    {"priority", "type", "labels", "references", "modified_files"}, item);
  items.add(std::move(item));
}

/// A project may name its own columns. Only the default one is known to hold work that is still to do.
void translate_statuses(const Json& config, Items& items) {
  const std::string first = text_of(member(config, "default_status"));
  for (Item& item : items.all) {
    if (!first.empty() && lower(item.status) == lower(first) && lower(first) != "draft") {
      item.status = "To Do";
    }
  }
}

} // namespace

void read_task_master(const fs::path& file, Items& items) {
  Json document;
  try {
    document = parse_json(items.read(file));
  } catch (const Error& error) {
    throw Error(error.kind(), error.code(),
                error.code() == "invalid_json" ? file.string() + ": " + error.what() : error.what());
  }
  const Json tags = member(document, "tasks").is_array() ? Json{{"master", document}} : document;
  for (const bool is_master : {true, false}) {
    for (const auto& [name, tag] : tags.items()) {
      if ((name == "master") != is_master) {
        continue;
      }
      if (member(tag, "tasks").is_array()) {
        Tag(name, items).read(tag["tasks"], "");
        for (const auto& [key, value] : tag.items()) {
          if (key != "tasks") {
            items.drop("a tag's " + key);
          }
        }
      } else {
        items.leave_out("the tag " + name, "it has no list of \"tasks\"");
      }
    }
  }
}

void read_beads(const fs::path& file, Items& items) {
  const std::string text = items.read(file);
  if (trim(text).starts_with('[')) {
    throw bad_input("nothing_to_import",
                    fmt::format("{} is a JSON list, not one issue a line; write it with `bd export`", file.string()));
  }
  std::size_t number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = trim(std::string_view(text).substr(start, end - start));
    const std::string place = fmt::format("{}:{}", file.filename().string(), ++number);
    try {
      const Json record = line.empty() ? Json() : parse_json(line);
      if (const std::string type = text_of(member(record, "_type")); !type.empty() && type != "issue") {
        items.drop(type + " records");
      } else if (!line.empty() && has_id(record, place, items)) {
        read_bead(record, place, items);
      }
    } catch (const Error& error) {
      if (error.code() != "invalid_json") {
        throw;
      }
      items.leave_out(place, line.starts_with("<<<<<<<") ? "it starts a merge conflict" : error.what());
    }
  }
}

void read_backlog(const fs::path& folder, Items& items) {
  for (const std::string part : {"tasks", "completed", "drafts", "archive/tasks"}) {
    std::error_code none;
    std::set<std::pair<std::string, fs::path>> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder / part, none)) {
      const std::string name = lower(entry.path().filename().string());
      if (name.ends_with(".md") && name != "readme.md" && !name.starts_with('.')) {
        files.emplace(comparable(name.substr(0, name.find(' '))), entry.path());
      }
    }
    for (const auto& [order, file] : files) {
      try {
        if (fs::is_regular_file(fs::symlink_status(file))) {
          read_backlog_task(file, part, items);
        } else {
          items.leave_out(file.string(), "it is not a plain file");
        }
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::too_large) {
          throw;
        }
        items.leave_out(part + "/" + file.filename().string(), error.what());
      }
    }
  }
  if (const fs::path file = folder / "config.yml"; fs::is_regular_file(file)) {
    const Json config = config::Document::parse(items.read(file), file).value();
    items.project = text_of(member(config, "project_name"));
    translate_statuses(config, items);
  }
}

} // namespace agentd::importers
