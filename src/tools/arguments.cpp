#include "agentd/tools/arguments.hpp"

#include "agentd/util/json.hpp"

namespace agentd::tools {

AgentTool make_tool(std::string name, std::string description, const std::vector<Parameter>& parameters,
                    ToolBody body) {
  Strings known;
  Strings required;
  Json properties = Json::object();
  for (const Parameter& parameter : parameters) {
    known.push_back(replace_all(parameter.name, "?", ""));
    properties[known.back()] = {{"type", parameter.type}, {"description", parameter.description}};
    if (known.back() == parameter.name) {
      required.push_back(known.back());
    }
  }
  auto run = [known, required, body = std::move(body)](const Json& given, const std::stop_token& stop) {
    const config::Document document = config::Document::of(given);
    const config::Field arguments(document);
    try {
      arguments.allow_only(known);
      for (const std::string& key : required) {
        if (!arguments[key].has_value()) {
          throw invalid_argument(fmt::format("\"{}\" is required. The arguments are: {}", key, join(known)));
        }
      }
      return body(arguments, stop);
    } catch (const Error& error) {
      if (contains({"unknown_key", "invalid_value", "invalid_document", "invalid_path"}, error.code())) {
        throw invalid_argument(error.what());
      }
      throw error.code() == "system_error" ? tool_failure(error.what()) : error;
    }
  };
  const Json schema = {{"type", "object"}, {"properties", properties}, {"required", required}};
  return {std::move(name), std::move(description), dump_json(schema), std::move(run)};
}

std::string exact_text(const config::Field& field) {
  if (field.json().is_structured()) {
    field.fail("invalid_value", "this must be a string");
  }
  return field.json().is_string() ? field.json().get<std::string>() : field.text();
}

} // namespace agentd::tools
