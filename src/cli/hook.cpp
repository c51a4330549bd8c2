#include "agentd/cli/hook.hpp"

#include "agentd/cli/terminal.hpp"
#include "agentd/daemon/link.hpp"
#include "agentd/runtimes/runtime.hpp"
#include "agentd/util/json.hpp"

#include <condition_variable>
#include <thread>

namespace agentd::cli {
namespace {

constexpr int k_allow = 0;
constexpr int k_refuse = 2;

/// A CLI that gives up on its hook goes ahead with the call, so the hook gives up first.
constexpr std::chrono::seconds k_patience{20};

daemon::Link link_of_attempt() {
  const auto environment = platform::Environment::current();
  const std::string url = environment.get(runtimes::k_url_variable);
  const std::string token = environment.get(runtimes::k_token_variable);
  if (url.empty() || token.empty()) {
    throw bad_input("not_launched", fmt::format("the hook is for agents that agentd launches, and needs {} and {}",
                                                runtimes::k_url_variable, runtimes::k_token_variable));
  }
  return {url, token};
}

Json read_hook_input() {
  const auto text = read_standard_input(platform::k_max_file_bytes);
  if (!text) {
    throw bad_input("too_large", fmt::format("the hook's input has over {} bytes", platform::k_max_file_bytes));
  }
  return parse_json(*text);
}

Json ask_daemon(daemon::Link& link, const HookCall& call) {
  const Json question = {{"folder", call.folder}, {"command", call.command},   {"reads", call.reads},
                         {"writes", call.writes}, {"removals", call.removals}, {"take_notes", call.takes_notes}};
  const std::stop_source overdue;
  const std::jthread timer([&](const std::stop_token& answered) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, answered, k_patience, [] { return false; });
    overdue.request_stop();
  });
  const http::Response response = link.send(
      {"POST", fmt::format("{}/hook", http::k_api_prefix), {}, dump_json(question)}, {.stop = overdue.get_token()});
  if (response.status != 200) {
    throw http::error_from(response);
  }
  return parse_json(response.body);
}

int refuse(HookDialect dialect, const std::string& reason) {
  if (dialect == HookDialect::cursor) {
    write_raw(stdout, dump_json({{"permission", "deny"}, {"user_message", reason}, {"agent_message", reason}}) + "\n");
  }
  tell(reason);
  return k_refuse;
}

int allow(HookDialect dialect, const HookCall& call, const std::string& notes) {
  Json answer = Json::object();
  if (dialect == HookDialect::cursor && !call.takes_notes) {
    answer["permission"] = "allow";
  } else if (dialect == HookDialect::cursor && !notes.empty()) {
    answer["additional_context"] = notes;
  } else if (!notes.empty()) {
    answer["hookSpecificOutput"] = {{"hookEventName", call.event}, {"additionalContext", notes}};
  }
  if (!answer.empty() || dialect != HookDialect::claude) {
    write_raw(stdout, dump_json(answer) + "\n");
  }
  return k_allow;
}

} // namespace

int run_hook() {
  HookDialect dialect = HookDialect::claude;
  try {
    daemon::Link link = link_of_attempt();
    const Json input = read_hook_input();
    dialect = dialect_of(input);
    const HookCall call = read_hook_call(input);
    const Json answer = ask_daemon(link, call);
    return member(answer, "allowed") == true ? allow(dialect, call, text_member(answer, "notes"))
                                             : refuse(dialect, "agentd refused this: " + text_member(answer, "reason"));
  } catch (const std::exception& error) {
    return refuse(dialect, fmt::format("agentd could not check this call, and so refuses it: {}", error.what()));
  }
}

} // namespace agentd::cli
