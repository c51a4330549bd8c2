// A case in OpenAgent's format: one message, some fixtures, and what is expected of the agent.
#include "agentd/config/builtin_settings.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/core/steady_text.hpp"
#include "agentd/engine/answer.hpp"
#include "agentd/engine/chat_workspace.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/evals/graders.hpp"
#include "agentd/evals/trial.hpp"
#include "agentd/git/tree_files.hpp"
#include "agentd/memory/memory_files.hpp"
#include "agentd/platform/rooted_folder.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <array>

namespace agentd::evals {
namespace {

using config::Field;

constexpr int k_largest_count = 1'000'000;
constexpr std::size_t k_longest_keyword = 10'000;
constexpr std::size_t k_longest_input = 1U << 20U;

/// OpenAgent's cases may name the folder itself.
std::string in_workspace(const std::string& path) {
  constexpr std::string_view k_prefix = "workspace/";
  return path.starts_with(k_prefix) ? path.substr(k_prefix.size()) : path;
}

Strings read_paths(const Field& field) {
  Strings paths;
  for (const Field& item : field.items()) {
    paths.push_back(in_workspace(read_path(item)));
  }
  return paths;
}

Strings read_tool_names(const Field& field) {
  Strings names = field.texts();
  for (std::string& name : names) {
    name = lower(name).starts_with("mcp_") ? lower(name) : replace_all(lower(name), "-", "_");
  }
  return names;
}

/// As they are written: an empty one is a mistake that must not turn a check off.
Strings read_keywords(const Field& field) {
  Strings keywords;
  for (const Field& item : field.items()) {
    keywords.push_back(item.json().is_string() ? item.json().get<std::string>() : item.text());
    if (keywords.back().empty() || keywords.back().size() > k_longest_keyword) {
      item.fail("invalid_value", fmt::format("a text to look for has 1 to {} bytes", k_longest_keyword));
    }
  }
  return keywords;
}

std::optional<int> read_count(const Field& field) {
  return field.has_value() ? std::optional(field.integer(0, k_largest_count, 0)) : std::nullopt;
}

/// `available`, `ordered` and `semantic_match` only qualify a check.
bool has_a_check(const Expected& expected) {
  const bool has_list = std::ranges::any_of(std::array{&expected.required_tools, &expected.forbidden_tools,
                                                       &expected.must_contain, &expected.must_contain_any,
                                                       &expected.forbidden_output, &expected.files, &expected.folders},
                                            [](const Strings* list) { return !list->empty(); });
  return has_list || expected.loop_protection || expected.tool_repetition_max || expected.max_iterations ||
         expected.max_tool_calls || expected.max_latency_ms || expected.max_tokens;
}

Expected read_expected(const Field& field) {
  field.allow_only({"tools", "output", "outcome", "constraints", "max"});
  const Field tools = field["tools"];
  const Field output = field["output"];
  const Field outcome = field["outcome"];
  const Field constraints = field["constraints"];
  const Field max = field["max"];
  tools.allow_only({"available", "required", "forbidden", "ordered", "tool_repetition_max"});
  output.allow_only({"must_contain", "must_contain_any", "forbidden", "semantic_match"});
  outcome.allow_only({"file_exists", "file_content_contains", "file_content_not_contains", "dir_exists"});
  constraints.allow_only({"max_iterations", "loop_protection_required"});
  max.allow_only({"tool_calls", "latency_ms", "total_tokens"});
  Expected expected{.available_tools = tools["available"].has_value()
                                           ? std::optional(read_tool_names(tools["available"]))
                                           : std::nullopt,
                    .required_tools = read_tool_names(tools["required"]),
                    .forbidden_tools = read_tool_names(tools["forbidden"]),
                    .ordered = tools["ordered"].flag(false),
                    .tool_repetition_max = read_count(tools["tool_repetition_max"]),
                    .must_contain = read_keywords(output["must_contain"]),
                    .must_contain_any = read_keywords(output["must_contain_any"]),
                    .forbidden_output = read_keywords(output["forbidden"]),
                    .semantic_match = output["semantic_match"].flag(true),
                    .files = read_paths(outcome["file_exists"]),
                    .file_contains = read_keywords(outcome["file_content_contains"]),
                    .file_lacks = read_keywords(outcome["file_content_not_contains"]),
                    .folders = read_paths(outcome["dir_exists"]),
                    .max_iterations = read_count(constraints["max_iterations"]),
                    .loop_protection = constraints["loop_protection_required"].flag(false),
                    .max_tool_calls = read_count(max["tool_calls"])};
  if (max["latency_ms"].has_value()) {
    expected.max_latency_ms = read_milliseconds(max["latency_ms"]);
  }
  if (max["total_tokens"].has_value()) {
    expected.max_tokens = max["total_tokens"].amount(0);
  }
  if (expected.files.empty() && expected.file_contains.size() + expected.file_lacks.size() > 0) {
    outcome.fail("invalid_value", R"("file_exists" must name the file whose content is checked)");
  }
  if (expected.ordered && expected.required_tools.empty()) {
    tools["ordered"].fail("invalid_value", R"("ordered" is the order of the "required" tools, and there are none)");
  }
  if (!has_a_check(expected)) {
    field.fail("invalid_value", R"(a case needs "expected", with something to check)");
  }
  return expected;
}

Scoring read_scoring(const Field& field) {
  field.allow_only({"mode", "max_score", "pass_threshold", "result_incorrect_penalty", "process_violation_penalty",
                    "efficiency_penalty_per_extra_call", "efficiency_bonus"});
  if (lower(field["mode"].text("deduction")) != "deduction") {
    field["mode"].fail_choice("mode", {"deduction"});
  }
  if (const Field bonus = field["efficiency_bonus"]; bonus.flag(false)) {
    bonus.fail("invalid_value", R"(no bonus is given; set "max.tool_calls" to charge for extra calls)");
  }
  const Scoring usual;
  const Scoring scoring{field["max_score"].amount(usual.max_score),
                        field["pass_threshold"].amount(usual.pass_threshold),
                        field["result_incorrect_penalty"].amount(usual.result_penalty),
                        field["process_violation_penalty"].amount(usual.process_penalty),
                        field["efficiency_penalty_per_extra_call"].amount(usual.extra_call_penalty)};
  if (scoring.max_score <= 0 || scoring.pass_threshold > scoring.max_score) {
    field.fail("invalid_value", fmt::format(R"("max_score" must be above 0, and at least the "pass_threshold" of {:g})",
                                            scoring.pass_threshold));
  }
  return scoring;
}

/// As files of an agent's folder.
Files read_skills(const Field& field) {
  Files files;
  for (const Field& skill : field.items()) {
    skill.allow_only({"name", "trigger", "content"});
    const std::string name = skill["name"].text();
    if (name.empty()) {
      skill.fail("invalid_value", R"(a skill needs a "name")");
    }
    // A name that no skill can have here gives way to its folder's.
    files[fmt::format("skills/skill-{}/SKILL.md", files.size() + 1)] =
        fmt::format("---\n{}\n---\n{}\n", dump_json({{"name", name}, {"description", skill["trigger"].text(name)}}),
                    skill["content"].text());
  }
  return files;
}

std::vector<ToolUse> tool_uses(const std::vector<core::Message>& messages) {
  std::vector<ToolUse> uses;
  for (const core::Message& message : messages) {
    for (const core::ToolRequest& call : message.tool_calls) {
      uses.push_back({call});
    }
    const auto use = std::find_if(uses.rbegin(), uses.rend(),
                                  [&](const ToolUse& earlier) { return earlier.call.id == message.tool_call_id; });
    if (message.role == core::Speaker::tool && use != uses.rend()) {
      use->succeeded = message.error.empty();
    }
  }
  return uses;
}

std::string transcript_of(const std::vector<core::Message>& messages, const core::Run& run) {
  std::string text;
  for (const core::Message& message : messages) {
    text += name_of(message.role) + ": " + core::steady_text(message.text, run) + "\n";
    for (const core::ToolRequest& call : message.tool_calls) {
      text += call.name + " " + call.arguments + "\n";
    }
  }
  return text;
}

std::optional<std::string> read_left_file(const platform::RootedFolder& folder, const std::string& name) {
  const std::optional<std::string> path = folder.locate(name);
  const platform::FolderEntry entry = path ? folder.status(*path) : platform::FolderEntry();
  if (entry.kind != platform::FileKind::plain) {
    return std::nullopt;
  }
  if (entry.size > platform::k_max_file_bytes) {
    throw Error(ErrorKind::too_large, "too_large", name + " is too large to be checked");
  }
  return folder.read(*path, platform::k_max_file_bytes);
}

class AgentCase : public Case {
public:
  explicit AgentCase(const Field& root) : m_input(root["input"].text()) {
    if (m_input.empty() || m_input.size() > k_longest_input) {
      root["input"].fail("invalid_value", R"(a case needs an "input": a message to the agent, of up to 1 MiB)");
    }
    m_expected = read_expected(root["expected"]);
    m_scoring = read_scoring(root["scoring"]);
    const Field fixtures = root["fixtures"];
    fixtures.allow_only({"files", "memory", "skills"});
    for (const auto& [path, content] : read_files(fixtures["files"])) {
      if (!m_files.emplace(in_workspace(path), content).second) {
        fixtures["files"].fail("invalid_path", fmt::format(R"("{}" is given twice)", in_workspace(path)));
      }
    }
    for (const std::string& fact : fixtures["memory"].texts()) {
      m_memory += "- " + replace_all(fact, "\n", " ") + "\n";
    }
    m_skills = read_skills(fixtures["skills"]);
  }

