#include "agentd/core/unscoped.hpp"
#include "agentd/importers/tracker_items.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>
#include <set>

namespace agentd::importers {
namespace {

using core::TaskStatus;
using Edges = std::vector<std::set<std::size_t>>;

constexpr std::size_t k_most_edges = 200'000;
constexpr std::size_t k_longest_text = 100'000;
constexpr std::size_t k_longest_title = 500;

std::string safe_id(const std::string& id) {
  if (core::problem_with_id(id).empty()) {
    return id;
  }
  std::string plain;
  for (const unsigned char c : id.substr(0, 60)) {
    if (std::isalnum(c) != 0 || (!plain.empty() && !plain.ends_with('-'))) {
      plain.push_back(std::isalnum(c) != 0 ? static_cast<char>(c) : '-');
    }
  }
  return plain + (plain.empty() || plain.ends_with('-') ? "" : "-") + sha256_hex(id).substr(0, 8);
}

std::pair<TaskStatus, std::string> status_of(const Item& item, Format format) {
  std::string word = lower(item.status);
  std::erase_if(word, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  const std::string said = fmt::format("{} in {}", printable_line(head(item.status, 60)), name_of(format));
  if (contains({"", "pending", "open", "todo"}, word)) {
    return {TaskStatus::pending, core::k_waits_for_scope};
  }
  if (contains({"inprogress", "hooked"}, word)) {
    return {TaskStatus::pending, fmt::format("{}; {}", said, core::k_waits_for_scope)};
  }
  if (contains({"done", "completed", "closed"}, word)) {
    return {TaskStatus::completed, said + ", which agentd did not observe"};
  }
  return {contains({"cancelled", "canceled", "archived", "wontdo", "won'tdo"}, word) ? TaskStatus::cancelled
                                                                                     : TaskStatus::blocked,
          said};
}

/// Gives two nodes the same number if each can be reached from the other (Kosaraju). A chain may be too long to
/// recurse.
std::vector<std::size_t> circles_of(const Edges& edges) {
  const std::size_t size = edges.size();
  Edges unvisited = edges;
  Edges reversed(size);
  std::vector<std::size_t> finished;
  std::vector<bool> seen(size);
  for (std::size_t root = 0; root < size; ++root) {
    for (std::vector<std::size_t> path(seen[root] ? 0 : 1, root); !path.empty();) {
      const std::size_t node = path.back();
      seen[node] = true;
      if (unvisited[node].empty()) {
        finished.push_back(node);
        path.pop_back();
        continue;
      }
      const std::size_t next = unvisited[node].extract(unvisited[node].begin()).value();
      reversed[next].insert(node);
      if (!seen[next]) {
        path.push_back(next);
      }
    }
  }
  std::vector<std::size_t> circles(size, size);
  for (; !finished.empty(); finished.pop_back()) {
    for (std::vector<std::size_t> frontier = {finished.back()}; !frontier.empty();) {
      const std::size_t node = frontier.back();
      frontier.pop_back();
      if (circles[node] == size) {
        circles[node] = finished.back();
        frontier.insert(frontier.end(), reversed[node].begin(), reversed[node].end());
      }
    }
  }
  return circles;
}

class Converter {
public:
  Converter(Items& items, Format format) : m_items(items), m_format(format), m_edges(items.all.size()) {}

  std::vector<ImportedTask> convert() {
    for (const Item& item : m_items.all) {
      add_task(item);
    }
    link_dependencies();
    link_subtasks();
    for (std::size_t at = 0; at < m_tasks.size(); ++at) {
      for (const std::size_t other : m_edges[at]) {
        m_tasks[at].card.dependencies.push_back(m_tasks[other].card.id);
      }
    }
    return std::move(m_tasks);
  }

private:
  /// Beads' ids hold hashes, in which a leading zero counts.
  std::string key_of(const std::string& id) const { return m_format == Format::beads ? lower(id) : comparable(id); }

  std::optional<std::size_t> find(const std::string& id) const {
    const auto found = m_positions.find(key_of(id));
    return found == m_positions.end() ? std::nullopt : std::optional(found->second);
  }

  std::string bounded(const Item& item, std::string_view text, std::size_t most) {
    if (text.size() > most) {
      m_items.problems.push_back(fmt::format("a text of {} was cut to {} bytes", item.id, most));
    }
    return head(trim(text), most);
  }

  void add_task(const Item& item) {
    ImportedTask& task = m_tasks.emplace_back();
    std::tie(task.status, task.reason) = status_of(item, m_format);
    std::string& id = task.card.id = safe_id(item.id);
    if (const auto [first, is_new] = m_positions.emplace(key_of(item.id), m_tasks.size() - 1); !is_new) {
      do {
        id = safe_id(fmt::format("{}-duplicate-{}", item.id, ++m_duplicates[first->second]));
      } while (m_ids.contains(id));
      m_items.problems.push_back(fmt::format("duplicate id {} at {}, first used at {}: it became {}", item.id,
                                             item.place, m_items.all[first->second].place, id));
      task.hold("another task has its id");
    } else if (id != item.id || m_ids.contains(id)) {
      while (m_ids.contains(id)) {
        id = safe_id(id + "/");
      }
      m_items.problems.push_back(
          fmt::format("the id \"{}\" is not valid here, so it became {}", head(item.id, 100), id));
    }
    m_ids.insert(id);
    task.card.title = item.title.empty() ? id : bounded(item, replace_all(item.title, "\n", " "), k_longest_title);
    task.card.objective = bounded(item, task.card.title + item.objective, k_longest_text);
    task.card.context = bounded(item,
                                fmt::format("Imported from {}, where it is {}{}.\n{}", name_of(m_format), item.id,
                                            item.parent.empty() ? "" : ", a subtask of " + item.parent, item.context),
                                k_longest_text);
    task.card.session_name = lower(id);
    task.card.runtime = "native";
  }

  void count_edge() {
    if (++m_edge_count > k_most_edges) {
      throw Error(ErrorKind::too_large, "too_large",
                  fmt::format("an import takes at most {} dependencies", k_most_edges));
    }
  }

  /// Adds those of the edges that lie on no cycle. Returns the tasks of each cycle that lost one.
  std::map<std::size_t, std::set<std::size_t>> add_edges(const Edges& more) {
    Edges together = m_edges;
    for (std::size_t at = 0; at < more.size(); ++at) {
      together[at].insert(more[at].begin(), more[at].end());
    }
    const std::vector<std::size_t> circles = circles_of(together);
    std::map<std::size_t, std::set<std::size_t>> cycles;
    for (std::size_t at = 0; at < more.size(); ++at) {
      for (const std::size_t other : more[at]) {
        if (circles[at] == circles[other]) {
          cycles[circles[at]].insert({at, other});
        } else {
          m_edges[at].insert(other);
        }
      }
    }
    return cycles;
  }

  std::string names_of(const std::set<std::size_t>& positions) const {
    Strings ids;
    for (const std::size_t at : positions) {
      ids.push_back(m_tasks[at].card.id);
    }
    return join_some(ids);
  }

  void link_dependencies() {
    Edges named(m_tasks.size());
    for (std::size_t at = 0; at < m_tasks.size(); ++at) {
      for (const std::string& id : m_items.all[at].dependencies) {
        count_edge();
        if (const auto other = find(id)) {
          named[at].insert(*other);
        } else {
          const std::string why = fmt::format("depends on \"{}\", which is missing", printable_line(head(id, 100)));
          m_items.problems.push_back(fmt::format("{} {}; the dependency was dropped", m_tasks[at].card.id, why));
          m_tasks[at].hold(why);
        }
      }
    }
    for (const auto& [circle, members] : add_edges(named)) {
      const std::string why = "dependency cycle of " + names_of(members);
      m_items.problems.push_back(why + "; the dependencies among them were dropped");
      for (const std::size_t at : members) {
        m_tasks[at].hold(why);
      }
    }
  }

  /// A parent comes after its subtasks, and they after the unfinished tasks that it or its own parents depend on.
  void link_subtasks() {
    Edges on_subtasks(m_tasks.size());
    Edges inherited(m_tasks.size());
    for (std::size_t at = 0; at < m_tasks.size(); ++at) {
      const std::string& named = m_items.all[at].parent;
      auto parent = named.empty() ? std::nullopt : find(named);
      if (!parent && !named.empty()) {
        m_items.problems.push_back(
            fmt::format("the parent of {}, \"{}\", is missing", m_tasks[at].card.id, head(named, 100)));
      } else if (parent && m_tasks[at].status != TaskStatus::cancelled) {
        on_subtasks[*parent].insert(at);
      }
      for (int depth = 0; parent && depth < k_max_nesting && m_tasks[at].status != TaskStatus::completed; ++depth) {
        if (const ImportedTask& whole = m_tasks[*parent];
            whole.status == TaskStatus::blocked || whole.status == TaskStatus::cancelled) {
          m_tasks[at].hold(fmt::format("part of {}, which is {}", whole.card.id, name_of(whole.status)));
        }
        for (const std::size_t other : m_edges[*parent]) {
          count_edge();
          if (m_tasks[other].status != TaskStatus::completed && other != at) {
            inherited[at].insert(other);
          }
        }
        parent = find(m_items.all[*parent].parent);
      }
    }
    for (const auto& [circle, members] : add_edges(on_subtasks)) {
      m_items.problems.push_back(
          fmt::format("among {}, a parent does not wait for its subtask, as that would be a cycle", names_of(members)));
    }
    add_edges(inherited);
  }

  Items& m_items;
  Format m_format;
  std::vector<ImportedTask> m_tasks; ///< One for each item.
  std::map<std::string, std::size_t> m_positions;
  std::map<std::size_t, int> m_duplicates;
  std::set<std::string> m_ids;
  Edges m_edges;
  std::size_t m_edge_count = 0;
};

} // namespace

std::string comparable(std::string_view id) {
  constexpr const char* k_digits = "0123456789";
  std::string key;
  while (!id.empty()) {
    const std::size_t start = std::min(id.find_first_of(k_digits), id.size());
    const std::size_t end = std::min(id.find_first_not_of(k_digits, start), id.size());
    key += fmt::format("{}{:0>12}", lower(id.substr(0, start)), id.substr(start, end - start));
    id.remove_prefix(end);
  }
  return key;
}

std::vector<ImportedTask> to_tasks(Items& items, Format format) {
  return Converter(items, format).convert();
}

} // namespace agentd::importers
