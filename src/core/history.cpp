#include "agentd/core/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace agentd::core {
namespace {

constexpr std::size_t k_kept_of_trimmed = 200;
constexpr std::size_t k_longest_in_transcript = 4000;
constexpr std::size_t k_repeats = 3;
constexpr std::size_t k_longest_cycle = 3;
constexpr int k_most_failed_rounds = 5;

bool is_mark(const Message& message) {
  return message.role == Speaker::trim || message.role == Speaker::summary;
}

bool is_final(const Message& message) {
  return message.role == Speaker::assistant && message.tool_calls.empty();
}

const Message* last_mark(const Messages& history, Speaker role) {
  const auto mark =
      std::find_if(history.rbegin(), history.rend(), [&](const Message& one) { return one.role == role; });
  return mark == history.rend() ? nullptr : &*mark;
}

/// How many messages from the start a mark applies to.
std::size_t reach_of(const Message* mark, const Messages& history) {
  const auto last = mark == nullptr ? history.end() : std::ranges::find(history, mark->covers, &Message::id);
  return last == history.end() ? 0 : last - history.begin() + 1;
}

/// The place of the question or card that is being worked on, as against a note that came later. A question is stored
/// before any attempt; a card's prompt opens each attempt.
std::size_t last_request(const Messages& history) {
  const auto task = std::ranges::find(history, history.back().task_id, &Message::task_id);
  const auto request =
      task->attempt == 0 ? task : std::ranges::find(task, history.end(), history.back().attempt, &Message::attempt);
  return request - history.begin();
}

Message trimmed(Message message) {
  if (message.role == Speaker::tool && message.text.size() > 2 * k_kept_of_trimmed) {
    message.text =
        head(message.text, k_kept_of_trimmed) + "\n[The rest was dropped to save room. Call again if you need it.]";
  }
  return message;
}

/// Gives the last round the results that a crash kept from being stored.
void close_round(Messages& context) {
  const auto reply =
      std::find_if(context.rbegin(), context.rend(), [](const Message& one) { return one.role != Speaker::tool; });
  if (reply == context.rend()) {
    return;
  }
  Messages missing;
  for (const ToolRequest& call :
       std::span(reply->tool_calls)
           .subspan(std::min<std::size_t>(reply - context.rbegin(), reply->tool_calls.size()))) {
    missing.push_back({.task_id = reply->task_id,
                       .role = Speaker::tool,
                       .text = "tool_result_missing: agentd was interrupted, so this may or may not have been done. "
                               "Check before you repeat it.",
                       .tool_call_id = call.id,
                       .tool_name = call.name,
                       .error = "tool_result_missing"});
  }
  context.insert(context.end(), missing.begin(), missing.end());
}

bool is_broken_off(const Message& message) {
  return message.role == Speaker::assistant && !message.error.empty();
}

void append(Messages& context, Message message) {
  if (message.role != Speaker::tool) {
    close_round(context);
  }
  if (!context.empty() && context.back().task_id == message.task_id && is_broken_off(context.back())) {
    context.pop_back(); // It was tried again.
  }
  if (!context.empty() && !context.back().task_id.empty() && context.back().task_id != message.task_id &&
      !is_final(context.back())) {
    // Otherwise the model would take up a request that the user has stopped.
    context.push_back({.role = Speaker::assistant, .text = "(This turn ended before I had answered.)"});
  }
  context.push_back(std::move(message));
}

std::int64_t estimate(const Message& message) {
  std::int64_t tokens = 4 + estimate_tokens(message.text) + estimate_tokens(message.reasoning);
  for (const ToolRequest& call : message.tool_calls) {
    tokens += 8 + estimate_tokens(call.arguments);
  }
  return tokens;
}

std::int64_t estimate(std::span<const Message> messages) {
  std::int64_t tokens = 0;
  for (const Message& message : messages) {
    tokens += estimate(message);
  }
  return tokens;
}

/// The size of the next request: what the provider reported for the last one, and an estimate of what came since.
/// Without a report it is all estimated, `fixed` being that of the instructions and tools.
std::int64_t context_tokens(const Messages& history, std::int64_t fixed) {
  for (std::size_t at = history.size(); at-- > 0 && !is_mark(history[at]);) {
    if (const auto& usage = history[at].usage; usage && usage->input_tokens > 0) {
      return usage->input_tokens + usage->output_tokens + estimate(std::span(history).subspan(at + 1));
    }
  }
  return fixed + estimate(context_of(history));
}

/// Where the messages start that are kept as they are: about `room` tokens, and no less than the last round.
std::size_t start_of_tail(const Messages& context, double room) {
  std::size_t start = context.size();
  for (std::size_t at = context.size(); at-- > 0;) {
    room -= static_cast<double>(estimate(context[at]));
    if (room < 0 && start < context.size()) {
      break;
    }
    start = context[at].role == Speaker::tool ? start : at;
  }
  return start;
}

std::string shortened(const std::string& text, std::size_t bytes) {
  return text.size() <= bytes ? text : head(text, bytes / 2) + tail(text, bytes / 2);
}

} // namespace

