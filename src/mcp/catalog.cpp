#include "agentd/mcp/catalog.hpp"

#include "agentd/api/attachment_tools.hpp"
#include "agentd/api/schema.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

namespace agentd::mcp {
namespace {

Json prompts_for(const Audience& audience) {
  return audience.is_main() ? parse_json(find_embedded("templates/mcp/prompts.json").value_or("")) : Json::array();
}

} // namespace

Json introduction(const Audience& audience) {
  const char* file = audience.is_main() ? "templates/mcp/main-agent.md" : "templates/mcp/launched-agent.md";
  Json result = {{"instructions", trim(find_embedded(file).value_or(""))}};
  for (const std::string& capability :
       audience.is_main() ? Strings{"tools", "resources", "prompts"} : Strings{"tools"}) {
    result["capabilities"][capability] = Json::object();
  }
  return result;
}

Json list_tools(const Audience& audience) {
  Json tools = Json::array();
  for (const api::Operation& operation : api::operations()) {
    if (!operation.is_tool() || !operation.allows(audience.principal, audience.role) ||
        (!audience.has_attachments && api::needs_attachments(operation))) {
      continue;
    }
    std::vector<api::Parameter> parameters = operation.parameters;
    std::erase_if(parameters,
                  [&](const api::Parameter& parameter) { return parameter.main_only && !audience.is_main(); });
    for (api::Parameter& parameter : parameters) {
      parameter.required = parameter.required || (parameter.names_own_task && audience.is_main());
    }
    // Codex refuses a tool unless the hints say that it is harmless.
    const Json hints = {{"readOnlyHint", operation.read_only},
                        {"destructiveHint", false},
                        {"idempotentHint", operation.can_repeat()},
                        {"openWorldHint", false}};
    tools.push_back({{"name", operation.name},
                     {"description", operation.summary},
                     {"inputSchema", api::input_schema(parameters)},
                     {"annotations", hints}});
  }
  return {{"tools", std::move(tools)}};
}

Json list_resources(const Audience& audience) {
  Json resources = Json::array();
  for (const api::Operation& operation : api::operations()) {
    if (!operation.uri.empty() && operation.allows(audience.principal, audience.role)) {
      resources.push_back({{"uri", operation.uri},
                           {"name", operation.name},
                           {"description", operation.summary},
                           {"mimeType", "application/json"}});
    }
  }
  return {{"resources", std::move(resources)}};
}

Json list_prompts(const Audience& audience) {
  Json prompts = prompts_for(audience);
  for (Json& prompt : prompts) {
    prompt.erase("text");
  }
  return {{"prompts", std::move(prompts)}};
}

Json get_prompt(const Audience& audience, const std::string& name, const Json& arguments) {
  Strings names;
  for (const Json& prompt : prompts_for(audience)) {
    if (names.emplace_back(prompt["name"]) != name) {
      continue;
    }
    std::map<std::string, std::string> values;
    for (const Json& argument : prompt["arguments"]) {
      const std::string key = argument["name"];
      const Json& given = member(arguments, key);
      if (given.is_null() || given == "") {
        throw bad_input("invalid_argument", fmt::format("the prompt needs the argument \"{}\"", key));
      }
      values[key] = given.is_string() ? given.get<std::string>() : dump_json(given);
    }
    Json result = {{"description", prompt["description"]}};
    const Json content = {{"type", "text"}, {"text", fill_template(text_member(prompt, "text"), values)}};
    result["messages"].push_back({{"role", "user"}, {"content", content}});
    return result;
  }
  throw not_found("unknown_prompt", unknown_name("prompt", name, names));
}

} // namespace agentd::mcp
