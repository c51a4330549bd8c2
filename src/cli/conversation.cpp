#include "agentd/cli/conversation.hpp"

#include "agentd/cli/questions.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/json.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr int k_most_fruitless_connections = 3;

std::string describe_call(const Json& call) {
  return printable_line(fmt::format("  - {} {}", text_member(call, "name"), head(text_member(call, "arguments"), 160)));
}

std::string describe_failure(const Json& message) {
  return printable_line(fmt::format("  ! {} failed: {}", text_member(message, "tool_name"),
                                    head(first_line(text_member(message, "text")), 300)));
}

/// Writes one reply after another to standard output. A draft may be sent again, or be dropped for another.
class ReplyWriter {
public:
  void add(const std::string& piece) {
    m_draft += piece;
    // Whether a carriage return is harmless depends on what follows it.
    show(std::string_view(m_draft).substr(0, m_draft.size() - (m_draft.ends_with('\r') ? 1 : 0)), false);
  }

  void forget_draft() { m_draft.clear(); }

  void finish(const std::string& text) {
    show(text, true);
    end_line();
    m_draft = m_shown = "";
  }

  void end_line() {
    if (std::exchange(m_in_line, false)) {
      write_raw(stdout, "\n");
    }
  }

private:
  void show(std::string_view text, bool whole) {
    if (!whole && m_shown.starts_with(text)) {
      return;
    }
    if (!text.starts_with(m_shown)) {
      end_line();
      tell("note: the reply broke off there, and starts again");
      m_shown.clear();
    }
    if (const std::string_view rest = text.substr(m_shown.size()); !rest.empty()) {
      write_text(stdout, rest);
      m_shown += rest;
      m_in_line = !rest.ends_with('\n');
    }
  }

  std::string m_draft;
  std::string m_shown;
  bool m_in_line = false;
};

class Follower {
public:
  Follower(Invocation& invocation, Turn turn, platform::Interrupts& interrupts, Shown shown)
      : m_invocation(invocation), m_link(invocation.link()), m_turn(std::move(turn)), m_interrupts(interrupts),
        m_shown(shown) {}

  Turn follow() {
    for (bool cancelled = false; m_turn.status == "running" || m_turn.status == "waiting";) {
      const bool goes_on = m_turn.status == "waiting" ? ask() : listen();
      if (m_interrupts.take()) {
        if (std::exchange(cancelled, true)) {
          break;
        }
        m_writer.end_line();
        post_once(m_link, conversation_path(m_turn.run_id) + "/cancel", Json::object());
        m_turn.status = m_turn.status == "waiting" ? "running" : m_turn.status;
      } else if (!goes_on) {
        break;
      }
    }
    m_writer.end_line();
    tell_outcome();
    return m_turn;
  }

private:
  /// Returns whether the conversation has stopped waiting, or may have.
  bool ask() {
    m_writer.end_line();
    const bool decided = !m_invocation.json && ask_at_terminal(m_link, m_turn.run_id, m_interrupts.token());
    const Json run = m_link.get(run_path(m_turn.run_id));
    m_turn.status = run["status"] == "waiting" ? "waiting" : "running";
    m_turn.reason = run["reason"];
    return decided || m_turn.status == "running";
  }

  /// Reads events for as long as the turn runs and the connection lasts. The link starts a daemon that has gone.
  bool listen() {
    m_writer.forget_draft();
    const std::stop_token stop = m_interrupts.token();
    try {
      m_link.stream(
          fmt::format("{}/events?after={}", conversation_path(m_turn.run_id), m_turn.after),
          [&](std::string_view line) {
            if (const auto data = http::event_data(line)) {
              take_event(Json::parse(*data));
            }
            return m_turn.status == "running";
          },
          stop);
    } catch (const Error& error) {
      if (!stop.stop_requested() && (error.code() != "connection_lost" || ++m_losses > k_most_fruitless_connections)) {
        m_writer.end_line();
        throw;
      }
    }
    return true;
  }

  void take_event(const Json& event) {
    const std::string type = event["type"];
    const Json& data = event["data"];
    const bool own = member(event, "task") == m_turn.id;
    const bool shown = own || m_shown == Shown::every_turn;
    m_turn.after = event.value("seq", m_turn.after);
    if (type == "draft" && shown && !m_invocation.json) {
      m_writer.add(text_member(data, "text"));
    } else if (type == "message.added" && shown) {
      take_message(data, own);
    } else if (type == "model.called") {
      take_call(data, own);
    } else if (type == "attempt.notice" && shown) {
      m_writer.end_line();
      tell("note: " + printable_line(text_member(data, "text")));
    } else if (type == "task.updated" && own &&
               contains({"completed", "failed", "cancelled"}, text_member(data, "status"))) {
      m_turn.status = data["status"];
      m_turn.reason = data["reason"];
    } else if (type == "run.updated" && data["status"] == "waiting") {
      m_turn.status = "waiting";
    } else if (type == "run.deleted") {
      throw conflict("run_deleted", m_turn.run_id + " has been deleted");
    }
  }

