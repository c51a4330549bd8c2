// Anthropic's dialect. A message's extras list its blocks in order: thinking whole, and the rest by type alone.
#include "agentd/models/dialect.hpp"

namespace agentd::models {
namespace {

using core::Speaker;

constexpr int k_usual_output_tokens = 16'384;
constexpr int k_usual_thinking_tokens = 15'000;

Json text_block(const std::string& text) {
  return {{"type", "text"}, {"text", text}};
}

bool is_thinking(const Json& block) {
  return text_member(block, "type").ends_with("thinking");
}

Json blocks_of_reply(const core::Message& message) {
  Json blocks = Json::array();
  bool has_text = !message.text.empty();
  std::size_t calls = 0;
  const auto add_text = [&] {
    if (std::exchange(has_text, false)) {
      blocks.push_back(text_block(message.text));
    }
  };
  const auto add_call = [&] {
    const core::ToolRequest& call = message.tool_calls[calls++];
    blocks.push_back(
        {{"type", "tool_use"}, {"id", call.id}, {"name", call.name}, {"input", parse_json(call.arguments)}});
  };
  const Json extras = json_or_null(message.extras);
  for (const Json& block : member(extras, "blocks")) {
    if (is_thinking(block)) {
      blocks.push_back(block);
      continue;
    }
    add_text();
    if (text_member(block, "type") == "tool_use" && calls < message.tool_calls.size()) {
      add_call();
    }
  }
  for (add_text(); calls < message.tool_calls.size();) {
    add_call();
  }
  return blocks;
}

Json messages_of(const Request& request) {
  Json messages = Json::array();
  for (const core::Message& message : request.messages) {
    if (message.role == Speaker::assistant) {
      messages.push_back({{"role", "assistant"}, {"content", blocks_of_reply(message)}});
      continue;
    }
    if (messages.empty() || messages.back()["role"] != "user") {
      messages.push_back({{"role", "user"}});
    }
    messages.back()["content"].push_back(message.role == Speaker::user ? text_block(message.text)
                                                                       : Json{{"type", "tool_result"},
                                                                              {"tool_use_id", message.tool_call_id},
                                                                              {"content", message.text},
                                                                              {"is_error", !message.error.empty()}});
  }
  return messages;
}

void add_anthropic_tools(Json& body, const Request& request) {
  std::vector<ToolSpec> tools = request.tools;
  // Calls in the history are refused unless some tool is defined.
  if (tools.empty() && std::ranges::count(request.messages, Speaker::tool, &core::Message::role) > 0) {
    tools.push_back({"none", "No tool may be called now."});
  }
  for (const ToolSpec& tool : tools) {
    Json schema = schema_of(tool);
    for (const char* refused_at_the_top : {"anyOf", "oneOf", "allOf"}) {
      schema.erase(refused_at_the_top);
    }
    body["tools"].push_back({{"name", tool.name}, {"description", tool.description}, {"input_schema", schema}});
  }
  if (!tools.empty() && (request.tools.empty() || !request.may_call_tools)) {
    body["tool_choice"]["type"] = "none";
  }
}

/// With a budget, a turn that is under way must have begun with thinking. One that another model began has not.
bool turn_allows_budget(const Json& messages) {
  std::size_t start = messages.size() - 1;
  while (start > 0 && messages[start]["content"].front()["type"] == "tool_result") {
    start -= 2;
  }
  return start + 1 == messages.size() || is_thinking(messages[start + 1]["content"].front());
}

/// Returns whether the model is asked to think.
bool add_thinking(Json& body, const config::Sampling& sampling) {
  const std::string& setting = sampling.reasoning;
  const int budget = reasoning_budget(sampling);
  if (setting == "none") {
    body["thinking"]["type"] = "disabled";
  }
  if (setting.empty() || setting == "none" || (budget > 0 && !turn_allows_budget(body["messages"]))) {
    return false;
  }
  body["thinking"] = budget > 0 ? Json{{"type", "enabled"}, {"budget_tokens", budget}} : Json{{"type", "adaptive"}};
  if (budget == 0 && setting != "adaptive") {
    body["output_config"]["effort"] = setting == "minimal" ? "low" : setting;
  }
  // Thinking counts as output, and must leave room for an answer.
  if (sampling.max_output_tokens <= budget) {
    body["max_tokens"] = body["max_tokens"].get<int>() + (budget > 0 ? budget : k_usual_thinking_tokens);
  }
  return true;
}

void add_anthropic_sampling(Json& body, const config::Sampling& sampling) {
  body["max_tokens"] = sampling.max_output_tokens > 0 ? sampling.max_output_tokens : k_usual_output_tokens;
  if (add_thinking(body, sampling)) {
    return;
  }
  // The two together are refused.
  if (sampling.temperature) {
    body["temperature"] = std::min(*sampling.temperature, 1.0);
  } else if (sampling.top_p) {
    body["top_p"] = *sampling.top_p;
  }
}

/// After the system prompt, at the end, and where the last request ended, which may be too far back to be found.
void mark_for_caching(Json& body) {
  const auto mark = [](Json& blocks) { blocks.back()["cache_control"]["type"] = "ephemeral"; };
  Json& messages = body["messages"];
  mark(messages.back()["content"]);
  if (messages.size() >= 3) {
    mark(messages[messages.size() - 3]["content"]);
  }
  if (body.contains("system")) {
    mark(body["system"]);
  }
}

class BlockReader : public ReplyReader {
public:
  using ReplyReader::ReplyReader;

