#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/config/field.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/runtimes/runtime.hpp"
#include "agentd/tools/catalog.hpp"
#include "agentd/tools/tool.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr std::size_t k_max_input_bytes = 1U << 20U;

std::string read_piped_input() {
  const auto text = read_standard_input(k_max_input_bytes);
  if (!text) {
    throw bad_input("invalid_input", fmt::format("standard input has over {} bytes", k_max_input_bytes));
  }
  return *text;
}

Json read_input(const Invocation& invocation) {
  std::string text(trim(invocation.value("json-in")));
  if (text == "-" || (!invocation.has("json-in") && !is_terminal(stdin))) {
    text = read_piped_input();
  } else if (!text.empty() && !text.starts_with('{') && !text.starts_with('[')) {
    const auto content = platform::read_file(invocation.file(text), k_max_input_bytes);
    if (!content) {
      throw bad_input("invalid_input", fmt::format("\"{}\" is neither a JSON object nor a file", head(text, 120)));
    }
    text = *content;
  }
  Json input = trim(text).empty() ? Json::object() : parse_json(text);
  if (!input.is_object()) {
    throw bad_input("invalid_input", "the input must be one JSON object");
  }
  return input;
}

Json call_mcp_tool(daemon::Link& link, const std::string& name, const Json& arguments) {
  const Json request = {
      {"jsonrpc", "2.0"}, {"id", 1}, {"method", "tools/call"}, {"params", {{"name", name}, {"arguments", arguments}}}};
  const http::Response response = link.send({"POST", "/mcp", {}, dump_json(request)});
  const Json reply = Json::parse(response.body, nullptr, false);
  if (!reply.contains("jsonrpc")) {
    throw http::error_from(response);
  }
  const Json& result = member(member(reply, "result"), "structuredContent");
  if (!result.is_object()) {
    throw Error(ErrorKind::unavailable, "daemon_refused", text_member(member(reply, "error"), "message"));
  }
  if (member(result, "ok") != true) {
    throw Error(ErrorKind::unavailable, text_member(result, "code"), text_member(result, "error"));
  }
  return result;
}

tools::Limits limits_from(const Json& card, const Json& exemptions) {
  tools::Limits limits{card.get<core::Card>(), exemptions.is_null() ? Strings() : exemptions.get<Strings>()};
  limits.card->blocked_paths = card.at("forbidden_paths"); // Its own: the default blocks yield to exemptions.
  return limits;
}

/// The option and the input may each give a part of [RUN/]ID, but not differ.
Subject named_task(const Invocation& invocation, const config::Field& input, bool with_task_id) {
  Subject subject{input["run_id"].text(), ""};
  const auto settle = [](std::string& known, const std::string& given) {
    if (given.empty() || (!known.empty() && known != given)) {
      throw bad_input("invalid_task", "name one task, as [RUN/]ID");
    }
    known = given;
  };
  Strings names = invocation.values("task");
  if (with_task_id && input["task_id"].has_value()) {
    names.push_back(input["task_id"].text());
  }
  for (const std::string& name : names) {
    const auto slash = name.find('/');
    if (slash != std::string::npos) {
      settle(subject.run, name.substr(0, slash));
    }
    settle(subject.task, name.substr(slash + 1));
  }
  return subject;
}

/// Either variable is enough to count as launched: losing the other must not lift the limits.
bool is_launched(const platform::Environment& environment) {
  return !environment.get(runtimes::k_url_variable).empty() || !environment.get(runtimes::k_token_variable).empty();
}

tools::Limits own_limits(const platform::Environment& environment, const Subject& named) {
  const std::string url = environment.get(runtimes::k_url_variable);
  const std::string token = environment.get(runtimes::k_token_variable);
  if (url.empty() || token.empty()) {
    throw forbidden(fmt::format("a launched task needs both {} and {} to get its card", runtimes::k_url_variable,
                                runtimes::k_token_variable));
  }
  daemon::Link link(url, token);
  const Json reply = call_mcp_tool(link, "get_task", Json::object());
  const Json& task = reply.at("task");
  const Subject own{reply.at("run_id"), task.at("id")};
  if ((!named.task.empty() && named.task != own.task) || (!named.run.empty() && named.run != own.run)) {
    throw forbidden(fmt::format("you are {}/{} and cannot use another task's card", own.run, own.task));
  }
  return limits_from(task, member(task, "exemptions"));
}

