// What other programs send: agents' output, providers' replies, MCP messages and hook calls.
#include "agentd/api/schema.hpp"
#include "agentd/cli/hook.hpp"
#include "agentd/mcp/protocol.hpp"
#include "agentd/models/dialect.hpp"
#include "agentd/runtimes/driver.hpp"
#include "agentd/runtimes/json_lines.hpp"
#include "agentd/tools/search_formats.hpp"
#include "agentd/util/event_stream.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/secrets.hpp"
#include "target.hpp"

#include <algorithm>

namespace agentd::fuzz {
namespace {

constexpr std::size_t k_whole = 1U << 30U;

void event_stream(std::string_view input) {
  const auto events_in_pieces = [&](std::size_t size) {
    std::vector<std::pair<std::string, std::string>> events;
    EventStreamReader reader([&](std::string_view type, std::string_view data) { events.emplace_back(type, data); });
    in_pieces(input, size, [&](std::string_view piece) { reader.read(piece); });
    return events;
  };
  const auto events = events_in_pieces(k_whole);
  expect(events == events_in_pieces(1) && events == events_in_pieces(7));
}

std::vector<Json> objects_in(std::string_view output, std::size_t piece_size = k_whole) {
  std::vector<Json> objects;
  runtimes::JsonLines lines([&](const Json& object) { objects.push_back(object); });
  in_pieces(output, piece_size, [&](std::string_view piece) { lines.read(piece); });
  lines.finish_line();
  return objects;
}

void json_lines(std::string_view input) {
  const std::vector<Json> objects = objects_in(input);
  expect(objects == objects_in(input, 1) && objects == objects_in(input, 7));
  for (const std::string& line : split(input, '\n')) {
    // The parser takes a NUL for the end of its text.
    if (line.starts_with('{') && line.find('\0') == std::string::npos && Json::accept(line)) {
      expect(std::ranges::count(objects, parse_json(line)) > 0);
    }
  }
}

void expect_sound(const std::optional<core::Usage>& usage) {
  expect(!usage || (std::min({usage->input_tokens, usage->cached_input_tokens, usage->output_tokens}) >= 0 &&
                    usage->known_cost() >= 0));
}

void agent_events(std::string_view input) {
  const config::AgentProfile profile{.name = "agent", .program = "agent", .client = "gemini"};
  const runtimes::Turn turn{.command = {.directory = "/work"}};
  const std::vector<Json> events = objects_in(input);
  for (const auto make : {runtimes::make_codex, runtimes::make_claude, runtimes::make_cursor, runtimes::make_acp}) {
    const auto driver = make(profile, turn);
    platform::Command command = turn.command;
    driver->prepare(command);
    for (const Json& event : events) {
      expect_accepted([&] { driver->read_event(event); });
      expect_sound(driver->conclusion().usage);
      for (const std::string& line : split(driver->more_input().value_or(""), '\n')) {
        expect(Json::accept(line));
      }
    }
  }
}

void model_stream(std::string_view input) {
  const models::Model model{.provider = std::make_shared<models::Provider>(), .id = "provider/model"};
  for (const auto dialect : {models::chat_completions, models::anthropic_messages}) {
    std::string shown;
    const models::Listener listener{.on_text = [&](std::string_view piece) { shown += piece; }};
    const models::Exchange exchange = dialect(model, {.messages = {{.text = "Hello"}}}, listener);
    EventStreamReader([&](std::string_view /*type*/, std::string_view data) {
      models::failure_from(200, data);
      if (const Json event = json_or_null(data); event.is_object()) {
        exchange.reader->read(event);
      }
    }).read(input);
    expect(shown == exchange.reader->message.text);
    expect_sound(exchange.reader->message.usage);
    exchange.reader->extras();
  }
}

void answer_mcp(const Json& value, const mcp::Replier& reply) {
  const mcp::Message message = mcp::read_message(value, "");
  if (message.id.is_null() || mcp::is_subscription(message)) {
    reply({});
  } else if (const auto result = mcp::answer_locally(message, {})) {
    reply(mcp::result_reply(message, *result));
  } else {
    const mcp::Invocation invocation = mcp::to_invocation(message);
    expect(mcp::read_message(mcp::parse_text(mcp::request_text(message)), "").params == message.params);
    try {
      reply(mcp::reply_with(message, api::checked_arguments(*invocation.operation, invocation.arguments)));
    } catch (const Error& error) {
      reply(mcp::reply_with(message, error));
    }
  }
}

void mcp_message(std::string_view input) {
  Strings replies;
  const auto keep = [&](const std::string& reply) { replies.push_back(reply); };
  try {
    expect_accepted([&] { mcp::receive_all(mcp::parse_text(input), answer_mcp, keep); });
  } catch (const mcp::RpcError& error) {
    keep(mcp::error_reply({}, error));
  }
  expect(replies.size() == 1 && replies[0].find('\n') == std::string::npos);
  const Json parsed = replies[0].empty() ? Json::array() : Json::parse(replies[0]);
  for (const Json& reply : parsed.is_object() ? Json::array({parsed}) : parsed) {
    expect(reply.at("jsonrpc") == "2.0" && reply.contains("result") != reply.contains("error"));
    expect(reply.contains("error") || reply.contains("id"));
  }
}

void hook_call(std::string_view input) {
  const Json call = parse_json(input);
  cli::dialect_of(call);
  cli::read_hook_call(call);
}

void search_reply(std::string_view input) {
  const std::string text(input);
  tools::arxiv_expression(text);
  core::Search search{.hits = tools::read_arxiv_feed(text).hits};
  std::ranges::copy(tools::hits_in_mcp_result(json_or_null(text)), std::back_inserter(search.hits));
  const std::vector<core::Evidence> evidence = core::merge_evidence({}, {search});
  expect(Json(core::merge_evidence(evidence, {search})) == Json(evidence));
}

/// A secret, and output that may hold it.
void masking(std::string_view input) {
  Secrets secrets;
  secrets.add(take_part(input));
  std::string pending;
  std::string shown;
  in_pieces(input, 3, [&](std::string_view piece) { shown += secrets.take_safe(pending.append(piece)); });
  shown += secrets.mask(pending);
  for (const std::string& secret : secrets.values()) {
    // One that shares a bracket with the mark may be spelled anew by it.
    expect(secret.find_first_of("[]") != std::string::npos || shown.find(secret) == std::string::npos);
  }
  expect(replace_all(printable(input), "\r\n", "\n").find_first_of("\x1B\r\a") == std::string::npos);
}

} // namespace

Targets stream_targets() {
  return {{"event_stream", event_stream}, {"json_lines", json_lines},   {"agent_events", agent_events},
          {"model_stream", model_stream}, {"mcp_message", mcp_message}, {"hook_call", hook_call},
          {"search_reply", search_reply}, {"masking", masking}};
}

} // namespace agentd::fuzz
