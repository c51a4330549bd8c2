#include "agentd/runtimes/acp_tool_call.hpp"

#include "agentd/util/json.hpp"

#include <set>

namespace agentd::runtimes {
namespace {

void take(std::string& field, const std::string& value) {
  field = value.empty() ? field : value;
}

} // namespace

void AcpToolCall::merge(const Json& update) {
  const Json& input = member(update, "rawInput");
  take(kind, text_member(update, "kind"));
  take(title, text_member(update, "title"));
  take(command, text_member(input, "command"));
  take(directory, text_member(input, "cwd"));
  std::set<std::string> named;
  for (const char* list : {"locations", "content"}) {
    for (const Json& item : member(update, list)) {
      named.insert(text_member(item, "path"));
    }
  }
  named.erase("");
  if (!named.empty()) {
    paths.assign(named.begin(), named.end());
  }
}

std::vector<core::Action> AcpToolCall::actions() const {
  const core::StepKind step = step_kind();
  if (step == core::StepKind::command) {
    // Gemini CLI has the command only in the title.
    return {{core::ActionKind::command, command.empty() ? title : command, directory}};
  }
  std::vector<core::Action> actions;
  for (const std::string& path : step == core::StepKind::tool ? Strings() : paths) {
    actions.push_back({step == core::StepKind::edit ? core::ActionKind::edit : core::ActionKind::read, path});
  }
  return actions;
}

core::StepKind AcpToolCall::step_kind() const {
  if (kind == "execute") {
    return core::StepKind::command;
  }
  if (kind == "edit" || kind == "delete" || kind == "move") {
    return core::StepKind::edit;
  }
  return kind == "read" || kind == "search" ? core::StepKind::read : core::StepKind::tool;
}

std::size_t AcpToolCall::size() const {
  std::size_t bytes = sizeof(*this) + kind.size() + title.size() + command.size() + directory.size();
  for (const std::string& path : paths) {
    bytes += sizeof(std::string) + path.size();
  }
  return bytes;
}

} // namespace agentd::runtimes