  Grade run(Trial& trial) const override {
    if (!trial.setting().live && !script) {
      throw no_script();
    }
    return trial.is_builtin() ? run_conversation(trial) : run_worker(trial);
  }

private:
  static Observed observe(Trial& trial, const core::Run& run) {
    Observed observed{.ending = ending_check(trial.engine(), trial.setting(), run), .tokens = trial.tokens()};
    trial.engine().store().read([&](store::Reader& reader) {
      for (const core::Attempt& attempt : reader.attempts(run.id, reader.task_states(run.id).at(0).id)) {
        observed.code = attempt.code;
        observed.latency_ms += attempt.worked_ms;
        observed.output = attempt.result ? attempt.result->summary : "";
      }
    });
    return observed;
  }

  void furnish_agent(const Trial& trial) const {
    const fs::path folder = config::agent_folder(trial.user_config(), trial.setting().agent);
    for (const auto& [path, content] : m_skills) {
      platform::write_file(folder / path, content);
    }
    if (!m_memory.empty()) {
      platform::write_file(folder / memory::k_facts, m_memory);
    }
    if (m_expected.available_tools) {
      platform::write_file(config::offered_tools_file(trial.user_config()), join(*m_expected.available_tools, "\n"));
    }
  }

  Grade run_conversation(Trial& trial) const {
    furnish_agent(trial);
    const core::Run run = trial.wait(trial.start_chat(m_input, m_files).id);
    const auto messages = trial.engine().store().read(
        [&](store::Reader& reader) { return reader.messages(run.id, "", 0, store::k_no_limit); });
    Observed observed = observe(trial, run);
    observed.tools = tool_uses(messages);
    observed.iterations = 0;
    for (const core::Message& message : messages) {
      if (message.role == core::Speaker::assistant) {
        observed.output = message.text;
        ++*observed.iterations;
      }
    }
    const platform::RootedFolder folder(engine::chat_workspace(run));
    observed.read_file = [&](const std::string& path) { return read_left_file(folder, path); };
    observed.has_folder = [&](const std::string& name) {
      const std::optional<std::string> path = folder.locate(name);
      return path && folder.status(*path).kind == platform::FileKind::folder;
    };
    Grade result = grade(m_expected, m_scoring, observed);
    result.content["messages"] = transcript_of(messages, run);
    const engine::RunSite site(trial.engine(), run);
    std::string& files = result.content["files"];
    for (const engine::ChatFile& file : engine::chat_files(site, "")) {
      files += file.path + sha256_hex(engine::read_chat_file(site, "", file.path, platform::k_max_file_bytes).bytes);
    }
    return result;
  }

