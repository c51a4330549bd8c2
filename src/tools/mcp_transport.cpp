#include "agentd/tools/mcp_transport.hpp"

#include "agentd/platform/doorbell.hpp"
#include "agentd/platform/web_request.hpp"
#include "agentd/util/event_stream.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace agentd::tools {
namespace {

constexpr std::size_t k_largest_mcp_message = 16U << 20U;
constexpr const char* k_too_large = "it sent a message of more than 16 MiB";

/// One message a line, over a program's standard streams.
class ProgramTransport : public McpTransport {
public:
  ProgramTransport(platform::Command command, McpListener listener)
      : m_listener(std::move(listener)), m_thread([this, command = std::move(command)] { run(command); }) {}

  /// The end of its input asks a server to leave. One that stays is signalled.
  ~ProgramTransport() override {
    std::unique_lock lock(m_mutex);
    m_closing = true;
    m_bell.ring();
    m_changed.wait_for(lock, Millis(500), [&] { return m_ended; });
    m_stop.request_stop();
  }

  std::optional<McpRefusal> send(const McpLetter& letter) override {
    const std::lock_guard lock(m_mutex);
    m_outbox.append(letter.body).push_back('\n');
    m_bell.ring();
    return std::nullopt;
  }

  bool is_program() const override { return true; }

private:
  void run(platform::Command command) {
    command.timeout.reset();
    command.stop = m_stop.get_token();
    command.supervised = true;
    command.on_stdout = [this](std::string_view piece) { read(piece); };
    command.on_stderr = [this](std::string_view piece) { m_complaints = tail(m_complaints.append(piece), 1500); };
    command.conversation = [this] {
      const std::lock_guard lock(m_mutex);
      return m_closing && m_outbox.empty() ? std::nullopt : std::optional(std::exchange(m_outbox, ""));
    };
    std::string how;
    try {
      how = "it " + platform::run_process(command, &m_bell).describe();
    } catch (const std::exception& error) {
      how = error.what();
    }
    const std::string_view complaints = trim(m_complaints);
    m_listener.on_end((m_overflowed ? k_too_large : how) +
                      (complaints.empty() ? "" : fmt::format("; its last words:\n{}", complaints)));
    const std::lock_guard lock(m_mutex);
    m_ended = true;
    m_changed.notify_all();
  }

  void read(std::string_view piece) {
    while (!piece.empty() && !m_overflowed) {
      const std::size_t end = piece.find('\n');
      m_line.append(piece.substr(0, end));
      if (m_line.size() > k_largest_mcp_message) {
        m_overflowed = true;
        m_stop.request_stop();
      } else if (end == std::string_view::npos) {
        return;
      } else if (std::string answer = m_listener.on_message(std::exchange(m_line, "")); !answer.empty()) {
        send({std::move(answer)});
      }
      piece.remove_prefix(end + 1);
    }
  }

  const McpListener m_listener;
  const platform::Doorbell m_bell;
  std::stop_source m_stop;

  // Only the thread uses these.
  std::string m_line;
  std::string m_complaints;
  bool m_overflowed = false;

  std::mutex m_mutex;
  std::condition_variable m_changed;
  std::string m_outbox;
  bool m_closing = false;
  bool m_ended = false;

  std::jthread m_thread; ///< Last, so that it is joined first.
};

std::string advice_for(const platform::WebResponse& response) {
  if (const std::string target = response.header("location"); !target.empty()) {
    return fmt::format(R"(it redirects to {}; make that its "url")", head(target.substr(0, target.find('?')), 200));
  }
  if (response.status == 401 || response.status == 403) {
    return R"(check the key in its "headers")";
  }
  if (response.status == 404 || response.status == 405) {
    return R"(check that its "url" is that of Streamable HTTP, which often ends in /mcp)";
  }
  return "";
}

/// Streamable HTTP: each message is a POST, answered with JSON or with a stream of events.
class UrlTransport : public McpTransport {
public:
  UrlTransport(platform::WebRequest common, McpListener listener)
      : m_common(std::move(common)), m_listener(std::move(listener)) {}

