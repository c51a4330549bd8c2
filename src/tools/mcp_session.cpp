#include "agentd/tools/mcp_session.hpp"

#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/version.hpp"

#include <condition_variable>
#include <mutex>

namespace agentd::tools {
namespace {

using Headers = std::map<std::string, std::string>;

constexpr const char* k_stateless_version = "2026-07-28";
constexpr std::array k_handshake_versions = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"};
constexpr int k_unknown_method = -32601;
constexpr int k_unsupported_version = -32022;

/// An older program may say nothing at all to a method that it does not know.
constexpr Millis k_probe_time{3000};

Error failure(std::string code, const std::string& message) {
  return {ErrorKind::unavailable, std::move(code), message};
}

Json client_info() {
  return {{"name", "agentd"}, {"version", version()}};
}

std::string header_value(const std::string& value) {
  const bool plain = trim(value) == value && !value.starts_with("=?base64?") &&
                     std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; });
  return plain ? value : fmt::format("=?base64?{}?=", to_base64(value));
}

/// A refusal in the shape of a JSON-RPC reply, with the server's own error if it gave one.
Json as_reply(const McpRefusal& refusal) {
  Json error = member(json_or_null(refusal.body), "error");
  const std::string said = error.is_object() ? text_member(error, "message") : std::string(trim(refusal.body));
  std::string message = fmt::format("HTTP {}", refusal.status);
  message += said.empty() || said.starts_with('<') ? "" : ": " + head(said, 500);
  message += refusal.advice.empty() ? "" : "; " + refusal.advice;
  return {{"error", {{"code", member(error, "code")}, {"data", member(error, "data")}, {"message", message}}}};
}

Json result_of(Json reply) {
  if (const Json& error = member(reply, "error"); !error.is_null()) {
    const std::string message = text_member(error, "message");
    throw failure("rpc_error", head(message.empty() ? dump_json(error) : message, 2000));
  }
  return std::move(reply["result"]);
}

/// The versions that an answer to `server/discover` names; none if the server is an older one.
Strings versions_in(const Json& reply) {
  const Json& error = member(reply, "error");
  Strings versions;
  for (const Json& name : member(error, "code") == k_unsupported_version
                              ? member(member(error, "data"), "supported")
                              : member(member(reply, "result"), "supportedVersions")) {
    versions.push_back(name.is_string() ? name.get<std::string>() : dump_json(name));
  }
  return versions;
}

/// agentd declares no capability, so all but a ping is declined.
Json answer_to(const Json& request) {
  Json answer = {{"jsonrpc", "2.0"}, {"id", member(request, "id")}};
  if (member(request, "method") == "ping") {
    answer["result"] = Json::object();
  } else {
    answer["error"] = {{"code", k_unknown_method}, {"message", "this client only calls tools"}};
  }
  return answer;
}

class Session : public McpSession {
public:
  explicit Session(const OpenTransport& open)
      : m_transport(open(
            {[this](std::string_view text) { return receive(text); }, [this](const std::string& how) { end(how); }})) {}

  void find_style(const Patience& patience) {
    Json reply;
    try {
      reply = discover({std::min(k_probe_time, patience.left() / 2), patience.stop});
    } catch (const Error& error) {
      if (error.code() != "timeout") {
        throw;
      }
      if (shake_hands_if_known(patience)) {
        return;
      }
      reply = discover(patience); // It was only slow to start.
    }
    const Strings versions = versions_in(reply);
    if (contains(versions, k_stateless_version)) {
      note_offer(result_of(reply.contains("error") ? discover(patience) : reply));
      return;
    }
    const auto* const common = std::ranges::find_if(
        k_handshake_versions, [&](const char* name) { return versions.empty() || contains(versions, name); });
    if (common == k_handshake_versions.end()) {
      throw unknown_version(join_some(versions));
    }
    shake_hands(*common, patience);
  }

  void shake_hands(const std::string& wanted, const Patience& patience) {
    m_version.clear();
    const Json result = ask(
        "initialize", {{"protocolVersion", wanted}, {"capabilities", Json::object()}, {"clientInfo", client_info()}},
        patience, {});
    m_version = text_member(result, "protocolVersion");
    if (std::ranges::find(k_handshake_versions, m_version) == k_handshake_versions.end()) {
      throw unknown_version('"' + m_version + '"');
    }
    note_offer(result);
    notify("notifications/initialized", Json::object(), patience);
  }

  Json ask(const std::string& method, const Json& params, const Patience& patience, const Headers& mirrored) override {
    return result_of(exchange(method, params, patience, mirrored));
  }

  bool is_broken() override {
    const std::lock_guard lock(m_mutex);
    return !m_end.empty();
  }

  bool offers_tools() const override { return m_offers_tools; }

private:
  static Error unknown_version(const std::string& names) {
    return failure("unsupported_version",
                   fmt::format("it speaks the protocol version {}, which agentd does not", head(names, 200)));
  }

  bool is_stateless() const { return m_version == k_stateless_version; }
  void note_offer(const Json& result) { m_offers_tools = member(result, "capabilities").contains("tools"); }

  Json discover(const Patience& patience) {
    m_version = k_stateless_version;
    return exchange("server/discover", Json::object(), patience, {});
  }

  bool shake_hands_if_known(const Patience& patience) {
    try {
      shake_hands(k_handshake_versions.front(), patience);
      return true;
    } catch (const Error& error) {
      if (error.code() != "rpc_error") {
        throw;
      }
      return false;
    }
  }

