// `chat` and `usage`.
#include "agentd/cli/conversation.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/core/json.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr const char* k_chat_help = R"(End a line with \ to go on in the next. Ctrl-C cancels a turn; Ctrl-D leaves.
  /new          Start another conversation
  /files        List the files in this one's folder
  /snapshots    List the snapshots of that folder
  /restore ID   Bring back a snapshot's files; the present ones get a snapshot first
  /help         Show this
  /exit         Leave)";

Json start_conversation(Invocation& invocation) {
  Json body = Json::object();
  for (const char* key : {"agent", "model"}) {
    if (invocation.has(key)) {
      body[key] = invocation.value(key);
    }
  }
  return post_once(invocation.link(), "/conversations", body);
}

bool has_chosen_agent(const Invocation& invocation, const Json& conversation) {
  return !invocation.has("agent") || conversation["agent"] == invocation.value("agent");
}

Json conversations(Invocation& invocation) {
  Json chosen = Json::array();
  std::ranges::copy_if(invocation.link().get_all("/conversations"), std::back_inserter(chosen),
                       [&](const Json& conversation) { return has_chosen_agent(invocation, conversation); });
  return chosen;
}

/// The one that the options name, or else a new one.
Json open_conversation(Invocation& invocation) {
  if (!invocation.has("resume") && !invocation.has("continue")) {
    return start_conversation(invocation);
  }
  const Json found = invocation.has("resume")
                         ? Json::array({invocation.link().get(conversation_path(invocation.value("resume")))})
                         : conversations(invocation);
  if (found.empty()) {
    throw not_found("no_conversations", "there is no conversation to continue; leave --continue out to start one");
  }
  const std::string id = found[0]["id"];
  if (!has_chosen_agent(invocation, found[0])) {
    throw bad_input("invalid_argument", fmt::format("{} is with the agent {}, and that cannot be changed", id,
                                                    text_member(found[0], "agent")));
  }
  return invocation.has("model")
             ? invocation.link().call("PATCH", conversation_path(id), dump_json({{"model", invocation.value("model")}}),
                                      daemon::WithEnvironment::yes)
             : found[0];
}

/// The prompt, and the commands that it takes.
class Dialogue {
public:
  explicit Dialogue(Invocation& invocation) : m_invocation(invocation), m_link(invocation.link()) {}

  void run() {
    const std::int64_t now = m_link.get("/status")["last_seq"];
    enter(open_conversation(m_invocation), now);
    for (std::optional<std::string> line; (line = read_message()) && trim(*line) != "/exit";) {
      try {
        take(*line);
      } catch (const Error& error) {
        tell(fmt::format("agentd: {}", error.what()));
      }
    }
    leave();
  }

private:
  std::string path() const { return conversation_path(m_id); }

  void enter(const Json& conversation, std::int64_t after) {
    m_id = conversation["id"];
    const std::string model = conversation["model"];
    tell(printable_line(fmt::format("{}: talking with {}{}. /help lists the commands.", m_id,
                                    text_member(conversation, "agent"), model.empty() ? "" : " on " + model)));
    tell("Its folder: " + printable_line(text_member(conversation, "workspace")));
    if (conversation["turns"] > 0) {
      const std::string last = "t" + conversation["turns"].dump();
      write_text(stdout, "\n" + transcript(m_link, m_id, last));
      if (is_unfinished(conversation)) {
        follow_turn(m_invocation, {m_id, last, after, conversation["status"]}, m_interrupts, Shown::every_turn);
      }
    }
  }

  /// A conversation in which nothing was said or put is not worth keeping.
  void leave() {
    if (m_link.send({"GET", http::k_api_prefix + path()}).status == 404) {
      return;
    }
    const Json conversation = m_link.get(path());
    std::error_code absent;
    const bool has_files = !fs::is_empty(text_member(conversation, "workspace"), absent) && !absent;
    if (conversation["turns"] == 0 && !has_files && m_started_here) {
      m_link.call("DELETE", run_path(m_id));
    } else {
      tell("Go on with: " + command_hint(m_invocation.folder, "chat --resume " + m_id));
    }
  }

