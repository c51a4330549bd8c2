#include "agentd/core/card.hpp"

#include <algorithm>
#include <unordered_map>

namespace agentd::core {

std::string problem_with_id(std::string_view id) {
  constexpr std::size_t k_max_bytes = 100;
  const auto is_safe = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
  };
  if (id.empty() || id.size() > k_max_bytes) {
    return fmt::format("must have 1 to {} bytes", k_max_bytes);
  }
  if (!std::ranges::all_of(id, is_safe)) {
    return R"(may hold only letters, digits, "_", "-" and ".")";
  }
  if (id.starts_with('.') || id.starts_with('-') || id.ends_with('.') || id.ends_with(".lock") ||
      id.find("..") != std::string_view::npos) {
    return R"(may not start with "." or "-", end with "." or ".lock", or hold "..")";
  }
  return "";
}

Strings open_roles() {
  Strings names = names_of<Role>();
  names.resize(static_cast<std::size_t>(Role::router));
  return names;
}

Mode usual_mode(Role role, Mode run_mode) {
  switch (role) {
  case Role::router:
  case Role::planner:
  case Role::researcher:
    return Mode::research;
  case Role::explorer:
    return run_mode == Mode::review ? Mode::review : Mode::research;
  case Role::leader:
  case Role::reviewer:
    return Mode::review;
  case Role::verifier:
    return Mode::verify;
  case Role::worker:
    break;
  }
  return run_mode;
}

Strings usual_tools(Role role) {
  switch (role) {
  case Role::router:
  case Role::planner:
  case Role::leader:
  case Role::researcher:
  case Role::explorer:
    return {"repo_index_tool", "shell_tool"};
  case Role::reviewer:
    return {"repo_index_tool", "git_tool"};
  case Role::verifier:
    return {"test_runner_tool", "lint_tool", "git_tool", "shell_tool"};
  case Role::worker:
    break;
  }
  return {"git_tool", "repo_index_tool", "test_runner_tool", "lint_tool", "shell_tool"};
}

Strings find_cycle(const std::vector<Card>& cards) {
  enum class Visit { fresh, on_path, done };
  struct Node {
    const Card* card;
    Visit visit = Visit::fresh;
    std::size_t next_dependency = 0;
  };
  std::unordered_map<std::string_view, Node> nodes;
  for (const Card& card : cards) {
    nodes.emplace(card.id, Node{&card});
  }
  // Depth first with a stack of our own: a chain can be 100,000 long.
  for (const Card& root : cards) {
    for (std::vector<Node*> path = {&nodes.at(root.id)}; !path.empty();) {
      Node& node = *path.back();
      if (node.next_dependency == node.card->dependencies.size()) {
        node.visit = Visit::done;
        path.pop_back();
        continue;
      }
      node.visit = Visit::on_path;
      const auto next = nodes.find(node.card->dependencies[node.next_dependency++]);
      if (next != nodes.end() && next->second.visit == Visit::on_path) {
        Strings cycle;
        for (auto step = std::ranges::find(path, &next->second); step != path.end(); ++step) {
          cycle.push_back((*step)->card->id);
        }
        cycle.push_back(next->second.card->id);
        return cycle;
      }
      if (next != nodes.end() && next->second.visit == Visit::fresh) {
        path.push_back(&next->second);
      }
    }
  }
  return {};
}

} // namespace agentd::core
