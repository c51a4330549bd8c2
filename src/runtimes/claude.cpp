#include "agentd/attachments/variable.hpp"
#include "agentd/runtimes/diagnosis.hpp"
#include "agentd/runtimes/driver.hpp"
#include "agentd/runtimes/session_file.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <deque>

namespace agentd::runtimes {
namespace {

using core::StepKind;

/// Subagents' messages and tool calls are interleaved, so several are open at once.
constexpr std::size_t k_most_remembered = 128;

std::string mcp_config() {
  Json server = {{"command", platform::executable_path().string()}, {"args", {"mcp", "--task"}}, {"alwaysLoad", true}};
  for (const char* name : {k_url_variable, k_token_variable, attachments::k_folder_variable}) {
    server["env"][name] = fmt::format("${{{}}}", name); // Claude Code fills it in, so it is off the command line.
  }
  return dump_json({{"mcpServers", {{"agentd", server}}}});
}

std::string hook_settings() {
  const Json hook = {{"type", "command"}, {"command", hook_command()}};
  Json settings = {{"disableAllHooks", false}};
  for (const char* event : {"PreToolUse", "PostToolUse", "PostToolUseFailure"}) {
    settings["hooks"][event].push_back({{"matcher", ".*"}, {"hooks", Json::array({hook})}});
  }
  return dump_json(settings);
}

/// As the provider counts.
core::Usage claude_usage_in(const Json& counts) {
  const std::int64_t cached = count_in(counts, "cache_read_input_tokens");
  return {count_in(counts, "input_tokens") + count_in(counts, "cache_creation_input_tokens") + cached, cached,
          count_in(counts, "output_tokens")};
}

/// As Claude Code counts: for each model, subagents included.
core::Usage usage_of_models(const Json& models) {
  core::Usage sum{.cost_usd = 0};
  for (const Json& counts : models) {
    const std::int64_t cached = count_in(counts, "cacheReadInputTokens");
    sum = sum + core::Usage{count_in(counts, "inputTokens") + count_in(counts, "cacheCreationInputTokens") + cached,
                            cached, count_in(counts, "outputTokens"), amount_in(counts, "costUSD")};
  }
  return sum;
}

/// An API failure is told in "result", and a limit such as --max-turns in "errors".
std::string failure_text(const Json& result) {
  return std::string(trim(text_member(result, "result") + " " + text_of(member(result, "errors"))));
}

class Claude : public Driver {
public:
  using Driver::Driver;

  void prepare(platform::Command& command) override {
    // Without the last two, it would start the repository's own MCP servers and hooks.
    Strings options = {"-p",
                       "--output-format",
                       "stream-json",
                       "--verbose",
                       "--permission-mode",
                       "acceptEdits",
                       "--allowedTools",
                       "Bash,mcp__agentd",
                       "--mcp-config",
                       mcp_config(),
                       "--settings",
                       hook_settings(),
                       "--strict-mcp-config",
                       "--setting-sources=user"};
    if (turn().resume) {
      options.insert(options.end(), {"--resume", turn().resume->session_id});
    }
    if (const std::string folder = command.environment.get(attachments::k_folder_variable); !folder.empty()) {
      options.push_back("--add-dir=" + folder); // Its Read tool, which also shows it pictures, would ask first.
    }
    if (const auto& left = turn().cost_left_usd) {
      options.insert(options.end(), {"--max-budget-usd", fmt::format("{:.6f}", std::max(*left, 1e-6))});
    }
    command.arguments = command_line(options, "--model");
  }

  void read_event(const Json& event) override {
    const std::string type = text_member(event, "type");
    if (type == "system") {
      read_system(event);
    } else if (type == "assistant") {
      read_reply(event);
    } else if (type == "user") {
      for (const Json& block : member(member(event, "message"), "content")) {
        read_tool_result(block);
      }
    } else if (const Json& limit = member(event, "rate_limit_info"); type == "rate_limit_event") {
      set_wait(text_member(limit, "status") == "rejected" ? wait_until(count_in(limit, "resetsAt")) : std::nullopt);
    } else if (type == "result") {
      read_result(event);
      read_usage(event);
    }
  }

