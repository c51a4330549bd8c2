#include "agentd/runtimes/driver.hpp"
#include "agentd/util/json.hpp"

namespace agentd::runtimes {
namespace {

using core::StepKind;

/// Its result is its last word, but it does not always exit after it.
constexpr std::chrono::seconds k_time_to_exit{3};

class Cursor : public Driver {
public:
  using Driver::Driver;

  /// It takes MCP servers and hooks only from files in the project or the home folder, which are the user's. So it
  /// gets neither from agentd, and hands in its result in its last message.
  void prepare(platform::Command& command) override {
    Strings options = {"-p", "--output-format", "stream-json", "--force", "--trust", "--workspace", command.directory};
    if (turn().resume) {
      options.insert(options.end(), {"--resume", turn().resume->session_id});
    }
    command.arguments = command_line(options, "--model");
  }

  void read_event(const Json& event) override {
    const std::string type = text_member(event, "type");
    set_session(text_member(event, "session_id"));
    if (event.contains("model")) {
      set_model(text_member(event, "model"));
    }
    if (type == "assistant") {
      tell_message(text_of(member(member(event, "message"), "content")));
    } else if (type == "tool_call" && member(event, "tool_call").is_object()) {
      for (const auto& [name, call] : member(event, "tool_call").items()) {
        read_call(name, call, text_member(event, "subtype") == "completed");
      }
    } else if (type == "result") {
      read_result(event);
    }
  }

private:
  /// `name` is "shellToolCall", "readToolCall", ..., or "function".
  void read_call(const std::string& name, const Json& call, bool is_complete) {
    const Json& result = member(call, "result");
    const bool failed = is_complete && result.is_object() && !result.contains("success");
    if ((is_complete && !failed) || (!name.ends_with("ToolCall") && name != "function")) {
      return;
    }
    const Json& args = member(call, "args");
    const std::string tool = name == "function" ? text_member(call, "name") : replace_all(name, "ToolCall", "");
    core::Step step{StepKind::tool, tool, failed ? dump_json(result) : "", failed};
    if (tool == "shell") {
      step.kind = StepKind::command;
      step.title = text_member(args, "command");
    } else if (contains({"read", "write", "edit", "delete"}, tool)) {
      step.kind = tool == "read" ? StepKind::read : StepKind::edit;
      step.title = short_path(text_member(args, "path"));
    }
    tell(step);
  }

  void read_result(const Json& event) {
    if (member(event, "is_error") != false) {
      fail("its turn failed: " + text_member(event, "result"));
    } else {
      // The result is all of its messages run together.
      tell_message(conclusion().final_message.empty() ? text_member(event, "result") : "");
      finish();
    }
    if (const Json& counts = member(event, "usage"); counts.contains("inputTokens")) {
      const std::int64_t cached = count_in(counts, "cacheReadTokens");
      set_usage({count_in(counts, "inputTokens") + count_in(counts, "cacheWriteTokens") + cached, cached,
                 count_in(counts, "outputTokens")});
    }
    end_within(k_time_to_exit);
  }
};

} // namespace

std::unique_ptr<Driver> make_cursor(const config::AgentProfile& profile, const Turn& turn) {
  return std::make_unique<Cursor>(profile, turn);
}

} // namespace agentd::runtimes
