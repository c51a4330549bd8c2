#include "agentd/engine/toolbox.hpp"

#include "agentd/attachments/variable.hpp"
#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/field.hpp"
#include "agentd/core/change_review.hpp"
#include "agentd/core/report_rules.hpp"
#include "agentd/engine/approvals.hpp"
#include "agentd/engine/guard.hpp"
#include "agentd/memory/agent_memory.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/skills/library.hpp"
#include "agentd/tools/arguments.hpp"
#include "agentd/tools/mcp_client.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::size_t k_most_described_skills = 100;
constexpr std::size_t k_longest_skill_description = 1024;

using Skills = std::vector<skills::Skill>;

/// Such a change may be checked out, and must not supply the skill by which it is judged. A project's skill may be a
/// link into any folder called "skills".
bool reviews_change_to_skills(const RunSite& site) {
  return core::is_change_review(site.run) &&
         std::ranges::any_of(site.shadow.diff(site.run.base_tree, site.run.tree), [](const core::Change& change) {
           return change.path == ".agents" || contains(split(change.path, '/'), "skills");
         });
}

Skills skills_for(const OngoingAttempt& attempt, const config::AgentProfile& profile) {
  const RunSite& site = attempt.site;
  const fs::path user_config = site.run.place.user_config;
  const fs::path checkout = reviews_change_to_skills(site) ? fs::path() : site.repository.checkout;
  // An eval case has only the skills that it brings.
  Skills found = skills::find_skills(site.run.eval.empty()
                                         ? skills::Shelves{site.environment.home(), user_config, checkout, profile.name}
                                         : skills::Shelves{user_config.parent_path(), user_config, {}, profile.name});
  std::erase_if(found, [&](const skills::Skill& skill) {
    const auto is_it = [&](const std::string& name) { return lower(name) == lower(skill.name); };
    return std::ranges::any_of(profile.builtin->disabled_skills, is_it) ||
           std::ranges::any_of(attempt.card.forbidden_skills, is_it) ||
           (site.run.is_chat() && skill.origin == skills::Origin::bundled);
  });
  return found;
}

/// In a conversation the user is there to see what is loaded, so every skill may be used.
bool may_use(const OngoingAttempt& attempt, const skills::Skill& skill, const std::vector<core::Approval>& approvals) {
  return attempt.site.run.is_chat() || core::may_use_skill(attempt.card, skill.name, approvals);
}

std::vector<core::Approval> approvals_of(const OngoingAttempt& attempt) {
  return attempt.engine.store().read([&](store::Reader& reader) { return reader.approvals(attempt.key.run_id); });
}

/// Asks for a skill that the card does not grant, and throws unless that has been approved.
void require_leave(OngoingAttempt& attempt, const skills::Skill& skill) {
  if (may_use(attempt, skill, approvals_of(attempt))) {
    return;
  }
  core::Approval request{.kind = core::ApprovalKind::skill,
                         .task_id = attempt.key.task_id,
                         .requested_skill = skill.name,
                         .reason = "It wants to load the skill."};
  attempt.engine.change_run(attempt.key.run_id, [&](RunEdit& edit) { request = request_approval(edit, request); });
  if (request.is_pending()) {
    throw conflict("approval_pending",
                   fmt::format("your card does not grant this skill, so {} now asks for it. Wait for the "
                               "decision by request_skill_use with `wait`, go on without it, or report blocked: you "
                               "are started again if it is approved",
                               request.id));
  }
  if (request.status != core::ApprovalStatus::approved) {
    throw conflict("tool_call_rejected",
                   fmt::format("{} was denied; go on without this skill. {}", request.id, request.decision_note));
  }
}

