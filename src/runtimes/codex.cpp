#include "agentd/attachments/variable.hpp"
#include "agentd/runtimes/diagnosis.hpp"
#include "agentd/runtimes/driver.hpp"
#include "agentd/runtimes/session_file.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::runtimes {
namespace {

using core::StepKind;

/// About 25 seconds' worth. Codex itself would wait for ever.
constexpr int k_most_waits_for_network = 3;

/// A JSON string is a TOML string too.
Strings settings_for(const fs::path& directory) {
  const std::string hook =
      fmt::format(R"([{{matcher=".*",hooks=[{{type="command",command={}}}]}}])", dump_json(hook_command()));
  return {R"(approval_policy="never")",
          // The token is passed by name, to keep it off the command line.
          fmt::format(R"(mcp_servers.agentd={{command={},args=["mcp","--task"],env_vars=["{}","{}","{}"],)"
                      R"(required=true,default_tools_approval_mode="approve"}})",
                      dump_json(platform::executable_path().string()), k_url_variable, k_token_variable,
                      attachments::k_folder_variable),
          "hooks.PreToolUse=" + hook, "hooks.PostToolUse=" + hook,
          // Trust in the checkout would cover its worktrees, and start the repository's hooks and MCP servers.
          fmt::format(R"(projects={{{}={{trust_level="untrusted"}}}})", dump_json(directory.string()))};
}

core::Usage codex_usage_in(const Json& counts) {
  return {count_in(counts, "input_tokens"), count_in(counts, "cached_input_tokens"), count_in(counts, "output_tokens")};
}

/// Codex shows a command with the shell that runs it.
std::string without_shell(const std::string& command) {
  static const RE2 wrapped(R"re((?s)\S*sh -l?c (?:'([^']*)'|"([^"\\]*)"|([^\s'"]+)))re");
  std::array<std::string, 3> inner;
  return RE2::FullMatch(command, wrapped, &inner.at(0), &inner.at(1), &inner.at(2)) ? inner[0] + inner[1] + inner[2]
                                                                                    : command;
}

class Codex : public Driver {
public:
  using Driver::Driver;

  void prepare(platform::Command& command) override {
    Strings options = {"exec", "--json"};
    for (const std::string& setting : settings_for(command.directory)) {
      options.insert(options.end(), {"-c", setting});
    }
    // Without -C, a resumed conversation goes on in its old folder.
    options.insert(options.end(), {"-C", command.directory});
    // Codex refuses an option that is given twice.
    for (const char* flag : {"--dangerously-bypass-hook-trust", "--skip-git-repo-check"}) {
      if (!is_given(flag)) {
        options.emplace_back(flag);
      }
    }
    if (!is_given("-s") && !is_given("--sandbox")) {
      // Its own sandbox has no network and no caches, and cannot always start inside agentd's.
      options.insert(options.end(), {"-s", command.launcher.empty() ? "workspace-write" : "danger-full-access"});
    }
    command.arguments = command_line(options, "-m");
    if (turn().resume) {
      command.arguments.insert(command.arguments.end(), {"resume", turn().resume->session_id});
    }
    command.arguments.emplace_back("-");

    // `codex exec` puts only this variable before a stored login.
    platform::Environment& environment = command.environment;
    if (const std::string key = environment.get("OPENAI_API_KEY");
        profile().auth == config::Auth::api_key && !key.empty() && environment.get("CODEX_API_KEY").empty()) {
      environment.set("CODEX_API_KEY", key);
    }
  }

  void read_event(const Json& event) override {
    const std::string type = text_member(event, "type");
    if (type == "thread.started") {
      set_session(text_member(event, "thread_id"));
    } else if (type == "item.started" || type == "item.completed") {
      read_item(member(event, "item"), type == "item.completed");
    } else if (type == "error") {
      read_error(text_member(event, "message"));
    } else if (type == "turn.completed") {
      finish();
      read_total(member(event, "usage"));
    } else if (type == "turn.failed") {
      fail("its turn failed: " + text_member(member(event, "error"), "message"));
    }
  }

  /// Its output has no counts before the end of the turn, and none at all if that fails.
  void read_files(bool has_ended) override {
    if (conclusion().session_id.empty() || has_finished()) {
      return;
    }
    if (!m_session) {
      const platform::Environment& environment = turn().command.environment;
      const fs::path home = environment.get("CODEX_HOME");
      m_session.emplace((home.empty() ? environment.home() / ".codex" : home) / "sessions", conclusion().session_id);
    }
    if (m_session->refresh()) {
      // The first is written as soon as the model has answered; the second, which older releases have, later.
      read_total(member(member(m_session->last_record("token_usage_record"), "payload"), "thread_token_usage"));
      read_total(member(member(member(m_session->last_record("token_count"), "payload"), "info"), "total_token_usage"));
    }
    if (has_ended) {
      read_limits(member(member(m_session->last_record("token_count"), "payload"), "rate_limits"));
    }
  }

private:
  bool is_given(std::string_view option) const {
    return std::ranges::any_of(profile().args, [&](const std::string& given) { return given.starts_with(option); });
  }

  void read_total(const Json& counts) {
    if (const core::Usage total = codex_usage_in(counts); counts.is_object() && total.input_tokens >= m_input_tokens) {
      m_input_tokens = total.input_tokens;
      set_usage(less_earlier_turns(total));
    }
  }

  void read_limits(const Json& limits) {
    for (const char* name : {"primary", "secondary"}) {
      const Json& window = member(limits, name);
      if (amount_in(window, "used_percent") >= 100) {
        set_wait(std::max(stated_wait(), wait_until(count_in(window, "resets_at"))));
      }
    }
  }

  void read_error(const std::string& message) {
    if (!message.starts_with("Reconnecting")) {
      return; // It comes again as the turn's failure.
    }
    weigh_retry(message, std::nullopt);
    if (message.find("waiting for network") != std::string::npos && retries() >= k_most_waits_for_network) {
      give_up("it cannot reach its provider: " + message);
    }
  }

  void read_item(const Json& item, bool is_complete) {
    const std::string type = text_member(item, "type");
    const bool failed = is_complete && text_member(item, "status") != "completed";
    // What may take long is told when it starts, and again only if it fails.
    if (type == "command_execution" && (!is_complete || failed)) {
      tell({StepKind::command, without_shell(text_member(item, "command")), text_member(item, "aggregated_output"),
            failed});
    } else if (type == "mcp_tool_call" && (!is_complete || failed)) {
      tell({StepKind::tool, text_member(item, "tool"),
            failed ? text_member(member(item, "error"), "message") + text_of(member(member(item, "result"), "content"))
                   : dump_json(member(item, "arguments")),
            failed});
    } else if (is_complete) {
      read_complete_item(type, item, failed);
    }
  }

  void read_complete_item(const std::string& type, const Json& item, bool failed) {
    if (type == "agent_message") {
      tell_message(text_member(item, "text"));
    } else if (type == "reasoning") {
      tell_text(StepKind::thought, text_member(item, "text"));
    } else if (type == "web_search") {
      tell({StepKind::tool, "web search: " + text_member(item, "query")});
    } else if (type == "file_change") {
      for (const Json& change : member(item, "changes")) {
        tell({StepKind::edit, short_path(text_member(change, "path")), "", failed});
      }
    } else if (const std::string message = text_member(item, "message");
               type == "error" && message.find("bypass-hook-trust") == std::string::npos) {
      tell_text(StepKind::notice, message);
    }
  }

  std::optional<SessionFile> m_session;
  std::int64_t m_input_tokens = 0; ///< Of the whole conversation.
};

} // namespace

std::unique_ptr<Driver> make_codex(const config::AgentProfile& profile, const Turn& turn) {
  return std::make_unique<Codex>(profile, turn);
}

} // namespace agentd::runtimes