  /// Nothing once the input has ended.
  std::optional<std::string> read_message() {
    for (std::string message;;) {
      write_text(stderr, message.empty() ? "\n> " : ". ");
      const std::optional<std::string> line = platform::read_line(m_interrupts.token());
      if (m_interrupts.take()) {
        write_text(stderr, "\n(Ctrl-D or /exit leaves.)");
        message.clear();
      } else if (!line) {
        write_text(stderr, "\n");
        return std::nullopt;
      } else if (line->ends_with('\\')) {
        message += line->substr(0, line->size() - 1) + "\n";
      } else {
        return message + *line;
      }
    }
  }

  void take(const std::string& line) {
    const Strings words = split(trim(line), ' ');
    if (words.empty()) {
      return;
    }
    // A path, such as /etc/hosts, may start a message.
    const std::string& command = words.front();
    if (!command.starts_with('/') || command.find_first_of("/.\n", 1) != std::string::npos) {
      follow_turn(m_invocation, send_message(m_link, m_id, line), m_interrupts, Shown::every_turn);
    } else if (command == "/new") {
      const Json next = start_conversation(m_invocation);
      leave();
      enter(next, 0);
      m_started_here = true;
    } else if (command == "/files") {
      list_files();
    } else if (command == "/snapshots") {
      list_snapshots();
    } else if (command == "/restore") {
      restore(words);
    } else if (command == "/help") {
      tell(k_chat_help);
    } else {
      tell(unknown_name("command", command, {"/new", "/files", "/snapshots", "/restore", "/help", "/exit"}));
    }
  }

  void list_files() {
    std::vector<Strings> rows = {{"FILE", "BYTES"}};
    for (const Json& file : m_link.get_all(path() + "/files")) {
      rows.push_back({file["path"], file["link"] == true ? "link" : file["size"].dump()});
    }
    write_text(stdout, rows.size() > 1 ? table(rows) : "There are no files.\n");
  }

  void list_snapshots() {
    std::vector<Strings> rows = {{"ID", "TAKEN (UTC)", "WHEN", "CHANGED"}};
    for (const Json& snapshot : m_link.get_all(path() + "/snapshots")) {
      Strings paths;
      for (const Json& change : snapshot["changes"]) {
        paths.push_back(change["path"]);
      }
      rows.push_back({snapshot["id"], to_the_minute(snapshot["created_at"]), snapshot["label"], join_some(paths, 3)});
    }
    write_text(stdout,
               rows.size() > 1 ? table(rows) : "There is no snapshot yet; a turn that changes files makes one.\n");
  }

  void restore(const Strings& words) {
    if (words.size() != 2) {
      throw bad_input("usage", "name one of /snapshots, as in /restore s1");
    }
    const Json made = m_link.call("POST", path() + "/restore", dump_json({{"snapshot", words[1]}}));
    write_text(stdout, fmt::format("Restored {}: {} changed.\n", words[1], count_of(made["changed"], "file")));
  }

  Invocation& m_invocation;
  daemon::Link& m_link;
  platform::Interrupts m_interrupts;
  std::string m_id;
  bool m_started_here = !m_invocation.has("resume") && !m_invocation.has("continue");
};

std::string message_text(const Invocation& invocation) {
  std::string text = invocation.value("TEXT");
  if (!invocation.has("TEXT") || text == "-") {
    text = replace_all(invocation.read_file("-"), "\r\n", "\n");
    text.erase(0, text.starts_with(k_byte_order_mark) ? k_byte_order_mark.size() : 0);
    text.erase(text.find_last_not_of('\n') + 1);
  }
  if (trim(text).empty()) {
    throw bad_input("invalid_argument", "the message is empty; give it as TEXT or on standard input");
  }
  if (text.find('\0') != std::string::npos || parse_json(dump_json(text)) != text) {
    throw bad_input("invalid_argument", "the message is not UTF-8 text");
  }
  return text;
}

