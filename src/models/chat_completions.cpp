// OpenAI's dialect, with the quirks of the providers that speak it.
#include "agentd/models/dialect.hpp"

namespace agentd::models {
namespace {

using config::Preset;
using core::Speaker;

constexpr int k_max_schema_depth = 12;
constexpr int k_max_schema_references = 200;

/// Rewrites a schema in the few keywords that Gemini takes.
class PlainSchema {
public:
  explicit PlainSchema(const Json& root) : m_root(root) {}

  Json of(const Json& schema, int depth = 0) {
    if (!schema.is_object() || depth > k_max_schema_depth) {
      return {{"type", "object"}};
    }
    Json plain = schema.contains("$ref") ? of(referred(text_member(schema, "$ref")), depth + 1) : Json::object();
    for (const auto& [keyword, value] : schema.items()) {
      add(plain, keyword, value, depth + 1);
    }
    if (member(plain, "type") == "array") {
      plain.emplace("items", Json{{"type", "string"}});
    }
    if (plain.contains("required")) {
      std::erase_if(plain["required"].get_ref<Json::array_t&>(), [&](const Json& name) {
        return !name.is_string() || !member(plain, "properties").contains(name.get<std::string>());
      });
    }
    return plain;
  }

private:
  const Json& referred(const std::string& reference) {
    const Json* place = &m_root;
    for (const std::string& step : split(reference, '/')) {
      place = step == "#" ? place : &member(*place, step);
    }
    return ++m_references > k_max_schema_references ? member(Json(), "") : *place;
  }

  void add(Json& plain, const std::string& keyword, const Json& value, int depth) {
    static const Strings kept = {"type",     "description", "minimum",   "maximum", "minItems",
                                 "maxItems", "minLength",   "maxLength", "pattern"};
    const auto all_texts = [&] {
      return value.is_array() && std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_string));
    };
    if (keyword == "properties" && value.is_object()) {
      plain[keyword] = Json::object();
      for (const auto& [name, property] : value.items()) {
        plain[keyword][name] = of(property, depth);
      }
    } else if ((keyword == "anyOf" || keyword == "oneOf") && value.is_array()) {
      for (const Json& choice : value) {
        plain["anyOf"].push_back(of(choice, depth));
      }
    } else if (keyword == "allOf" && value.is_array()) {
      for (const Json& part : value) {
        plain.update(of(part, depth), true);
      }
    } else if (keyword == "items") {
      plain[keyword] = of(value, depth);
    } else if (keyword == "const" && value.is_string()) {
      plain.update({{"type", "string"}, {"enum", Json::array({value})}});
    } else if (keyword == "type" && value.is_array()) {
      const auto first = std::find_if(value.begin(), value.end(), [](const Json& type) { return type != "null"; });
      plain[keyword] = first != value.end() ? *first : Json("string");
    } else if (contains(kept, keyword) || ((keyword == "enum" || keyword == "required") && all_texts())) {
      plain[keyword] = value;
    }
  }

  const Json& m_root;
  int m_references = 0;
};

Json calls_of(const core::Message& message, const Json& extras, Preset preset) {
  Json calls = Json::array();
  for (const core::ToolRequest& call : message.tool_calls) {
    Json sent = {
        {"id", call.id}, {"type", "function"}, {"function", {{"name", call.name}, {"arguments", call.arguments}}}};
    if (const Json& extra = member(member(extras, "extra_content"), std::to_string(calls.size())); !extra.is_null()) {
      sent["extra_content"] = extra;
    } else if (preset == Preset::gemini && calls.empty()) {
      sent["extra_content"]["google"]["thought_signature"] = "skip_thought_signature_validator";
    }
    calls.push_back(std::move(sent));
  }
  return calls;
}

Json message_of(const core::Message& message, Preset preset) {
  Json sent = {{"role", message.role}, {"content", message.text}};
  if (message.role == Speaker::tool) {
    sent["tool_call_id"] = message.tool_call_id;
  } else if (message.role == Speaker::assistant) {
    const Json extras = json_or_null(message.extras);
    if (preset == Preset::deepseek || extras.contains("has_reasoning_content")) {
      sent["reasoning_content"] = message.reasoning;
    }
    if (!message.tool_calls.empty()) {
      sent["tool_calls"] = calls_of(message, extras, preset);
      sent["content"] = message.text.empty() ? Json() : Json(message.text);
    }
  }
  return sent;
}

void add_tools(Json& body, const Request& request, Preset preset) {
  // Ollama has no tool_choice, so it is not told of tools that must not be called.
  if (request.tools.empty() || (!request.may_call_tools && preset == Preset::ollama)) {
    return;
  }
  for (const ToolSpec& tool : request.tools) {
    const Json schema = schema_of(tool);
    const Json function = {{"name", tool.name},
                           {"description", tool.description},
                           {"parameters", preset == Preset::gemini ? PlainSchema(schema).of(schema) : schema}};
    body["tools"].push_back({{"type", "function"}, {"function", function}});
  }
  if (!request.may_call_tools) {
    body["tool_choice"] = "none";
  }
}