  void read(const Json& event) override {
    const std::string type = text_member(event, "type");
    if (type == "content_block_delta") {
      read_delta(count_in(event, "index"), member(event, "delta"));
    } else if (type == "content_block_start") {
      start_block(count_in(event, "index"), member(event, "content_block"));
    } else if (type == "message_start") {
      read_usage(member(member(event, "message"), "usage"));
    } else if (type == "message_delta") {
      read_usage(member(event, "usage"));
      const std::string reason = text_member(member(event, "delta"), "stop_reason");
      stop_reason = reason.empty() ? stop_reason : reason;
    }
  }

  Json extras() const override {
    Json blocks = Json::array();
    for (const auto& [index, block] : m_blocks) {
      blocks.push_back(block);
    }
    return std::any_of(blocks.begin(), blocks.end(), is_thinking) ? Json{{"blocks", blocks}} : Json();
  }

private:
  /// Each report has the totals so far, and may leave out those that have not changed.
  void read_usage(const Json& usage) {
    m_plain_input = count_in(usage, "input_tokens", m_plain_input);
    cache_write_tokens = count_in(usage, "cache_creation_input_tokens", cache_write_tokens);
    m_cached_input = count_in(usage, "cache_read_input_tokens", m_cached_input);
    m_output = count_in(usage, "output_tokens", m_output);
    if (const std::int64_t input = m_plain_input + cache_write_tokens + m_cached_input; input > 0) {
      message.usage = {input, m_cached_input, m_output};
    }
  }

  void start_block(std::int64_t index, const Json& block) {
    count(dump_json(block).size());
    const std::string type = text_member(block, "type");
    m_blocks[index] = is_thinking(block) ? block : Json{{"type", type}};
    add_text(text_member(block, "text"));
    add_reasoning(text_member(block, "thinking"));
    if (type == "tool_use") {
      m_calls[index] = message.tool_calls.size();
      add_call();
      const Json& input = member(block, "input");
      message.tool_calls.back() = {text_member(block, "id"), text_member(block, "name"),
                                   input.empty() ? "" : dump_json(input)};
    }
  }

  void read_delta(std::int64_t index, const Json& delta) {
    add_text(text_member(delta, "text"));
    add_reasoning(text_member(delta, "thinking"));
    if (const auto call = m_calls.find(index); call != m_calls.end()) {
      const std::string piece = text_member(delta, "partial_json");
      count(piece.size());
      message.tool_calls[call->second].arguments += piece;
    } else if (const auto block = m_blocks.find(index); block != m_blocks.end() && is_thinking(block->second)) {
      count(text_member(delta, "signature").size());
      for (const char* field : {"thinking", "signature"}) {
        Json& whole = block->second[field];
        whole = whole.is_string() ? std::move(whole) : Json("");
        whole.get_ref<std::string&>() += text_member(delta, field);
      }
    }
  }

  std::map<std::int64_t, Json> m_blocks;
  std::map<std::int64_t, std::size_t> m_calls; ///< From a block's index to its call.
  std::int64_t m_plain_input = 0;
  std::int64_t m_cached_input = 0;
  std::int64_t m_output = 0;
};

} // namespace

Exchange anthropic_messages(const Model& model, const Request& request, const Listener& listener) {
  Json body = {{"model", model.name()}, {"stream", true}, {"messages", messages_of(request)}};
  if (!request.system.empty()) {
    body["system"].push_back(text_block(request.system));
  }
  add_anthropic_tools(body, request);
  add_anthropic_sampling(body, request.sampling);
  if (model.provider->preset == config::Preset::anthropic) {
    mark_for_caching(body);
  }
  return {"/messages", dump_json(body), std::make_unique<BlockReader>(listener)};
}

} // namespace agentd::models