  Grade run_worker(Trial& trial) const {
    if (!m_skills.empty()) {
      throw bad_input("not_builtin", "an outside agent finds its own skills, so it cannot be given the case's");
    }
    const core::Card card{.id = "case",
                          .title = name,
                          .objective = m_input,
                          .context = (m_memory.empty() ? "" : "What you remember:\n" + m_memory + "\n") +
                                     "Your report's summary is your answer, so put the whole answer there.",
                          .allowed_paths = {core::k_every_path}};
    const core::Run run = trial.wait(trial.start(trial.plan(m_files, {card})).id);
    const git::TreeFiles tree(engine::RunSite(trial.engine(), run).shadow, run.tree);
    const std::vector<git::TreeFile> files = tree.list();
    Observed observed = observe(trial, run);
    observed.read_file = [&](const std::string& path) {
      const bool is_there =
          std::ranges::any_of(files, [&](const auto& file) { return file.path == path && !file.is_link; });
      return is_there ? std::optional(tree.read(path, platform::k_max_file_bytes)) : std::nullopt;
    };
    observed.has_folder = [&](const std::string& path) {
      return std::ranges::any_of(files, [&](const auto& file) { return file.path.starts_with(path + "/"); });
    };
    return grade(m_expected, m_scoring, observed);
  }

  std::string m_input;
  Expected m_expected;
  Scoring m_scoring;
  Files m_files;
  std::string m_memory;
  Files m_skills;
};

} // namespace

Kind agent_kind() {
  return {.name = "agent",
          .marker = "input",
          .keys = {"input", "expected", "fixtures", "scoring"},
          .metrics = {"tool_calls", "iterations"},
          .load = [](const Field& root) -> std::unique_ptr<Case> { return std::make_unique<AgentCase>(root); }};
}

} // namespace agentd::evals