  /// When it is stopped it prints no result, but it saves its totals.
  void read_files(bool has_ended) override {
    if (!has_ended || m_has_result || conclusion().session_id.empty()) {
      return;
    }
    const platform::Environment& environment = turn().command.environment;
    const fs::path home = environment.get("CLAUDE_CONFIG_DIR");
    SessionFile session((home.empty() ? environment.home() / ".claude" : home) / "projects", conclusion().session_id);
    session.refresh();
    const Json totals = session.last_record("cost-state");
    // Totals that fall short of what was seen are those of an earlier turn.
    if (const core::Usage saved = less_earlier_turns(usage_of_models(member(totals, "modelUsage")));
        totals.is_object() && saved.input_tokens >= (m_billed + m_unbilled).input_tokens) {
      set_usage(saved);
    }
  }

private:
  void read_system(const Json& event) {
    const std::string subtype = text_member(event, "subtype");
    if (subtype == "init") {
      set_session(text_member(event, "session_id"));
      set_model(text_member(event, "model"));
      for (const Json& server : member(event, "mcp_servers")) {
        if (text_member(server, "status") == "failed") {
          tell({StepKind::notice, fmt::format("The MCP server {} did not start", text_member(server, "name")), "",
                true});
        }
      }
    } else if (subtype == "api_retry") {
      const std::int64_t status = count_in(event, "error_status");
      weigh_retry(status == 0
                      ? "its provider did not answer"
                      : fmt::format("its provider answered with status {} ({})", status, text_member(event, "error")),
                  Millis(static_cast<Millis::rep>(amount_in(event, "retry_delay_ms").value_or(0))));
    }
  }

  void read_reply(const Json& event) {
    reopen();
    m_error_class = head(text_member(event, "error"), 100);
    if (!m_error_class.empty()) {
      return; // Not the model's: it comes again as the result.
    }
    const Json& message = member(event, "message");
    // Each block of a message comes as an event of its own, with the message's usage.
    if (const std::string id = head(text_member(message, "id"), 100); std::ranges::count(m_counted, id) == 0) {
      remember(m_counted, id);
      m_has_result = false;
      m_unbilled = m_unbilled + claude_usage_in(member(message, "usage"));
      set_usage(m_billed + m_unbilled);
    }
    for (const Json& block : member(message, "content")) {
      const std::string type = text_member(block, "type");
      if (type == "text") {
        tell_message(text_member(block, "text"));
      } else if (type == "thinking") {
        tell_text(StepKind::thought, text_member(block, "thinking"));
      } else if (type == "tool_use") {
        const core::Step step = step_for(text_member(block, "name"), member(block, "input"));
        remember(m_calls, {head(text_member(block, "id"), 100), step.kind, head(step.title, 1000)});
        tell(step);
      }
    }
  }

  core::Step step_for(const std::string& tool, const Json& input) const {
    if (tool == "Bash") {
      return {StepKind::command, text_member(input, "command")};
    }
    if (const std::string path = text_member(input, "file_path") + text_member(input, "notebook_path"); !path.empty()) {
      return {tool == "Read" ? StepKind::read : StepKind::edit, short_path(path)};
    }
    if (tool == "Grep" || tool == "Glob") {
      return {StepKind::read, text_member(input, "pattern")};
    }
    return {StepKind::tool, replace_all(tool, "mcp__agentd__", ""), dump_json(input)};
  }

  void read_tool_result(const Json& block) {
    if (member(block, "is_error") != true) {
      return;
    }
    const auto call = std::ranges::find(m_calls, text_member(block, "tool_use_id"), &Call::id);
    if (call != m_calls.end()) {
      tell({call->kind, call->title, text_of(member(block, "content")), true});
    }
  }

  void read_result(const Json& event) {
    // An API failure has the subtype "success", and an interrupted turn exits 0: only is_error tells.
    if (member(event, "is_error") == false) {
      if (const std::string answer = text_member(event, "result"); answer != conclusion().final_message) {
        tell_message(answer);
      }
      finish();
      return;
    }
    const std::string subtype = text_member(event, "subtype");
    const std::string kind = m_error_class.empty() ? text_member(event, "terminal_reason") : m_error_class;
    fail(fmt::format("its turn failed ({}): {}", kind.empty() ? subtype : kind, failure_text(event)),
         subtype == "error_max_budget_usd" ? "budget_exceeded" : "");
  }

  void read_usage(const Json& result) {
    m_has_result = true;
    if (const Json& models = member(result, "model_usage_since_last_result"); models.is_object()) {
      m_billed = m_billed + usage_of_models(models);
      m_unbilled = {};
      set_usage(m_billed);
    } else if (const Json& counts = member(result, "usage"); counts.is_object()) {
      core::Usage usage = claude_usage_in(counts);
      usage.cost_usd = less_earlier_turns({.cost_usd = amount_in(result, "total_cost_usd")}).cost_usd;
      set_usage(usage);
    }
  }

  template <typename Item>
  static void remember(std::deque<Item>& items, Item item) {
    items.push_back(std::move(item));
    if (items.size() > k_most_remembered) {
      items.pop_front();
    }
  }

  struct Call {
    std::string id;
    StepKind kind;
    std::string title;
  };

  std::string m_error_class;
  std::deque<std::string> m_counted;
  std::deque<Call> m_calls;
  core::Usage m_unbilled; ///< In its replies since the last result, which understate the output and have no cost.
  core::Usage m_billed{.cost_usd = 0};
  bool m_has_result = false;
};

} // namespace

std::unique_ptr<Driver> make_claude(const config::AgentProfile& profile, const Turn& turn) {
  return std::make_unique<Claude>(profile, turn);
}

} // namespace agentd::runtimes
