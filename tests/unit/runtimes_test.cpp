#include "agentd/runtimes/agent_process.hpp"
#include "agentd/runtimes/diagnosis.hpp"
#include "agentd/runtimes/driver.hpp"
#include "agentd/runtimes/environment.hpp"
#include "catch.hpp"

using namespace agentd;
using config::RuntimeKind;
using runtimes::Remedy;
using namespace std::chrono_literals;

namespace {

struct Replay : runtimes::AgentResult {
  Strings arguments;
  Strings progress; ///< The conclusion's failure, each time that it was told.
  Strings steps;    ///< "kind: title", with "!" after the kind if it failed.
};

/// Launches a stand-in for a CLI that prints `output` and exits with `status`.
Replay replay(RuntimeKind runtime, const std::string& output, int status = 0, runtimes::Turn turn = {}) {
  const platform::TemporaryFolder folder(fs::temp_directory_path());
  const config::AgentProfile profile{
      .name = name_of(runtime), .runtime = runtime, .program = folder.path() / "cli", .client = name_of(runtime)};
  platform::write_file(folder.path() / "output", replace_all(output, "/repo", folder.path().string()));
  platform::replace_file(profile.program,
                         fmt::format("#!/bin/sh\nprintf '%s\\n' \"$@\" > arguments\ncat output\nexit {}\n", status),
                         fs::perms::owner_all);
  turn.command.directory = folder.path();
  turn.command.environment.set("HOME", folder.path());
  Strings progress;
  turn.on_progress = [&](const runtimes::Conclusion& so_far) { progress.push_back(so_far.failure); };
  Strings steps;
  turn.on_step = [&](const core::Step& step) {
    steps.push_back(fmt::format("{}{}: {}", name_of(step.kind), step.failed ? "!" : "", step.title));
  };
  return {runtimes::run_agent(profile, turn), split(platform::read_file(folder.path() / "arguments").value(), '\n'),
          progress, steps};
}

/// Recordings of the real CLIs may lie beside the checkout.
const char* const k_recordings = "../shared/fixtures/clients";

bool has_recordings() {
  const bool found = fs::is_directory(k_recordings);
  if (!found) {
    WARN("skipped: there is no " << k_recordings);
  }
  return found;
}

Replay replay_recording(const std::string& name, int status = 0, const runtimes::Turn& turn = {}) {
  return replay(name.starts_with("codex") ? RuntimeKind::codex : RuntimeKind::claude,
                platform::read_file(fs::path(k_recordings) / (name + ".jsonl")).value(), status, turn);
}

} // namespace

TEST_CASE("recorded turns that finished give the answer, session and usage", "[runtimes][recorded]") {
  if (!has_recordings()) {
    return;
  }
  const auto codex = replay_recording("codex-success").conclusion;
  CHECK(codex.final_message == "done");
  CHECK(codex.session_id == "01a2ad0a-7f92-7530-84a1-7bf79c39b420");
  CHECK(codex.usage.value().input_tokens == 400);
  CHECK(codex.usage.value().cached_input_tokens == 160);
  CHECK(codex.usage.value().output_tokens == 80);
  CHECK_FALSE(codex.usage.value().cost_usd.has_value());

  const auto claude = replay_recording("claude-success").conclusion;
  CHECK(claude.final_message == "done");
  CHECK(claude.session_id == "0440ed1d-82a8-412d-9577-575c4c01a404");
  CHECK(claude.usage.value().input_tokens == 400);
  CHECK(claude.usage.value().output_tokens == 80);
  CHECK(claude.usage.value().cost_usd.value() == 0.0032);

  for (const char* name : {"codex-success", "codex-hook-denied", "codex-resume-structured", "claude-success",
                           "claude-hook-denied", "claude-permission-denied", "claude-resume-structured"}) {
    INFO(name);
    CHECK(replay_recording(name).code.empty());
  }
}

TEST_CASE("recorded turns give readable steps", "[runtimes][recorded]") {
  if (!has_recordings()) {
    return;
  }
  CHECK(replay_recording("codex-success").steps ==
        Strings{"edit: a.txt", "command: cat a.txt", "tool: echo", "message: done"});
  CHECK(replay_recording("claude-success").steps ==
        Strings{"edit: a.txt", "command: cat a.txt", "tool: mcp__probe__echo", "message: done"});
  CHECK(replay_recording("codex-hook-denied").steps == Strings{"edit: a.txt", "message: done"});
  CHECK(contains(replay_recording("claude-permission-denied").steps, "edit!: /outside/x.txt"));
}