Messages context_of(const Messages& history) {
  const Message* const summary = last_mark(history, Speaker::summary);
  const std::size_t summarised = reach_of(summary, history);
  const std::size_t trimmed_up_to = reach_of(last_mark(history, Speaker::trim), history);
  Messages context;
  if (summarised > 0) {
    context.push_back({.text = "A summary of the earlier conversation, which no longer fits:\n\n" + summary->text});
    if (const std::size_t request = last_request(history); request < summarised) {
      context.emplace_back(history[request]).id = 0; // Out of its place, so no mark may name it.
    }
  }
  for (std::size_t at = summarised; at < history.size(); ++at) {
    if (!is_mark(history[at])) {
      append(context, at < trimmed_up_to ? trimmed(history[at]) : history[at]);
    }
  }
  close_round(context);
  if (!context.empty() && is_broken_off(context.back())) {
    context.pop_back();
  }
  return context;
}

bool is_answered(const Messages& history) {
  return !history.empty() && is_final(history.back()) && history.back().error.empty();
}

std::int64_t estimate_tokens(std::string_view text) {
  const auto ascii = std::ranges::count_if(text, [](unsigned char byte) { return byte < 0x80; });
  const auto others = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xC0; });
  return ((ascii * 2) + 6) / 7 + others;
}

Compaction plan_compaction(const Messages& history, std::int64_t fixed, std::int64_t window, bool refused) {
  const auto size = static_cast<double>(context_tokens(history, fixed));
  const auto room = static_cast<double>(window);
  if (!refused && size < room * 0.75) {
    return {};
  }
  Messages older = context_of(history);
  // Estimates only share out the size that was reported.
  const double scale = std::max(1.0, (size - static_cast<double>(fixed)) / static_cast<double>(estimate(older) + 1));
  const bool asks = !older.empty() && older.back().role == Speaker::user;
  older.resize(refused ? older.size() - (asks ? 1 : 0) : start_of_tail(older, room / 4 / scale));

  const auto last = std::find_if(older.rbegin(), older.rend(), [](const Message& one) { return one.id != 0; });
  const std::int64_t request = history.empty() ? 0 : history[last_request(history)].id;
  const auto gain = static_cast<double>(estimate(older));
  if (last == older.rend() || (older.size() == 1 && last->id == request) || (!refused && gain * scale < room / 10)) {
    return {};
  }
  double saved = 0;
  for (const Message& message : older) {
    saved += static_cast<double>(estimate(message) - estimate(trimmed(message)));
  }
  const std::int64_t covers = last->id;
  return {std::move(older), covers, !refused && size - (saved * scale) < room / 2};
}

Strings transcript_parts(const Messages& messages, std::int64_t tokens) {
  const auto longest = static_cast<std::size_t>(tokens);
  Strings parts = {""};
  std::int64_t filled = 0;
  for (const Message& message : messages) {
    const bool is_tool = message.role == Speaker::tool;
    std::string text = fmt::format("[{}] {}\n", is_tool ? "result of " + message.tool_name : name_of(message.role),
                                   is_tool ? shortened(message.text, k_longest_in_transcript) : message.text);
    for (const ToolRequest& call : message.tool_calls) {
      text += fmt::format("[call of {}] {}\n", call.name, shortened(call.arguments, k_longest_in_transcript));
    }
    text = shortened(text, 2 * longest);
    const std::int64_t size = estimate_tokens(text);
    if (filled > 0 && filled + size > tokens) {
      parts.emplace_back();
      filled = 0;
    }
    parts.back() += text + "\n";
    filled += size;
  }
  return parts;
}

void ProgressWatch::see(const ToolRequest& call, bool failed, bool took_long) {
  m_round_had_success = m_round_had_success || !failed;
  if (took_long && !failed) {
    m_calls.clear();
    return;
  }
  m_calls.push_back(call.name + " " + call.arguments);
  if (m_calls.size() > k_repeats * k_longest_cycle) {
    m_calls.erase(m_calls.begin());
  }
  for (std::size_t cycle = 1; cycle * k_repeats <= m_calls.size() && m_repeated.empty(); ++cycle) {
    const std::span recent = std::span(m_calls).last(cycle * k_repeats);
    if (std::ranges::equal(recent.subspan(cycle), recent.first(recent.size() - cycle))) {
      m_repeated = cycle == 1 ? "the same call of " + call.name : fmt::format("the same {} calls", cycle);
    }
  }
}

std::string ProgressWatch::end_round() {
  m_failed_rounds = std::exchange(m_round_had_success, false) ? 0 : m_failed_rounds + 1;
  if (!m_repeated.empty()) {
    return fmt::format("it made {} {} times in a row", m_repeated, k_repeats);
  }
  return m_failed_rounds < k_most_failed_rounds
             ? ""
             : fmt::format("every tool call failed in {} rounds in a row", m_failed_rounds);
}

} // namespace agentd::core
