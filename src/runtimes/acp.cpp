#include "agentd/attachments/variable.hpp"
#include "agentd/runtimes/acp_tool_call.hpp"
#include "agentd/runtimes/clients.hpp"
#include "agentd/runtimes/driver.hpp"
#include "agentd/runtimes/json_lines.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::runtimes {
namespace {

using core::StepKind;

constexpr int k_version = 1;
constexpr int k_login_required = -32000;
constexpr int k_no_such_method = -32601;
constexpr int k_most_explanations = 5;
constexpr std::size_t k_most_call_bytes = 2U << 20U;

/// To save its session once its input is closed. Gemini CLI would stay for ever.
constexpr std::chrono::seconds k_acp_time_to_exit{1};

std::string describe_error(const std::string& method, const Json& error) {
  const Json& code = member(error, "code");
  const Json& data = member(error, "data");
  return fmt::format("{} failed ({}): {} {}", method,
                     code == k_login_required ? "authentication required" : "code " + dump_json(code),
                     text_member(error, "message"), data.is_null() ? "" : dump_json(data));
}

/// The client's side of the Agent Client Protocol, version 1. One request of ours is open at a time.
class Acp : public Driver {
public:
  using Driver::Driver;

  void prepare(platform::Command& command) override {
    command.arguments = {profile().program};
    for (const std::string& argument : client_of(profile()).acp_arguments) {
      if (!contains(profile().args, argument)) {
        command.arguments.push_back(argument);
      }
    }
    command.arguments.insert(command.arguments.end(), profile().args.begin(), profile().args.end());
    m_prompt = std::exchange(command.input, "");
    request("initialize", {{"protocolVersion", k_version}, {"clientCapabilities", Json::object()}});
  }

  std::optional<std::string> more_input() override {
    return m_method.empty() ? std::nullopt : std::optional(std::exchange(m_outgoing, ""));
  }

  void read_event(const Json& event) override {
    const std::string method = text_member(event, "method");
    if (m_method.empty()) {
      return;
    }
    if (method.empty() && member(event, "id") == m_request) {
      const std::string answered = std::exchange(m_method, "");
      event.contains("result") ? read_result(answered, member(event, "result"))
                               : read_error(answered, member(event, "error"));
      if (m_method.empty()) {
        end_within(k_acp_time_to_exit);
      }
    } else if (method == "session/update" && m_method == "session/prompt") {
      read_update(member(member(event, "params"), "update")); // Before that, it only replays a loaded session.
    } else if (method == "session/request_permission") {
      send({{"id", member(event, "id")}, {"result", {{"outcome", decide(member(event, "params"))}}}});
    } else if (!method.empty() && event.contains("id")) {
      send({{"id", member(event, "id")}, {"error", {{"code", k_no_such_method}, {"message", "Method not found"}}}});
    }
  }

  /// OpenCode waits out a rate limit, however long, and says so only in its log.
  void read_errors(std::string_view chunk) override {
    static const RE2 logged(R"re(message="stream error" [^\n]*small=false [^\n]*error\.error="([^\n]*)")re");
    if (std::string cause; profile().client == "opencode" && m_method == "session/prompt" &&
                           RE2::PartialMatch({chunk.data(), chunk.size()}, logged, &cause)) {
      weigh_retry(cause, std::nullopt);
    }
  }

private:
  void send(Json message) {
    message["jsonrpc"] = "2.0";
    m_outgoing += dump_json(message) + "\n";
  }

  void request(const std::string& method, const Json& params) {
    m_method = method;
    send({{"id", ++m_request}, {"method", method}, {"params", params}});
  }

