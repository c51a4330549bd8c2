#include "agentd/api/schema.hpp"

#include "agentd/config/field.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/version.hpp"

#include <charconv>

namespace agentd::api {
namespace {

const Json& named_schemas() {
  static const Json schemas = [] {
    Json all = Json::object();
    for (const EmbeddedFile& file : embedded_files()) {
      if (file.name.starts_with("templates/api/")) {
        all.update(parse_json(file.content));
      }
    }
    return all;
  }();
  return schemas;
}

Json checked_choice(const Parameter& parameter, const config::Field& field) {
  for (const std::string& choice : parameter.choices) {
    if (lower(choice) == lower(field.text())) {
      return choice;
    }
  }
  field.fail("invalid_argument",
             fmt::format("{} It is one of: {}", unknown_name("value", field.text(), parameter.choices),
                         join(parameter.choices)));
}

Json checked_value(const Parameter& parameter, const config::Field& field) {
  switch (parameter.type) {
  case Type::integer: {
    const std::string digits = field.text();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc() || *end != '\0' || value < 0) {
      field.fail("invalid_argument", "it must be a whole number, 0 or more");
    }
    return value;
  }
  case Type::boolean:
    return field.flag(true); // "?ready" with no value asks for it.
  case Type::duration:
    return field.text() == "0" ? 0 : field.duration(Millis(0)).count();
  case Type::texts:
    return field.texts();
  case Type::objects:
    return field.json().is_array() ? field.json() : Json::array({field.json()});
  case Type::object:
    if (!field.is_map()) {
      field.fail("invalid_argument", "it must be an object");
    }
    return field.json();
  case Type::text:
    break;
  }
  return parameter.choices.empty() ? Json(field.text()) : checked_choice(parameter, field);
}

Json value_schema(const Parameter& parameter) {
  static const std::map<Type, const char*> types = {
      {Type::text, "string"}, {Type::integer, "integer"}, {Type::boolean, "boolean"}, {Type::duration, "string"},
      {Type::texts, "array"}, {Type::object, "object"},   {Type::objects, "array"}};
  Json schema =
      parameter.schema != nullptr ? named_schemas().at(parameter.schema) : Json{{"type", types.at(parameter.type)}};
  if ((parameter.type == Type::texts || parameter.type == Type::objects) && !schema.contains("items")) {
    schema["items"] = {{"type", parameter.type == Type::texts ? "string" : "object"}};
  }
  if (parameter.type == Type::duration) {
    schema["type"] = Json::array({"number", "string"});
  }
  if (!parameter.choices.empty()) {
    schema["enum"] = parameter.choices;
  }
  if (!parameter.description.empty()) {
    schema["description"] = parameter.description;
  }
  return schema;
}

Json reference(std::string_view name) {
  return {{"$ref", fmt::format("#/components/schemas/{}", name)}};
}

Json reply_schema(std::string_view name) {
  if (!name.ends_with("[]")) {
    return reference(name);
  }
  name.remove_suffix(2);
  Json properties = {{"items", {{"type", "array"}, {"items", reference(name)}}}};
  properties["next_cursor"]["type"] = Json::array({"string", "null"});
  return {{"type", "object"}, {"required", Json::array({"items", "next_cursor"})}, {"properties", properties}};
}

Json file_schema() {
  return {{"type", "string"}, {"format", "binary"}};
}

Json describe_responses(const Operation& operation) {
  Json responses;
  Json& success = responses[std::to_string(operation.status)];
  success["description"] = "Success";
  if (std::holds_alternative<EventStream>(operation.handler)) {
    success["content"]["text/event-stream"]["schema"] = {{"type", "string"}};
  } else if (operation.gives_file) {
    success["content"]["*/*"]["schema"] = file_schema();
  } else {
    success["content"]["application/json"]["schema"] =
        operation.reply != nullptr ? reply_schema(operation.reply) : Json{{"type", "object"}};
  }
  if (operation.text != nullptr) {
    success["content"]["text/plain"]["schema"] = {{"type", "string"}};
  }
  responses["default"]["description"] = "An error";
  responses["default"]["content"]["application/problem+json"]["schema"] = reference("Problem");
  return responses;
}

Json describe_route(const Operation& operation) {
  Json described = {
      {"operationId", operation.name}, {"summary", operation.summary}, {"responses", describe_responses(operation)}};
  const bool arguments_in_body = operation.body == nullptr && !operation.takes_file && operation.method() != "GET" &&
                                 operation.method() != "DELETE";
  std::vector<Parameter> in_body;
  for (const Parameter& parameter : operation.parameters) {
    const bool in_path = operation.route.find("{" + parameter.name + "}") != std::string::npos;
    if (in_path || !arguments_in_body) {
      described["parameters"].push_back({{"name", parameter.name},
                                         {"in", in_path ? "path" : "query"},
                                         {"required", parameter.required},
                                         {"schema", value_schema(parameter)}});
    } else {
      in_body.push_back(parameter);
    }
  }
  if (operation.method() == "POST") {
    described["parameters"].push_back(
        {{"name", "Idempotency-Key"}, {"in", "header"}, {"schema", {{"type", "string"}}}});
  }
  if (operation.body != nullptr) {
    described["requestBody"]["required"] = true;
    for (const char* type : {"application/json", "application/yaml"}) {
      described["requestBody"]["content"][type]["schema"] = reference(operation.body);
    }
  } else if (operation.takes_file) {
    described["requestBody"]["required"] = true;
    described["requestBody"]["content"]["application/octet-stream"]["schema"] = file_schema();
  } else if (!in_body.empty()) {
    described["requestBody"]["content"]["application/json"]["schema"] = input_schema(in_body);
  }
  return described;
}

} // namespace

Json checked_arguments(const Operation& operation, const Json& given) {
  const auto document = config::Document::of(given);
  const config::Field root(document);
  Strings names;
  Json checked = Json::object();
  try {
    for (const Parameter& parameter : operation.parameters) {
      names.push_back(parameter.name);
    }
    root.allow_only(names);
    for (const Parameter& parameter : operation.parameters) {
      const config::Field field = root[parameter.name];
      // Models often fill an argument that they do not need with "".
      if (field.has_value() && (field.json() != "" || parameter.type == Type::boolean)) {
        checked[parameter.name] = checked_value(parameter, field);
      }
      if (parameter.required && checked.value(parameter.name, Json("")) == "") {
        throw bad_input("invalid_argument",
                        fmt::format("\"{}\" is required. {}", parameter.name, parameter.description));
      }
    }
  } catch (const Error& error) {
    throw bad_input("invalid_argument", error.what());
  }
  return checked;
}

Json input_schema(const std::vector<Parameter>& parameters) {
  Json schema = {{"type", "object"}, {"properties", Json::object()}};
  for (const Parameter& parameter : parameters) {
    schema["properties"][parameter.name] = value_schema(parameter);
    if (parameter.required) {
      schema["required"].push_back(parameter.name);
    }
  }
  return schema;
}

Json openapi_document() {
  Json document = {{"openapi", "3.1.0"}, {"info", {{"title", "agentd"}, {"version", version()}}}};
  document["servers"].push_back({{"url", "/api/v1"}});
  document["security"].push_back({{"token", Json::array()}});
  document["components"]["securitySchemes"]["token"] = {{"type", "http"}, {"scheme", "bearer"}};
  document["components"]["schemas"] = named_schemas();
  for (const Operation& operation : operations()) {
    if (!operation.route.empty()) {
      document["paths"][operation.path()][lower(operation.method())] = describe_route(operation);
    }
  }
  return document;
}

} // namespace agentd::api