tools::AgentTool load_skill_tool(OngoingAttempt& attempt, const Skills& available) {
  const auto load = [&attempt, available](const config::Field& arguments, const std::stop_token& /*stop*/) {
    const std::string name = arguments["name"].text();
    Strings names;
    for (const skills::Skill& skill : available) {
      if (lower(skill.name) == lower(name)) {
        require_leave(attempt, skill);
        const std::string file = arguments["file"].text();
        if (!file.empty() && skill.origin == skills::Origin::project && !attempt.site.run.is_chat()) {
          if (const std::string objection =
                  objection_to(attempt.engine, attempt.key, ToolCall{.reads = {skill.folder / file}});
              !objection.empty()) {
            throw bad_input("path_forbidden", objection);
          }
        }
        return skills::load_skill(skill, file);
      }
      names.push_back(skill.name);
    }
    throw not_found("unknown_skill", unknown_name("skill", name, names));
  };
  return tools::make_tool("load_skill", "Load a skill's instructions. Do so before work that its description fits.",
                          {{"name", "string", "The skill's name."},
                           {"file?", "string", "One of its other files, in place of its instructions."}},
                          load);
}

std::string describe_skills(const OngoingAttempt& attempt, const Skills& available) {
  const auto approvals = approvals_of(attempt);
  std::string text = "## Skills\n\nLoad one with `load_skill` when its description fits the work.\n\n";
  for (std::size_t at = 0; at < available.size(); ++at) {
    const skills::Skill& skill = available[at];
    text += fmt::format("- {}{}{}\n", skill.name, may_use(attempt, skill, approvals) ? "" : " (needs approval)",
                        at < k_most_described_skills
                            ? ": " + head(replace_all(skill.description, "\n", " "), k_longest_skill_description)
                            : "");
  }
  return text + "\n";
}

/// A conversation has its folder to itself. A card's rules are asked each time, since an approval can widen them.
tools::Workbench workbench_for(OngoingAttempt& attempt, const fs::path& root, const Skills& available) {
  const bool is_chat = attempt.site.run.is_chat();
  Strings exempt = attempt.site.run.settings.exemptions;
  exempt.emplace_back("agentd.yaml");
  const auto judge = [&attempt, is_chat](const ToolCall& call) {
    return is_chat ? "" : objection_to(attempt.engine, attempt.key, call);
  };
  return {
      .root = root,
      .objection_to_file =
          [judge](const std::string& path, tools::FileAccess access) {
            ToolCall call{.exact = true};
            (access == tools::FileAccess::write ? call.writes : call.reads).push_back("./" + path);
            return judge(call);
          },
      .objection_to_command = [judge](const std::string& line,
                                      const fs::path& folder) { return judge({.folder = folder, .command = line}); },
      .hides = [is_chat, secret = core::Scope({}, attempt.card.blocked_paths, exempt)](
                   const std::string& path) { return !is_chat && secret.blocks(path); },
      .sandboxed =
          [&attempt, available](bool network) {
            Occupant occupant{.always_confined = true, .offline = !network};
            const auto approvals = approvals_of(attempt);
            for (const skills::Skill& skill : available) {
              // A folder that has become a link could lead to what the sandbox hides.
              if (!skill.folder.empty() && platform::real_path(skill.folder) == skill.folder &&
                  may_use(attempt, skill, approvals)) {
                occupant.readable.push_back(skill.folder);
              }
            }
            return attempt.command_for(occupant);
          }};
}

/// The model has seen the file with its keys masked, so writing that back would destroy them.
void protect_keys_in_files(Toolbox& toolbox, const Secrets& secrets) {
  const auto named = [&](const char* name) { return std::ranges::find(toolbox.tools, name, &tools::AgentTool::name); };
  const auto holds_key = [read = named("read_file")->run, &secrets](const Json& path, const std::stop_token& stop) {
    try {
      const std::string text = read({{"path", path}}, stop);
      return secrets.mask(text) != text;
    } catch (const Error&) {
      return false; // Then the model cannot have read it either.
    }
  };
  auto& write = named("write_file")->run;
  write = [plain = write, holds_key](const Json& arguments, const std::stop_token& stop) {
    if (text_member(arguments, "content").find("[hidden]") != std::string::npos &&
        holds_key(member(arguments, "path"), stop)) {
      throw conflict("tool_call_rejected",
                     "this would replace a key in the file by [hidden]; change the other lines with edit_file");
    }
    return plain(arguments, stop);
  };
}

void add_tools(Toolbox& toolbox, std::vector<tools::AgentTool> more) {
  for (tools::AgentTool& tool : more) {
    if (std::ranges::count(toolbox.tools, tool.name, &tools::AgentTool::name) == 0) {
      toolbox.tools.push_back(std::move(tool));
    }
  }
}