std::string effort_of(const config::Sampling& sampling, Preset preset) {
  if (const int budget = reasoning_budget(sampling); budget > 0) {
    return budget <= 4096 ? "low" : budget <= 16'384 ? "medium" : "high";
  }
  const std::string& effort = sampling.reasoning;
  if ((preset == Preset::gemini || preset == Preset::ollama) && (effort == "xhigh" || effort == "max")) {
    return "high";
  }
  return effort == "adaptive" ? "" : effort == "minimal" && preset == Preset::ollama ? "low" : effort;
}

void add_sampling(Json& body, const config::Sampling& sampling, const Provider& provider) {
  const std::string effort = effort_of(sampling, provider.preset);
  const bool reasons = !effort.empty() && effort != "none";
  if (provider.preset == Preset::deepseek && !effort.empty()) {
    body["thinking"]["type"] = reasons ? "enabled" : "disabled";
  }
  if (reasons || (effort == "none" && provider.preset != Preset::deepseek)) {
    body["reasoning_effort"] = effort;
  }
  if (sampling.max_output_tokens > 0) {
    body[name_of(*provider.output_limit)] = sampling.max_output_tokens;
  }
  for (const auto& [name, value] :
       {std::pair("temperature", sampling.temperature), std::pair("top_p", sampling.top_p)}) {
    if (value && !(reasons && provider.preset == Preset::openai)) {
      body[name] = *value;
    }
  }
}

class ChunkReader : public ReplyReader {
public:
  using ReplyReader::ReplyReader;

  void read(const Json& event) override {
    read_usage(member(event, "usage"));
    const Json& choices = member(event, "choices");
    if (!choices.is_array() || choices.empty()) {
      return;
    }
    const Json& delta = member(choices.front(), "delta");
    const std::string reasoning = text_member(delta, "reasoning_content");
    if (member(delta, "reasoning_content").is_string()) {
      m_extras["has_reasoning_content"] = true;
    }
    add_reasoning(reasoning.empty() ? text_member(delta, "reasoning") : reasoning);
    add_text(text_member(delta, "content") + text_member(delta, "refusal"));
    for (const Json& part : member(delta, "content")) { // Some servers send a list of parts.
      add_text(text_member(part, "text"));
    }
    for (const Json& part : member(delta, "tool_calls")) {
      read_call(part);
    }
    if (std::string reason = text_member(choices.front(), "finish_reason"); !reason.empty()) {
      stop_reason = std::move(reason);
    }
  }

  Json extras() const override { return m_extras; }

private:
  void read_usage(const Json& usage) {
    const std::int64_t input = count_in(usage, "prompt_tokens");
    if (input > 0) {
      const auto cached =
          count_in(member(usage, "prompt_tokens_details"), "cached_tokens", count_in(usage, "prompt_cache_hit_tokens"));
      // Gemini counts thinking only in the total.
      const auto output = std::max(count_in(usage, "completion_tokens"), count_in(usage, "total_tokens") - input);
      message.usage = {input, std::min(cached, input), output};
    }
  }

  /// Some servers send no index, or the same for every call. Then a new id or another name starts the next.
  bool continues(const core::ToolRequest& call, const Json& part) const {
    const std::string id = text_member(part, "id");
    if (text_member(member(part, "function"), "name").empty()) {
      return true;
    }
    const bool same_id = id.empty() || call.id.empty() || id == call.id;
    const bool has_arguments = !text_member(member(part, "function"), "arguments").empty();
    return same_id && (member(part, "index").is_number() || !id.empty()) &&
           !(has_arguments && Json::accept(call.arguments));
  }

  void read_call(const Json& part) {
    const std::int64_t index = count_in(part, "index", m_last_index);
    if (!m_places.contains(index) || !continues(message.tool_calls[m_places[index]], part)) {
      m_places[index] = message.tool_calls.size();
      add_call();
    }
    m_last_index = index;
    core::ToolRequest& call = message.tool_calls[m_places[index]];
    const Json& function = member(part, "function");
    const Json& arguments = member(function, "arguments");
    const std::size_t size_before = call.id.size() + call.name.size() + call.arguments.size();
    call.id = call.id.empty() ? text_member(part, "id") : call.id;
    call.name = call.name.empty() ? text_member(function, "name") : call.name;
    call.arguments += arguments.is_structured() ? dump_json(arguments) : text_member(function, "arguments");
    count(call.id.size() + call.name.size() + call.arguments.size() - size_before);
    if (const Json& extra = member(part, "extra_content"); !extra.is_null()) {
      count(dump_json(extra).size());
      m_extras["extra_content"][std::to_string(m_places[index])] = extra;
    }
  }

  Json m_extras;
  std::map<std::int64_t, std::size_t> m_places; ///< From an index in the stream to its newest call.
  std::int64_t m_last_index = 0;
};

} // namespace

Exchange chat_completions(const Model& model, const Request& request, const Listener& listener) {
  const Provider& provider = *model.provider;
  Json body = {{"model", model.name()}, {"stream", true}, {"stream_options", {{"include_usage", true}}}};
  if (!request.system.empty()) {
    body["messages"].push_back({{"role", "system"}, {"content", request.system}});
  }
  for (const core::Message& message : request.messages) {
    body["messages"].push_back(message_of(message, provider.preset));
  }
  add_tools(body, request, provider.preset);
  add_sampling(body, request.sampling, provider);
  return {"/chat/completions", dump_json(body), std::make_unique<ChunkReader>(listener)};
}

} // namespace agentd::models