TEST_CASE("recorded failures get a code, a reason and a remedy", "[runtimes][recorded]") {
  if (!has_recordings()) {
    return;
  }
  struct Case {
    const char* recording;
    int status;
    const char* code;
    const char* reason;
    Remedy remedy;
  };
  for (const Case& expected :
       std::vector<Case>{{"codex-401", 1, "auth_required", "`codex login`", Remedy::stop},
                         {"codex-429", 1, "quota_exhausted", "429 Too Many Requests", Remedy::wait},
                         {"codex-quota", 1, "quota_exhausted", "Add credit", Remedy::stop},
                         {"codex-usage-limit", 1, "quota_exhausted", "try again at", Remedy::wait},
                         {"claude-401", 1, "auth_required", "`claude auth login`", Remedy::stop},
                         {"claude-429", 1, "quota_exhausted", "Rate limit reached", Remedy::wait},
                         {"claude-quota", 1, "quota_exhausted", "Credit balance is too low", Remedy::stop},
                         {"claude-max-turns", 1, "cli_exit_1", "Reached maximum number of turns", Remedy::retry},
                         {"claude-sigint", 0, "turn_unfinished", "aborted_streaming", Remedy::retry}}) {
    const auto result = replay_recording(expected.recording, expected.status);
    INFO(expected.recording << ": " << result.reason);
    CHECK(result.code == expected.code);
    CHECK(mentions(result.reason, expected.reason));
    CHECK(result.remedy == expected.remedy);
  }
}

TEST_CASE("success takes both a finished turn and exit 0", "[runtimes]") {
  const std::map<RuntimeKind, std::string> endings = {{RuntimeKind::codex, R"({"type":"turn.completed"})"},
                                                      {RuntimeKind::claude, R"({"is_error":false,"type":"result"})"},
                                                      {RuntimeKind::cursor, R"({"is_error":false,"type":"result"})"}};
  const std::string noise = "Update available\n{\"type\":\"new.kind\"}\n{\"type\":7}\n[1]\n{broken\n\xff\n{" +
                            std::string(5U << 20U, ' ') + "\n";
  for (const auto& [runtime, ending] : endings) {
    INFO(ending);
    CHECK(replay(runtime, ending).code.empty());
    CHECK(replay(runtime, noise + ending + "\r\n").code.empty());
    CHECK(replay(runtime, ending, 3).code == "cli_exit_3");
    CHECK(replay(runtime, noise).code == "turn_unfinished");
    CHECK(replay(runtime, ending.substr(0, ending.size() - 1)).code == "turn_unfinished");
  }
  CHECK(replay(RuntimeKind::claude, R"({"type":"result","subtype":"success"})").code == "turn_unfinished");
}

TEST_CASE("Claude Code's input tokens include the cached ones, as Codex's do", "[runtimes]") {
  const auto usage =
      replay(
          RuntimeKind::claude,
          R"({"type":"result","is_error":false,"usage":{"input_tokens":1,"cache_creation_input_tokens":20,"cache_read_input_tokens":300}})")
          .conclusion.usage.value();
  CHECK(usage.input_tokens == 321);
  CHECK(usage.cached_input_tokens == 300);
}