tools::Limits named_limits(Invocation& invocation, const Subject& named) {
  if (named.task.empty()) {
    throw bad_input("invalid_task", R"("run_id" needs a task: give "task_id" or --task)");
  }
  const std::string run = run_to_show(invocation, named.run);
  return limits_from(invocation.link().get(task_path(run, named.task)).at("card"),
                     invocation.link().get(run_path(run)).at("settings").at("exemptions"));
}

Json plan_through_daemon(Invocation& invocation, const config::Field& input) {
  input.allow_only({"action", "create", "run_id", "repo_root", "ownership"});
  Json arguments = {{"create", input["create"].flag(false)}};
  if (input["run_id"].has_value()) {
    arguments["run_id"] = input["run_id"].text();
  }
  return call_mcp_tool(invocation.link(), "plan_worktrees", arguments);
}

Json call_tool(Invocation& invocation, const tools::Tool& tool, const Json& json) {
  const auto document = config::Document::of(json);
  const config::Field input(document);
  const auto environment = platform::Environment::current();
  const fs::path folder = invocation.folder.empty() ? "." : invocation.folder;
  const std::string worktree_action = tool.name == "worktree_tool" ? lower(input["action"].text()) : "";
  // A new worktree's task_id is by itself only a part of its name.
  const bool only_a_name = worktree_action == "create" && !input["run_id"].has_value() && !invocation.has("task");
  const Subject named = named_task(invocation, input, !only_a_name);
  if (is_launched(environment)) {
    return tools::run_tool(tool, json, own_limits(environment, named), folder);
  }

  // The owner may work on any repository, and the card comes from that one's daemon.
  invocation.folder = fs::absolute(folder / input["repo_root"].text("."));
  if (worktree_action == "plan" && named.task.empty() && input["ownership"].text().empty()) {
    return plan_through_daemon(invocation, input);
  }
  if (named.task.empty() && named.run.empty()) {
    return tools::run_tool(tool, json, {}, folder);
  }
  Json here = json;
  here.erase(input["repo_root"].where()); // The key as it was spelt.
  return tools::run_tool(tool, here, named_limits(invocation, named), invocation.folder);
}

ExitCode list_tools(const Invocation& invocation) {
  std::vector<Strings> rows;
  for (const tools::Tool& tool : tools::all_tools()) {
    rows.push_back({tool.name, tool.summary});
  }
  invocation.print(tools::catalog(), table(rows) + "\n`agentd tool NAME --describe` shows what one takes.");
  return ExitCode::success;
}

ExitCode use_tool(Invocation& invocation) {
  if (!invocation.has("NAME")) {
    return list_tools(invocation);
  }
  Json result;
  ExitCode on_failure = ExitCode::bad_input;
  try {
    const tools::Tool& tool = tools::find_tool(invocation.value("NAME"));
    if (invocation.has("describe")) {
      const std::string usage = tools::describe(tool);
      invocation.print({{"ok", true}, {"name", tool.name}, {"usage", usage}}, usage);
      return ExitCode::success;
    }
    const Json input = read_input(invocation);
    on_failure = ExitCode::failed;
    result = call_tool(invocation, tool, input);
  } catch (const std::exception&) {
    result = tools::failure(to_error(std::current_exception()));
  }
  invocation.json = true;
  invocation.print(result, "");
  return result["ok"] == true ? ExitCode::success : on_failure;
}

} // namespace

std::vector<Verb> tool_verbs() {
  return {{"tool",
           "Use git, search, tests, lint, a shell or worktrees within a task's limits, with JSON in and out",
           {{"NAME", "The tool; without one, they are listed"},
            {"--json-in", "The input, as JSON or a file; by default standard input"},
            {"--task", "[RUN/]ID of the task whose card sets the limits"},
            {"--describe", "Show the tool's inputs", Takes::nothing}},
           use_tool}};
}

} // namespace agentd::cli