ExitCode take_one_turn(Invocation& invocation) {
  const std::string text = message_text(invocation);
  const Json conversation = open_conversation(invocation);
  const std::string id = conversation["id"];
  platform::Interrupts interrupts;
  const Turn turn = follow_turn(invocation, send_message(invocation.link(), id, text), interrupts, Shown::own_turn);
  const Json result = {{"conversation", id},
                       {"turn", turn.id},
                       {"status", turn.status},
                       {"reason", turn.reason},
                       {"reply", turn.reply},
                       {"usage", turn.usage},
                       {"workspace", conversation["workspace"]}};
  invocation.print(result, "");
  if (turn.status == "completed" && is_terminal(stderr)) {
    tell("Go on with: " + command_hint(invocation.folder, "chat --resume " + id));
  }
  return exit_code_of(result);
}

ExitCode list_conversations(Invocation& invocation) {
  const Json items = conversations(invocation);
  std::vector<Strings> rows = {{"RUN", "STATUS", "TURNS", "ACTIVE (UTC)", "AGENT", "TITLE"}};
  for (const Json& item : items) {
    rows.push_back({item["id"], item["status"], item["turns"].dump(), to_the_minute(item["active_at"]), item["agent"],
                    head(text_member(item, "title"), 100)});
  }
  invocation.print(whole_list(items),
                   items.empty() ? "There is no conversation yet; start one with `agentd chat`." : table(rows));
  return ExitCode::success;
}

ExitCode chat(Invocation& invocation) {
  const bool lists = invocation.has("list");
  if (lists + invocation.has("continue") + invocation.has("resume") > 1 || (lists && invocation.has("TEXT"))) {
    throw bad_input("usage", "give only one of --continue, --resume and --list, and no TEXT with --list");
  }
  if (lists) {
    return list_conversations(invocation);
  }
  if (invocation.has("TEXT") || !is_terminal(stdin)) {
    return take_one_turn(invocation);
  }
  if (invocation.json) {
    throw bad_input("usage", "--json is for one turn; give its TEXT");
  }
  Dialogue(invocation).run();
  return ExitCode::success;
}

std::string cost_text(const Json& use) {
  std::string known = fmt::format("${:.4f}", use["known_cost_usd"].get<double>());
  if (use["unpriced_calls"] == 0) {
    return known;
  }
  return use["known_cost_usd"] == 0 ? "unknown" : "over " + known;
}

ExitCode show_usage(Invocation& invocation) {
  const Json usage = invocation.link().get(
      "/usage" + (invocation.has("days") ? "?days=" + http::escape(invocation.value("days")) : ""));
  std::vector<Strings> rows = {{"DAY (UTC)", "AGENT", "MODEL", "CALLS", "FAILED", "INPUT", "CACHED", "OUTPUT", "COST"}};
  const auto add_row = [&](const Json& use) {
    rows.push_back({use["day"], use["agent"], use["model"], use["calls"].dump(), use["failed_calls"].dump(),
                    use["input_tokens"].dump(), use["cached_input_tokens"].dump(), use["output_tokens"].dump(),
                    cost_text(use)});
  };
  Json total = {{"day", "total"}, {"agent", ""}, {"model", ""}};
  for (const Json& use : usage["items"]) {
    add_row(use);
    for (const char* key :
         {"calls", "failed_calls", "unpriced_calls", "input_tokens", "cached_input_tokens", "output_tokens"}) {
      total[key] = total.value(key, std::int64_t{0}) + use[key].get<std::int64_t>();
    }
    total["known_cost_usd"] = total.value("known_cost_usd", 0.0) + use["known_cost_usd"].get<double>();
  }
  if (rows.size() > 2) {
    add_row(total);
  }
  invocation.print(usage, rows.size() > 1 ? table(rows) : "The built-in agent called no model in that time.");
  return ExitCode::success;
}

} // namespace

std::vector<Verb> chat_verbs() {
  return {
      {"chat",
       "Talk with the built-in agent",
       {{"TEXT", "A message, for one turn; - for standard input"},
        {"--agent", "A profile of the built-in agent"},
        {"--model", "Such as ollama/qwen3, in place of the agent's"},
        {"--continue", "Go on with the newest conversation", Takes::nothing},
        {"--resume", "Go on with this conversation, such as r1"},
        {"--list", "List the conversations, newest first", Takes::nothing}},
       chat,
       Outside::creates},
      {"usage",
       "Show the built-in agent's tokens and cost, by day, agent and model",
       {{"--days", "How many days; by default 30"}},
       show_usage,
       Outside::joins},
  };
}

} // namespace agentd::cli
