#pragma once

#include "agentd/importers/trackers.hpp"
#include "agentd/util/json.hpp"

#include <map>

// The parts of the trackers' importers.
namespace agentd::importers {

/// A task in its tracker's own terms.
struct Item {
  std::string id;
  std::string place; ///< Where it was read, for messages.
  std::string title;
  std::string status;
  std::string objective;
  std::string context;
  std::string parent;
  Strings dependencies;
};

/// What a tracker's files hold, gathered within the limits of an import.
class Items {
public:
  /// As UTF-8 with "\n" line ends.
  std::string read(const fs::path& file);

  void add(Item item);

  /// Appends a titled part to the item's objective, unless it is empty.
  static void add_section(Item& item, std::string_view title, std::string_view text);

  /// Puts the fields in `as_text` in the item's context, and counts any that is in neither list as dropped.
  void sort_fields(const Json& record, const Strings& used, const Strings& as_text, Item& item);

  void drop(const std::string& field) { ++dropped[head(field, 60)]; }
  void leave_out(const std::string& place, const std::string& why);

  std::vector<Item> all;
  std::string project;
  Strings problems;
  Strings kept_as_text;
  std::map<std::string, std::size_t> dropped;

private:
  std::uint64_t m_bytes = 0;
};

/// A text or a number as text; a list as its items.
std::string text_of(const Json& value, std::string_view separator = ", ");

/// Takes a list, or one text with commas.
Strings ids_in(const Json& value);

/// An id as it is matched and sorted: without regard to case or leading zeros, and with 2 before 10.
std::string comparable(std::string_view id);

void read_task_master(const fs::path& file, Items& items);
void read_beads(const fs::path& file, Items& items);
void read_backlog(const fs::path& folder, Items& items);

/// Gives the items safe ids, agentd's statuses and dependencies without a cycle.
std::vector<ImportedTask> to_tasks(Items& items, Format format);

} // namespace agentd::importers
