#include "agentd/runtimes/agent_process.hpp"
#include "catch.hpp"

using namespace agentd;
using config::RuntimeKind;

namespace {

/// Launches a stand-in for a CLI that prints `output` and exits with `status`.
runtimes::AgentResult replay(RuntimeKind runtime, const std::string& output, int status = 0) {
  const platform::TemporaryFolder folder(fs::temp_directory_path());
  const fs::path program = folder.path() / "cli";
  platform::write_file(folder.path() / "output", output);
  platform::replace_file(program, fmt::format("#!/bin/sh\ncat output\nexit {}\n", status), fs::perms::owner_all);
  platform::Command command{.directory = folder.path()};
  command.environment.set("PATH", platform::Environment::current().search_path());
  return runtimes::run_agent({.name = name_of(runtime), .runtime = runtime, .program = program}, {command});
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

runtimes::AgentResult replay_recording(const std::string& name, int status = 0) {
  return replay(name.starts_with("codex") ? RuntimeKind::codex : RuntimeKind::claude,
                platform::read_file(fs::path(k_recordings) / (name + ".jsonl")).value(), status);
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

TEST_CASE("recorded failures get a code and a reason", "[runtimes][recorded]") {
  if (!has_recordings()) {
    return;
  }
  struct Case {
    const char* recording;
    int status;
    const char* code;
    const char* reason;
    bool worth_retrying;
  };
  for (const Case& expected :
       std::vector<Case>{{"codex-401", 1, "auth_required", "Incorrect API key", false},
                         {"codex-429", 1, "quota_exhausted", "429 Too Many Requests", false},
                         {"codex-quota", 1, "quota_exhausted", "Quota exceeded", false},
                         {"codex-usage-limit", 1, "quota_exhausted", "try again at", false},
                         {"claude-401", 1, "auth_required", "Invalid API key", false},
                         {"claude-429", 1, "quota_exhausted", "Rate limit reached", false},
                         {"claude-quota", 1, "quota_exhausted", "Credit balance is too low", false},
                         {"claude-max-turns", 1, "cli_exit_1", "Reached maximum number of turns", true},
                         {"claude-sigint", 0, "turn_unfinished", "aborted_streaming", true}}) {
    const auto result = replay_recording(expected.recording, expected.status);
    INFO(expected.recording << ": " << result.reason);
    CHECK(result.code == expected.code);
    CHECK(mentions(result.reason, expected.reason));
    CHECK((result.remedy == runtimes::Remedy::retry) == expected.worth_retrying);
  }
}

TEST_CASE("success takes both a finished turn and exit 0", "[runtimes]") {
  const std::map<RuntimeKind, std::string> endings = {{RuntimeKind::codex, R"({"type":"turn.completed"})"},
                                                      {RuntimeKind::claude, R"({"is_error":false,"type":"result"})"}};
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

TEST_CASE("a profile's choice of Codex's sandbox replaces the default, since Codex refuses two", "[runtimes]") {
  const auto has_default = [](const Strings& args) {
    return contains(runtimes::make_codex()->arguments({.program = "codex", .args = args}, "/bin/agentd"),
                    "workspace-write");
  };
  CHECK(has_default({}));
  CHECK(has_default({"--skip-git-repo-check"}));
  CHECK_FALSE(has_default({"-s", "read-only"}));
  CHECK_FALSE(has_default({"--sandbox", "read-only"}));
  CHECK_FALSE(has_default({"--sandbox=read-only"}));
}