  void open_session(const std::string& earlier) {
    Json params = {{"cwd", turn().command.directory.string()}, {"mcpServers", Json::array()}};
    if (m_takes_servers) {
      Json server = {
          {"name", "agentd"}, {"command", platform::executable_path().string()}, {"args", {"mcp", "--task"}}};
      for (const char* name : {k_url_variable, k_token_variable, attachments::k_folder_variable}) {
        server["env"].push_back({{"name", name}, {"value", turn().command.environment.get(name)}});
      }
      params["mcpServers"].push_back(server);
    }
    m_session = earlier;
    if (!earlier.empty()) {
      params["sessionId"] = earlier;
    }
    request(earlier.empty() ? "session/new" : "session/load", params);
  }

  void prompt(const std::string& text) {
    request("session/prompt",
            {{"sessionId", m_session}, {"prompt", Json::array({{{"type", "text"}, {"text", text}}})}});
  }

  void read_result(const std::string& method, const Json& result) {
    if (method == "initialize") {
      read_greeting(result);
    } else if (method == "session/new" || method == "session/load") {
      m_session = m_session.empty() ? text_member(result, "sessionId") : m_session;
      set_session(m_session);
      profile().model.empty() ? prompt(m_prompt) : choose_model(result);
    } else if (method == "session/prompt") {
      read_stop(result);
    } else {
      prompt(m_prompt);
    }
  }

  void read_error(const std::string& method, const Json& error) {
    const std::string failure = describe_error(method, error);
    flush_text();
    if (method == "session/load") {
      tell({StepKind::notice, "It could not resume its conversation, and starts a new one", failure});
      open_session("");
    } else if (method == "session/new" && m_takes_servers && lower(failure).find("mcp") != std::string::npos) {
      tell({StepKind::notice, "It takes no MCP server, and works without agentd's tools", failure});
      m_takes_servers = false;
      open_session("");
    } else {
      fail(failure);
    }
  }

  void read_greeting(const Json& result) {
    if (const Json& version = member(result, "protocolVersion"); version != k_version) {
      fail(fmt::format("it speaks version {} of ACP, and agentd version {}", dump_json(version), k_version));
      return;
    }
    // In another folder, Gemini CLI does not find its session, and OpenCode goes on working in the old one.
    const auto& earlier = turn().resume;
    const bool can_load = member(member(result, "agentCapabilities"), "loadSession") == true && earlier &&
                          earlier->directory == turn().command.directory.string();
    open_session(can_load ? earlier->session_id : "");
  }

  void choose_model(const Json& session) {
    for (const Json& option : member(session, "configOptions")) {
      if (text_member(option, "category") == "model") {
        request("session/set_config_option",
                {{"sessionId", m_session}, {"configId", member(option, "id")}, {"value", profile().model}});
        return;
      }
    }
    request("session/set_model", {{"sessionId", m_session}, {"modelId", profile().model}});
  }

  void read_stop(const Json& result) {
    flush_text();
    if (const std::string reason = text_member(result, "stopReason"); reason != "end_turn") {
      fail(fmt::format("it stopped before the end of its turn ({})", reason));
    } else if (!m_objections.empty() && ++m_explanations <= k_most_explanations) {
      // A refusal cannot carry its reason, and OpenCode takes one as the end of its turn.
      prompt("agentd refused these of your tool calls:\n" + std::exchange(m_objections, "") +
             "\nFinish the task within these limits, and hand in your result as you were told.");
    } else {
      finish();
    }
    // Only Gemini CLI is known to count the whole turn. OpenCode counts its last request.
    if (const Json& counts = member(result, "usage"); profile().client == "gemini" && counts.is_object()) {
      m_usage.input_tokens += count_in(counts, "inputTokens");
      m_usage.cached_input_tokens += count_in(counts, "cachedReadTokens");
      m_usage.output_tokens += count_in(counts, "outputTokens");
      set_usage(m_usage);
    }
  }