  McpLetter letter_for(Json message, const Patience& patience, const Headers& mirrored) const {
    McpLetter letter{.timeout = patience.left(), .stop = patience.stop};
    if (!m_version.empty()) {
      letter.headers["mcp-protocol-version"] = m_version;
    }
    if (is_stateless()) {
      message["params"]["_meta"] = {{"io.modelcontextprotocol/protocolVersion", m_version},
                                    {"io.modelcontextprotocol/clientCapabilities", Json::object()},
                                    {"io.modelcontextprotocol/clientInfo", client_info()}};
      letter.headers["mcp-method"] = text_member(message, "method");
      for (const auto& [name, value] : mirrored) {
        letter.headers[name] = header_value(value);
      }
    }
    message["jsonrpc"] = "2.0";
    letter.body = dump_json(message);
    return letter;
  }

  void notify(const std::string& method, const Json& params, const Patience& patience) {
    m_transport->send(letter_for({{"method", method}, {"params", params}}, patience, {}));
  }

  /// The whole reply, even if it is an error.
  Json exchange(const std::string& method, const Json& params, const Patience& patience, const Headers& mirrored) {
    const std::int64_t id = expect_reply();
    McpLetter letter = letter_for({{"id", id}, {"method", method}, {"params", params}}, patience, mirrored);
    letter.is_answered = [this, id] {
      const std::lock_guard lock(m_mutex);
      return !m_replies.at(id).is_null();
    };
    try {
      const std::optional<McpRefusal> refusal = m_transport->send(letter);
      if (refusal && refusal->session_expired) {
        throw failure("session_expired", "it has forgotten the session");
      }
      Json reply = refusal ? as_reply(*refusal) : wait_for_reply(id, patience);
      forget(id);
      return reply;
    } catch (const Error& error) {
      const std::string noise = forget(id);
      if (error.code() != "timeout" && error.code() != "stopped") {
        end(error.what());
      } else if (method == "tools/call") {
        cancel(id, error.code());
      }
      throw failure(error.code(), (error.code() == "timeout" ? "" : error.what()) + noise);
    }
  }

  /// To a stateless server over HTTP, the closed response has said it already.
  void cancel(std::int64_t id, const std::string& reason) {
    try {
      if (!is_stateless() || m_transport->is_program()) {
        notify("notifications/cancelled", {{"requestId", id}, {"reason", reason}}, {Millis(1000), {}});
      }
    } catch (const Error& error) {
      end(error.what());
    }
  }

  std::int64_t expect_reply() {
    const std::lock_guard lock(m_mutex);
    m_replies.emplace(++m_last_id, nullptr);
    return m_last_id;
  }

  Json wait_for_reply(std::int64_t id, const Patience& patience) {
    std::unique_lock lock(m_mutex);
    Json& reply = m_replies.at(id);
    m_changed.wait_until(lock, patience.stop, patience.deadline, [&] { return !reply.is_null() || !m_end.empty(); });
    if (!reply.is_null()) {
      return std::move(reply);
    }
    if (patience.stop.stop_requested()) {
      throw failure("stopped", "it was stopped");
    }
    throw failure(m_end.empty() ? "timeout" : "server_ended", m_end);
  }

  /// Returns a remark on what the server has sent that is no message, which may be why no reply came.
  std::string forget(std::int64_t id) {
    const std::lock_guard lock(m_mutex);
    m_replies.erase(id);
    return m_noise.empty() ? "" : "\nIt also sent what is not MCP: " + m_noise;
  }

  std::string receive(std::string_view text) {
    Json value = text.find('{') == std::string_view::npos ? Json() : json_or_null(text);
    const std::lock_guard lock(m_mutex);
    if (!value.is_array() && !value.contains("jsonrpc")) {
      m_noise = trim(text).empty() ? m_noise : printable_line(head(trim(text), 200));
      return "";
    }
    if (!value.is_array()) {
      const Json answer = accept(value);
      return answer.is_null() ? "" : dump_json(answer);
    }
    Json answers;
    for (Json& message : value) {
      if (Json answer = accept(message); !answer.is_null()) {
        answers.push_back(std::move(answer));
      }
    }
    return answers.is_null() ? "" : dump_json(answers);
  }

  /// Keeps a reply that is awaited, and returns the answer to a request. Notifications ask for nothing.
  Json accept(Json& message) {
    const Json& id = member(message, "id");
    if (message.contains("method")) {
      return id.is_null() ? Json() : answer_to(message);
    }
    const auto awaited = id.is_number_integer() ? m_replies.find(id.get<std::int64_t>()) : m_replies.end();
    if (awaited != m_replies.end() && awaited->second.is_null()) {
      awaited->second = std::move(message);
      m_changed.notify_all();
    }
    return nullptr;
  }

  void end(const std::string& how) {
    const std::lock_guard lock(m_mutex);
    m_end = m_end.empty() ? how : m_end;
    m_changed.notify_all();
  }

  // Fixed once the session is open.
  std::string m_version;
  bool m_offers_tools = false;

  std::mutex m_mutex;
  std::condition_variable_any m_changed;
  std::int64_t m_last_id = 0;
  std::map<std::int64_t, Json> m_replies; ///< Null while it is awaited.
  std::string m_noise;
  std::string m_end;

  std::unique_ptr<McpTransport> m_transport; ///< Last, as it calls back until it is destroyed.
};

} // namespace

std::shared_ptr<McpSession> open_mcp_session(const OpenTransport& open, const Patience& patience) {
  auto session = std::make_shared<Session>(open);
  try {
    session->find_style(patience);
  } catch (const Error& error) {
    if (error.code() != "server_ended") {
      throw;
    }
    // Some older programs quit at any first request but `initialize`.
    session = std::make_shared<Session>(open);
    session->shake_hands(k_handshake_versions.front(), patience);
  }
  return session;
}

} // namespace agentd::tools