/// One server that is down does not keep the agent from working.
void add_servers(Toolbox& toolbox, OngoingAttempt& attempt, const config::BuiltinSettings& settings,
                 const platform::Environment& environment, Boundary& boundary) {
  for (const config::McpServer& server : settings.mcp_servers) {
    Occupant occupant{.command_lines = server.args};
    occupant.command_lines.push_back(server.command);
    const auto start = [&attempt, occupant] { return attempt.command_for(occupant); };
    try {
      add_tools(toolbox,
                tools::connect_mcp(server, {environment, start, fmt::format("mcp_{}_", server.name), boundary.stop()}));
    } catch (const Error& error) {
      boundary.notify(error.what());
      toolbox.guidance +=
          fmt::format("The MCP server {} could not be reached, so you lack its tools.\n\n", server.name);
    }
  }
}

/// The only tools that an eval case offers, if it names them.
std::optional<Strings> offered_tools(const core::Run& run) {
  const auto names =
      run.eval.empty() ? std::nullopt : platform::read_file(config::offered_tools_file(run.place.user_config));
  return names ? std::optional(split(*names, '\n')) : std::nullopt;
}

/// Through the door that any launched agent uses, so that the same rules apply.
std::vector<tools::AgentTool> coordination_tools(const runtimes::Turn& turn, const std::stop_token& stop) {
  const platform::Environment& given = turn.command.environment;
  const bool has_attachments = !given.get(attachments::k_folder_variable).empty();
  return tools::connect_mcp(
      {.name = "agentd",
       .url = given.get(runtimes::k_url_variable) + (has_attachments ? "/mcp?attachments" : "/mcp"),
       .headers = {{"Authorization", "Bearer " + given.get(runtimes::k_token_variable)}}},
      {.stop = stop});
}

} // namespace

Toolbox open_toolbox(OngoingAttempt& attempt, const config::AgentProfile& profile, const config::UserConfig& user,
                     const platform::Environment& environment, const runtimes::Turn& turn, Boundary& boundary) {
  const config::BuiltinSettings& settings = *profile.builtin;
  const bool is_chat = attempt.site.run.is_chat();
  const fs::path folder = config::agent_folder(attempt.site.run.place.user_config, profile.name);
  const std::optional<Strings> offered = offered_tools(attempt.site.run);
  const auto has_tool = [&](const std::string& name) {
    return offered ? contains(*offered, lower(name)) : settings.has_tool(name);
  };
  const Skills available = has_tool("load_skill") ? skills_for(attempt, profile) : Skills();
  const tools::Workbench bench = workbench_for(attempt, turn.command.directory, available);

  Toolbox toolbox{tools::file_tools(bench)};
  protect_keys_in_files(toolbox, boundary.secrets());
  add_tools(toolbox, {tools::exec_tool(bench, settings.exec), tools::web_fetch_tool(*user.web, environment),
                      tools::web_search_tool(*user.web, environment), memory::memory_search_tool(folder)});
  if (memory::has_knowledge(folder)) {
    toolbox.tools.push_back(memory::knowledge_search_tool(folder));
  }
  if (is_chat) { // Nobody would see what an unattended task stores.
    toolbox.tools.push_back(
        memory::remember_tool(folder, attempt.key.run_id + "/" + attempt.key.task_id, boundary.secrets()));
  }
  if (!available.empty()) {
    toolbox.tools.push_back(load_skill_tool(attempt, available));
    toolbox.guidance = describe_skills(attempt, available);
  }
  std::erase_if(toolbox.tools, [&](const tools::AgentTool& tool) {
    // What research found outside its sources would be neither approved nor evidence.
    return !has_tool(tool.name) || (attempt.site.run.research && tool.name.starts_with("web_")) ||
           (!attempt.is_worker() && contains({"write_file", "edit_file", "apply_patch"}, tool.name));
  });

  if (!is_chat) {
    add_tools(toolbox, coordination_tools(turn, boundary.stop()));
  }
  add_servers(toolbox, attempt, settings, environment, boundary);
  std::erase_if(toolbox.tools, [&](const tools::AgentTool& tool) { return offered && !has_tool(tool.name); });
  return toolbox;
}

} // namespace agentd::engine