  void take_call(const Json& call, bool own) {
    m_writer.forget_draft();
    if (own && member(call, "usage").is_object()) {
      const auto usage = call["usage"].get<core::Usage>();
      m_turn.usage = m_turn.usage ? *m_turn.usage + usage : usage;
    }
  }

  void take_message(const Json& message, bool own) {
    m_losses = 0;
    if (message["role"] == "assistant") {
      m_turn.reply = own ? text_member(message, "text") : m_turn.reply;
      if (!m_invocation.json) {
        m_writer.finish(text_member(message, "text"));
      }
      for (const Json& call : member(message, "tool_calls")) {
        tell(describe_call(call));
      }
    } else if (message["role"] == "tool" && !text_member(message, "error").empty()) {
      tell(describe_failure(message));
    } else if (message["role"] == "summary") {
      tell("note: older messages were summarised, to fit the model's window");
    }
  }

  void tell_outcome() {
    const std::string name = m_turn.run_id + "/" + m_turn.id;
    const auto hint = [&](const std::string& arguments) { return command_hint(m_invocation.folder, arguments); };
    if (m_turn.status == "waiting") {
      tell(printable_line(fmt::format("{} waits: {}", name, m_turn.reason)));
      tell(fmt::format("Next: {}, then approve or deny, then {}", hint("approvals"),
                       hint("chat --resume " + m_turn.run_id)));
    } else if (m_turn.status == "failed") {
      tell(printable_line(fmt::format("{} failed: {}", name, m_turn.reason)));
    } else if (m_turn.status != "completed") {
      tell(name + (m_turn.status == "cancelled" ? " was cancelled." : " is being cancelled."));
    }
  }

  Invocation& m_invocation;
  daemon::Link& m_link;
  Turn m_turn;
  platform::Interrupts& m_interrupts;
  const Shown m_shown;
  ReplyWriter m_writer;
  int m_losses = 0; ///< Of the connection, since the last message.
};

} // namespace

std::string conversation_path(const std::string& run_id) {
  return "/conversations/" + http::escape(run_id);
}

std::string transcript(daemon::Link& link, const std::string& run_id, const std::string& turn) {
  std::map<std::int64_t, std::string> turns; // A queued message is older than the reply before it.
  for (const Json& message :
       link.get_all(conversation_path(run_id) + "/messages" + (turn.empty() ? "" : "?turn=" + http::escape(turn)))) {
    std::string& lines = turns[std::stoll(text_member(message, "task_id").substr(1))];
    const std::string text = text_member(message, "text");
    if (message["role"] == "user") {
      lines += "> " + replace_all(text, "\n", "\n> ") + "\n";
    } else if (message["role"] == "assistant") {
      lines += text + (text.empty() || text.ends_with('\n') ? "" : "\n");
      for (const Json& call : member(message, "tool_calls")) {
        lines += describe_call(call) + "\n";
      }
    } else if (message["role"] == "tool" && !text_member(message, "error").empty()) {
      lines += describe_failure(message) + "\n";
    }
  }
  std::string whole;
  for (const auto& [number, lines] : turns) {
    whole += (whole.empty() ? "" : "\n") + lines;
  }
  return whole;
}

Json post_once(daemon::Link& link, const std::string& path, const Json& body) {
  const http::Response response =
      link.send({"POST", http::k_api_prefix + path, {{"idempotency-key", random_token()}}, dump_json(body)},
                {.environment = daemon::WithEnvironment::yes, .repeatable = true});
  if (response.status >= 300) {
    throw http::error_from(response);
  }
  return parse_json(response.body);
}

Turn send_message(daemon::Link& link, const std::string& run_id, const std::string& text) {
  const Json before = link.get(conversation_path(run_id));
  const Json sent = post_once(link, conversation_path(run_id) + "/messages", {{"text", text}});
  if (before["status"] == "running" && before["turns"] > 0) {
    tell("note: an earlier turn is still running, and this one follows it");
  }
  return {run_id, sent["turn"], sent["after"], before["status"] == "waiting" ? "waiting" : "running"};
}

Turn follow_turn(Invocation& invocation, Turn turn, platform::Interrupts& interrupts, Shown shown) {
  return Follower(invocation, std::move(turn), interrupts, shown).follow();
}

} // namespace agentd::cli
