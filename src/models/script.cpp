#include "agentd/models/script.hpp"

#include "agentd/config/field.hpp"
#include "agentd/core/card.hpp"
#include "agentd/core/history.hpp"
#include "agentd/models/dialect.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>
#include <ranges>

namespace agentd::models {
namespace {

using config::Field;

constexpr int k_most_times = 1000;
constexpr int k_most_tokens = 1'000'000'000;

Trouble read_failure(const Field& field) {
  const Strings names = {"unavailable", "rate_limited", "no_credit", "unauthorized",
                         "too_long",    "bad_request",  "cut_short"};
  const auto found = std::ranges::find(names, lower(field.text()));
  if (field.has_value() && found == names.end()) {
    field.fail_choice("failure", names);
  }
  return field.has_value() ? static_cast<Trouble>(found - names.begin() + 1) : Trouble::none;
}

void read_call(const Field& field, ScriptedReply& reply) {
  if (field["tool"].text().empty()) {
    field.fail("invalid_value", R"(a call needs a "tool")");
  }
  const Field arguments = field["arguments"];
  reply.has_typed_arguments = reply.has_typed_arguments && !arguments.json().is_string();
  reply.calls.push_back(
      {.name = field["tool"].text(),
       .arguments = arguments.json().is_structured() ? dump_json(arguments.json()) : arguments.text("{}")});
}

ScriptedReply read_reply(const Field& field, const std::string& place) {
  if (!field.is_map()) {
    return {.place = place, .text = field.text()};
  }
  field.allow_only({"text", "tool", "arguments", "calls", "fail", "expect", "times", "delay", "usage"});
  ScriptedReply reply{.place = place,
                      .text = field["text"].text(),
                      .failure = read_failure(field["fail"]),
                      .expects = field["expect"].texts(),
                      .times = field["times"].integer(1, k_most_times, 1),
                      .delay = field["delay"].duration({})};
  if (field["tool"].exists() || field["arguments"].exists()) {
    read_call(field, reply);
  }
  for (const Field& call : field["calls"].items()) {
    call.allow_only({"tool", "arguments"});
    read_call(call, reply);
  }
  const Field usage = field["usage"];
  reply.reports_usage = usage.is_map() || lower(usage.text()) != "none";
  if (usage.has_value() && reply.reports_usage) {
    usage.allow_only({"input", "output"});
    reply.usage = {.input_tokens = usage["input"].integer(0, k_most_tokens, 0),
                   .output_tokens = usage["output"].integer(0, k_most_tokens, 0)};
  }
  return reply;
}

std::vector<ScriptedReply> read_replies(const Field& field, const std::string& part) {
  std::vector<ScriptedReply> replies;
  for (const Field& item : field.items()) {
    replies.push_back(read_reply(item, fmt::format("reply {}{}", replies.size() + 1, part)));
  }
  if (replies.empty()) {
    field.fail("invalid_value", "a script needs at least one reply");
  }
  return replies;
}

ScriptPart read_part(const Field& field, std::size_t number) {
  field.allow_only({"role", "when", "unless", "replies"});
  Strings roles = {"chat", "summary"};
  for (const std::string& role : names_of<core::Role>()) {
    roles.push_back(lower(role));
  }
  const std::string role = lower(field["role"].text());
  if (!role.empty() && !contains(roles, role)) {
    field["role"].fail_choice("role", roles);
  }
  return {role, field["when"].texts(), field["unless"].texts(),
          read_replies(field["replies"], fmt::format(" of part {}", number))};
}

/// YAML's scalars are all text, where a model would write a number or a boolean.
Json typed(Json value, const Json& schema) {
  if (value.is_string() && contains({"integer", "number", "boolean"}, text_member(schema, "type"))) {
    const Json parsed = json_or_null(value.get<std::string>());
    return parsed.is_number() || parsed.is_boolean() ? parsed : value;
  }
  for (auto item = value.begin(); value.is_structured() && item != value.end(); ++item) {
    *item = typed(*item, value.is_array() ? member(schema, "items") : member(member(schema, "properties"), item.key()));
  }
  return value;
}

std::string whole_text(const Request& request) {
  std::string text = request.system;
  for (const core::Message& message : request.messages) {
    text += "\n" + message.text;
  }
  return text;
}

core::Message message_for(const ScriptedReply& scripted, int number, const Request& request) {
  const auto newest_first = request.messages | std::views::reverse;
  const auto result = std::ranges::find(newest_first, core::Speaker::tool, &core::Message::role);
  core::Message message{.text =
                            replace_all(scripted.text, "{{result}}", result == newest_first.end() ? "" : result->text)};
  std::string written = message.text;
  for (core::ToolRequest call : scripted.calls) {
    const auto tool = std::ranges::find(request.tools, call.name, &ToolSpec::name);
    if (scripted.has_typed_arguments && tool != request.tools.end()) {
      call.arguments = dump_json(typed(parse_json(call.arguments), schema_of(*tool)));
    }
    call.id = fmt::format("call_{}_{}", number, message.tool_calls.size() + 1);
    written += call.arguments;
    message.tool_calls.push_back(std::move(call));
  }
  if (scripted.reports_usage) {
    message.usage = scripted.usage.value_or(core::Usage{.input_tokens = core::estimate_tokens(whole_text(request)),
                                                        .output_tokens = core::estimate_tokens(written)});
    message.usage->cost_usd = 0;
  }
  return message;
}

struct Players {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<ScriptPlayer>> by_id;
};

Players& players() {
  static Players all;
  return all;
}

std::shared_ptr<ScriptPlayer> player_with(const std::string& id) {
  const std::lock_guard lock(players().mutex);
  auto player = players().by_id[id].lock();
  if (!player) {
    throw conflict("request_refused", "its script ended with its evaluation");
  }
  return player;
}

} // namespace

Script read_script(const Field& field) {
  const std::vector<Field> items = field.items();
  if (std::ranges::none_of(items, [](const Field& item) { return item.is_map() && item["replies"].exists(); })) {
    return {{{.replies = read_replies(field, "")}}};
  }
  Script script;
  for (const Field& item : items) {
    script.parts.push_back(read_part(item, script.parts.size() + 1));
  }
  return script;
}

ScriptPlayer::ScriptPlayer(std::shared_ptr<const Script> script) : m_script(std::move(script)), m_id(random_token()) {}

std::shared_ptr<ScriptPlayer> ScriptPlayer::start(std::shared_ptr<const Script> script) {
  auto player = std::make_shared<ScriptPlayer>(std::move(script));
  const std::lock_guard lock(players().mutex);
  std::erase_if(players().by_id, [](const auto& entry) { return entry.second.expired(); });
  players().by_id[player->id()] = player;
  return player;
}

void ScriptPlayer::refuse(const std::string& problem) {
  append_new(m_problems, {problem});
  throw conflict("request_refused", problem);
}

std::pair<const ScriptedReply*, int> ScriptPlayer::next(const std::string& role, const Request& request) {
  const core::Message& first = request.messages.at(0);
  const auto is_in_first = [&](const std::string& text) { return first.text.find(text) != std::string::npos; };
  const std::string asker = first.task_id.empty() ? role : fmt::format("{} ({})", first.task_id, role);
  const std::lock_guard lock(m_mutex);
  Place& place = m_places[{asker, first.task_id.empty() ? first.text : ""}];
  for (const ScriptPart& part : m_script->parts) {
    if (place.part == nullptr && (part.role.empty() || part.role == role) &&
        std::ranges::all_of(part.when, is_in_first) && std::ranges::none_of(part.unless, is_in_first)) {
      place.part = &part;
    }
  }
  if (place.part == nullptr) {
    refuse("the script has no part for " + asker);
  }
  int left = ++place.calls;
  for (const ScriptedReply& reply : place.part->replies) {
    if ((left -= reply.times) > 0) {
      continue;
    }
    for (const std::string& expected : reply.expects) {
      if (whole_text(request).find(expected) == std::string::npos) {
        refuse(fmt::format(R"({} expects "{}", which the request lacks)", reply.place, head(expected, 200)));
      }
    }
    ++m_given[&reply];
    return {&reply, place.calls};
  }
  refuse("the script has no more replies for " + asker);
}

Reply ScriptPlayer::answer(const Model& model, const Request& request, const Listener& listener,
                           const std::stop_token& stop) {
  Reply reply;
  try {
    const auto player = player_with(model.provider->script);
    const auto [scripted, number] = player->next(model.role, request);
    platform::pause_for(reply.duration = scripted->delay, stop);
    reply.trouble = stop.stop_requested() ? Trouble::stopped : scripted->failure;
    if (reply.trouble == Trouble::none) {
      reply.message = message_for(*scripted, number, request);
      listener.on_bytes();
      listener.on_text(reply.message.text);
    } else {
      reply.reason = fmt::format("{} failed at {}: {}", model.id, scripted->place, name_of(reply.trouble));
      reply.retry_after = Millis(0);
    }
  } catch (const Error& error) {
    reply = {.trouble = Trouble::bad_request, .reason = error.what()};
  }
  reply.message.role = core::Speaker::assistant;
  reply.message.model = model.id;
  return reply;
}

bool ScriptPlayer::injects_failures() const {
  return std::ranges::any_of(m_script->parts, [](const ScriptPart& part) {
    return std::ranges::any_of(part.replies, [](const ScriptedReply& reply) { return reply.failure != Trouble::none; });
  });
}

Strings ScriptPlayer::unfired_failures() const {
  const std::lock_guard lock(m_mutex);
  Strings unfired;
  for (const ScriptPart& part : m_script->parts) {
    for (const ScriptedReply& reply : part.replies) {
      if (const int given = m_given.contains(&reply) ? m_given.at(&reply) : 0;
          reply.failure != Trouble::none && given < reply.times) {
        unfired.push_back(fmt::format("the failure in {} fired {} of {} times", reply.place, given, reply.times));
      }
    }
  }
  return unfired;
}

Strings ScriptPlayer::problems() const {
  const std::lock_guard lock(m_mutex);
  return m_problems;
}

} // namespace agentd::models