  void read_update(const Json& update) {
    const std::string type = text_member(update, "sessionUpdate");
    if (type == "agent_message_chunk" || type == "agent_thought_chunk") {
      add_text(type == "agent_message_chunk" ? StepKind::message : StepKind::thought,
               text_of(member(update, "content")));
    } else if (type == "tool_call" || type == "tool_call_update") {
      read_call(update);
    } else if (const Json& cost = member(update, "cost"); type == "usage_update" && member(cost, "currency") == "USD") {
      // An agent that does not know its model's prices says 0.
      const std::optional<double> total = amount_in(cost, "amount");
      if ((m_usage.cost_usd = less_earlier_turns({.cost_usd = total > 0 ? total : std::nullopt}).cost_usd)) {
        set_usage(m_usage);
      }
    }
  }

  void add_text(StepKind kind, const std::string& text) {
    // Gemini CLI tells of its retries as thoughts.
    static const RE2 retry(R"((?s)\[Retry \d+/\d+\] (.*)\. Retrying in (\d+s)\.\.\.\s*)");
    if (std::string cause, delay; kind == StepKind::thought && RE2::FullMatch(text, retry, &cause, &delay)) {
      flush_text();
      weigh_retry(cause, parse_duration(delay));
      return;
    }
    if (kind != m_text_kind || m_text.size() > JsonLines::k_longest_string) {
      flush_text();
    }
    m_text_kind = kind;
    m_text += text;
  }

  void flush_text() {
    const std::string text = std::exchange(m_text, "");
    m_text_kind == StepKind::message ? tell_message(text) : tell_text(m_text_kind, text);
  }

  AcpToolCall& merged_call(const Json& update) {
    flush_text();
    if (m_call_bytes > k_most_call_bytes) {
      m_calls.clear(); // It leaves its calls open.
      m_call_bytes = 0;
    }
    const auto [entry, is_new] = m_calls.try_emplace(head(text_member(update, "toolCallId"), 200));
    m_call_bytes -= is_new ? 0 : entry->second.size();
    entry->second.merge(update);
    m_call_bytes += entry->second.size();
    return entry->second;
  }

  void read_call(const Json& update) {
    AcpToolCall& call = merged_call(update);
    const std::string status = text_member(update, "status");
    // While it is pending, its input may be incomplete.
    if (status == "failed" || ((status == "in_progress" || status == "completed") && !call.is_told)) {
      call.is_told = true;
      Strings targets;
      for (const core::Action& action : call.actions()) {
        targets.push_back(action.kind == core::ActionKind::command ? action.target : short_path(action.target));
      }
      tell({call.step_kind(), targets.empty() ? call.title : join_some(targets),
            status == "failed" ? text_of(member(update, "content")) : "", status == "failed"});
    }
    if (status == "failed" || status == "completed") {
      m_call_bytes -= call.size();
      m_calls.erase(head(text_member(update, "toolCallId"), 200));
    }
  }

  /// Never "always": each call is to be asked about.
  Json decide(const Json& params) {
    std::string objection;
    for (const core::Action& action : merged_call(member(params, "toolCall")).actions()) {
      objection = objection.empty() ? turn().objection_to(action) : objection;
    }
    if (!objection.empty()) {
      m_objections = tail(m_objections + "- " + objection + "\n", 4000);
    }
    for (const Json& option : member(params, "options")) {
      if (text_member(option, "kind") == (objection.empty() ? "allow_once" : "reject_once")) {
        return {{"outcome", "selected"}, {"optionId", member(option, "optionId")}};
      }
    }
    return {{"outcome", "cancelled"}};
  }

  std::string m_prompt;
  std::string m_outgoing;
  int m_request = 0;
  std::string m_method; ///< Of the open request; "" once the turn is over.
  std::string m_session;
  bool m_takes_servers = true;
  core::Usage m_usage;
  StepKind m_text_kind = StepKind::message;
  std::string m_text;
  std::map<std::string, AcpToolCall> m_calls;
  std::size_t m_call_bytes = 0;
  std::string m_objections; ///< Those that it has not heard yet.
  int m_explanations = 0;
};

} // namespace

std::unique_ptr<Driver> make_acp(const config::AgentProfile& profile, const Turn& turn) {
  return std::make_unique<Acp>(profile, turn);
}

} // namespace agentd::runtimes