  ~UrlTransport() override {
    if (!m_session.empty()) {
      platform::WebRequest farewell = request_for({.timeout = Millis(1000)});
      farewell.method = "DELETE";
      send_quietly(farewell);
    }
  }

  std::optional<McpRefusal> send(const McpLetter& letter) override {
    platform::WebRequest request = request_for(letter);
    std::string body;
    EventStreamReader events([&](std::string_view /*type*/, std::string_view data) { deliver(data); });
    request.on_body = [&](const platform::WebResponse& response, std::string_view piece) {
      if (response.status != 200 || !lower(response.header("content-type")).starts_with("text/event-stream")) {
        body += piece;
        return true;
      }
      note_session(response, letter);
      events.read(piece);
      return letter.is_answered && !letter.is_answered();
    };
    const platform::WebResponse response = platform::send(request);
    if (response.status / 100 != 2) {
      // The specification asks for 404, but servers made after its examples say 400.
      const bool expired = request.headers.contains("mcp-session-id") &&
                           (response.status == 404 || (response.status == 400 && mentions_session(body)));
      return McpRefusal{response.status, std::move(body), advice_for(response), expired};
    }
    note_session(response, letter);
    deliver(body);
    if (letter.is_answered && !letter.is_answered()) {
      throw Error(ErrorKind::unavailable, "network_error",
                  response.cut ? k_too_large : "its response ended without an answer");
    }
    return std::nullopt;
  }

  bool is_program() const override { return false; }

private:
  static bool mentions_session(const std::string& body) { return lower(body).find("session") != std::string::npos; }

  /// For what nothing depends on.
  static void send_quietly(const platform::WebRequest& request) {
    try {
      platform::send(request);
    } catch (const Error&) {
      return;
    }
  }

  platform::WebRequest request_for(const McpLetter& letter) {
    platform::WebRequest request = m_common;
    request.body = letter.body;
    request.timeout = request.silence_timeout = letter.timeout;
    request.stop = letter.stop;
    const std::lock_guard lock(m_mutex);
    if (!m_session.empty()) {
      request.headers["mcp-session-id"] = m_session;
    }
    if (!m_version.empty()) {
      request.headers["mcp-protocol-version"] = m_version;
    }
    for (const auto& [name, value] : letter.headers) {
      request.headers[name] = value;
    }
    return request;
  }

  /// A stateless request, which names its method in a header, opens no session.
  void note_session(const platform::WebResponse& response, const McpLetter& letter) {
    const std::lock_guard lock(m_mutex);
    if (letter.headers.contains("mcp-method")) {
      return;
    }
    if (m_session.empty()) {
      m_session = response.header("mcp-session-id");
    }
    if (const auto version = letter.headers.find("mcp-protocol-version"); version != letter.headers.end()) {
      m_version = version->second;
    }
  }

  void deliver(std::string_view message) {
    if (std::string answer = m_listener.on_message(message); !answer.empty()) {
      send_quietly(request_for({std::move(answer)}));
    }
  }

  const platform::WebRequest m_common;
  const McpListener m_listener;
  std::mutex m_mutex;
  std::string m_session;
  std::string m_version;
};

} // namespace

std::unique_ptr<McpTransport> open_mcp_program(platform::Command command, McpListener listener) {
  return std::make_unique<ProgramTransport>(std::move(command), std::move(listener));
}

std::unique_ptr<McpTransport> open_mcp_url(const std::string& url, const std::map<std::string, std::string>& headers,
                                           const platform::Environment& environment, McpListener listener) {
  platform::WebRequest common{
      .method = "POST", .url = url, .environment = environment, .max_bytes = k_largest_mcp_message};
  for (const auto& [name, value] : headers) {
    common.headers[lower(name)] = value;
  }
  // When a kept connection breaks, libcurl sends the request again, although the call may have run.
  common.headers["connection"] = "close";
  common.headers["content-type"] = "application/json";
  common.headers["accept"] = "application/json, text/event-stream";
  return std::make_unique<UrlTransport>(std::move(common), std::move(listener));
}

} // namespace agentd::tools