TEST_CASE("a resumed turn counts only itself", "[runtimes]") {
  const std::string output = R"({"type":"thread.started","thread_id":"t1"}
{"type":"turn.completed","usage":{"input_tokens":3000000,"cached_input_tokens":1000000,"output_tokens":600000}})";
  const core::Usage earlier{1'000'000, 0, 100'000};
  CHECK(replay(RuntimeKind::codex, output, 0, {.resume = runtimes::Conversation{"t1", earlier}}).conclusion.usage ==
        core::Usage{2'000'000, 1'000'000, 500'000});
  CHECK(
      replay(RuntimeKind::codex, output, 0, {.resume = runtimes::Conversation{"another", earlier}}).conclusion.usage ==
      core::Usage{3'000'000, 1'000'000, 600'000});
}

TEST_CASE("progress says that a turn has finished with its last usage, and not before", "[runtimes]") {
  const std::map<RuntimeKind, std::string> outputs = {
      {RuntimeKind::codex, R"({"type":"thread.started","thread_id":"t"}
{"type":"turn.completed","usage":{"input_tokens":1}})"},
      {RuntimeKind::claude, R"({"type":"system","subtype":"init","session_id":"t"}
{"type":"result","is_error":false,"usage":{"input_tokens":1}})"}};
  for (const auto& [runtime, output] : outputs) {
    CHECK(replay(runtime, output).progress == Strings{"it ended without finishing its turn", ""});
  }
}

TEST_CASE("a message of Claude Code that comes in several events counts once", "[runtimes]") {
  const auto reply = [](const char* id) {
    return fmt::format(R"({{"type":"assistant","message":{{"id":"{}","usage":{{"input_tokens":100}}}}}})"
                       "\n",
                       id);
  };
  CHECK(replay(RuntimeKind::claude, reply("a") + reply("b") + reply("a")).conclusion.usage == core::Usage{200});
}

TEST_CASE("Claude Code that goes on after a result is counted on, and must finish again", "[runtimes]") {
  const std::string result =
      R"({"type":"result","is_error":false,"model_usage_since_last_result":{"m":{"inputTokens":100,"costUSD":1}}}
)";
  const std::string reply = R"({"type":"assistant","message":{"id":"a","usage":{"input_tokens":100}}}
)";
  const auto cut_off = replay(RuntimeKind::claude, result + reply);
  CHECK(cut_off.code == "turn_unfinished");
  CHECK(cut_off.conclusion.usage.value().input_tokens == 200);
  const auto whole = replay(RuntimeKind::claude, result + reply + result);
  CHECK(whole.code.empty());
  CHECK(whole.conclusion.usage == core::Usage{200, 0, 0, 2});
}

TEST_CASE("figures and ids that make no sense are not taken", "[runtimes]") {
  const auto conclusion = replay(RuntimeKind::claude, R"({"type":"system","subtype":"init","session_id":"--help"}
{"type":"result","total_cost_usd":-5,"usage":{"input_tokens":18446744073709551615,"output_tokens":-3}})")
                              .conclusion;
  CHECK(conclusion.session_id.empty());
  CHECK(conclusion.usage == core::Usage{});
}

TEST_CASE("Codex is not left waiting for the network for ever", "[runtimes]") {
  const std::string waiting =
      R"json({"type":"error","message":"Reconnecting... waiting for network (Connection failed)"}
)json";
  const std::string answer = R"({"type":"item.completed","item":{"type":"agent_message","text":"Back"}}
)";
  CHECK(replay(RuntimeKind::codex, waiting + waiting + waiting).code == "network_unavailable");
  CHECK(replay(RuntimeKind::codex, waiting + waiting + answer + waiting).code == "turn_unfinished");
}

TEST_CASE("Codex keeps its own sandbox unless agentd has one or the profile chooses", "[runtimes]") {
  const auto sandbox_for = [](const Strings& args, const Strings& launcher) {
    platform::Command command{.launcher = launcher};
    runtimes::make_codex({.args = args}, {})->prepare(command);
    return contains(command.arguments, "workspace-write")      ? std::string("own")
           : contains(command.arguments, "danger-full-access") ? std::string("none")
                                                               : std::string("chosen");
  };
  CHECK(sandbox_for({}, {}) == "own");
  CHECK(sandbox_for({"--skip-git-repo-check"}, {}) == "own");
  CHECK(sandbox_for({}, {"bwrap"}) == "none");
  CHECK(sandbox_for({"-s", "read-only"}, {}) == "chosen");
  CHECK(sandbox_for({"--sandbox=read-only"}, {"bwrap"}) == "chosen");
}

TEST_CASE("Claude Code is told the money that is left", "[runtimes]") {
  CHECK(mentions(join(replay(RuntimeKind::claude, "", 0, {.cost_left_usd = 1.25}).arguments, " "),
                 "--max-budget-usd 1.25"));
  CHECK_FALSE(contains(replay(RuntimeKind::claude, "").arguments, "--max-budget-usd"));
  CHECK(replay(RuntimeKind::claude, R"({"type":"result","is_error":true,"subtype":"error_max_budget_usd"})", 1).code ==
        "budget_exceeded");
}

TEST_CASE("error messages give a code, a remedy and the time to wait", "[runtimes]") {
  std::tm noon{.tm_hour = 12, .tm_mday = 25, .tm_mon = 0, .tm_year = 126, .tm_isdst = -1};
  const std::time_t now = std::mktime(&noon);
  struct Case {
    const char* message;
    const char* code;
    Remedy remedy;
    std::optional<Millis> wait;
  };
  for (const Case& expected : std::vector<Case>{
           {"You’ve hit your usage limit. Try again at 12:46 PM.", "quota_exhausted", Remedy::wait, 47min},
           {"usage limit; try again at Jan 27th, 2026 1:00 AM.", "quota_exhausted", Remedy::wait, 37h + 1min},
           {"usage limit; try again at 9:00 AM.", "quota_exhausted", Remedy::wait},
           {"usage limit; try again at 99:99 PM.", "quota_exhausted", Remedy::wait},
           {"usage limit; try again in 2 days 3 hours 1 minute.", "quota_exhausted", Remedy::wait, 51h + 1min},
           {"Rate limit reached. Please try again in 1m2.5s.", "quota_exhausted", Remedy::wait, 62500ms},
           {"Too Many Requests, Retry-After: 20", "quota_exhausted", Remedy::wait, 20s},
           {"rate limit; try again in 99999999999 days", "quota_exhausted", Remedy::wait},
           {"Please check your plan and billing details. Please retry in 33s.", "quota_exhausted", Remedy::wait, 33s},
           {"Please check your plan and billing details.", "quota_exhausted", Remedy::stop},
           {"Error: Authentication required. Please run 'agent login' first", "auth_required", Remedy::stop},
           {"connect ECONNREFUSED 127.0.0.1:40100", "network_unavailable", Remedy::retry},
           {"patch rejected: writing is blocked by read-only sandbox", "sandbox_readonly", Remedy::retry},
           {"sh: node: command not found", "tool_missing", Remedy::retry},
           {"Request timed out", "timeout", Remedy::retry},
           {"panic at main.rs:401: permission denied after 429 files", "", Remedy::retry}}) {
    INFO(expected.message);
    const runtimes::Diagnosis diagnosis = runtimes::diagnose(expected.message, now);
    CHECK(diagnosis.code == expected.code);
    CHECK(diagnosis.remedy == expected.remedy);
    CHECK(diagnosis.resets_in == expected.wait);
  }
}

TEST_CASE("a child gets no nesting marker, and only the keys that are meant for it", "[runtimes]") {
  const Strings names = {"ANTHROPIC_API_KEY",       "CLAUDECODE",      "CLAUDE_CODE_MESSAGING_TOKEN",
                         "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_THREAD_ID", "CLAUDE_CONFIG_DIR",
                         "CURSOR_API_KEY",          "OPENAI_API_KEY"};
  platform::Environment exported;
  for (const std::string& name : names) {
    exported.set(name, "x");
  }
  const auto seen_by = [&](const config::AgentProfile* agent, const Strings& pass_env = {}) {
    const platform::Environment child = runtimes::child_environment(exported, agent, pass_env);
    Strings seen = names;
    std::erase_if(seen, [&](const std::string& name) { return child.get(name).empty(); });
    return join(seen, " ");
  };
  CHECK(seen_by(nullptr) == "CLAUDE_CONFIG_DIR");
  CHECK(seen_by(nullptr, {"OPENAI_API_KEY"}) == "CLAUDE_CONFIG_DIR OPENAI_API_KEY");
  const config::AgentProfile command = runtimes::shell_profile("true");
  CHECK(seen_by(&command, {"OPENAI_API_KEY"}) == "CLAUDE_CONFIG_DIR OPENAI_API_KEY");

  config::AgentProfile claude{.runtime = RuntimeKind::claude, .client = "claude"};
  CHECK(seen_by(&claude) == "CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR");
  CHECK(seen_by(&claude, {"ANTHROPIC_API_KEY"}) == "CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR");
  claude.env.set("CURSOR_API_KEY", "its own");
  claude.auth = config::Auth::api_key;
  CHECK(seen_by(&claude) == "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR CURSOR_API_KEY");

  const config::AgentProfile opencode{.runtime = RuntimeKind::acp, .client = "opencode", .auth = config::Auth::api_key};
  CHECK(seen_by(&opencode) == "ANTHROPIC_API_KEY CLAUDE_CONFIG_DIR OPENAI_API_KEY");
}
