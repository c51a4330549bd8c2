#include "agentd/config/field.hpp"
#include "agentd/memory/consolidation.hpp"
#include "agentd/memory/entries.hpp"
#include "agentd/memory/screening.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/log.hpp"

#include <ranges>

namespace agentd::memory {
namespace {

constexpr std::size_t k_bytes_per_message = 2000;
constexpr std::size_t k_transcript_bytes = 24U << 10U;
constexpr std::size_t k_known_bytes = 12U << 10U;
constexpr std::size_t k_reply_bytes = 64U << 10U;
constexpr std::size_t k_most_entries = 20; ///< For each file, at one time.
constexpr int k_most_objects_tried = 100;

const std::map<std::string, std::string>& files_by_key() {
  static const std::map<std::string, std::string> files = {
      {"memory_facts", k_facts}, {"user_notes", k_user}, {"history", k_history}};
  return files;
}

/// The latest of what the user and the agent said. What tools returned is left out, as anybody may have written it.
std::string transcript_of(const std::vector<core::Message>& messages, const Secrets& secrets) {
  std::string transcript;
  for (const core::Message& message : std::views::reverse(messages)) {
    const bool is_talk = message.role == core::Speaker::user || message.role == core::Speaker::assistant;
    if (is_talk && !trim(message.text).empty() && transcript.size() < k_transcript_bytes) {
      const std::string text = head(without_secrets(message.text, secrets), k_bytes_per_message);
      transcript.insert(0, dump_json({{name_of(message.role), text}}) + "\n");
    }
  }
  return transcript;
}

/// The text up to the brace that closes its first.
std::string_view balanced(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); at += is_quoted && text[at] == '\\' ? 2 : 1) {
    is_quoted = is_quoted != (text[at] == '"');
    depth += is_quoted ? 0 : text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    if (depth == 0) {
      return text.substr(0, at + 1);
    }
  }
  return "";
}

/// Nothing if it is not the object that was asked for. Read as YAML, it may have single quotes and trailing commas.
std::optional<std::vector<Entry>> entries_of(std::string_view object) {
  try {
    const auto document = config::Document::parse(std::string(object), "");
    const config::Field root(document);
    std::vector<Entry> entries;
    bool is_answer = root.is_map() && root.keys().empty();
    for (const auto& [key, file] : files_by_key()) {
      is_answer = is_answer || root[key].exists();
      const std::vector<config::Field> items = root[key].items();
      for (const config::Field& item : items | std::views::take(k_most_entries)) {
        entries.push_back(
            {file, item.is_map() ? item.either({"text", "fact", "note", "content"}).text() : item.text()});
      }
    }
    return is_answer ? std::optional(entries) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// The last object that has entries counts: a model may think aloud, or repeat the empty example, around it.
std::vector<Entry> entries_in(const std::string& whole_reply) {
  const std::string reply = tail(whole_reply, k_reply_bytes);
  std::optional<std::vector<Entry>> answer;
  std::size_t at = reply.find('{');
  for (int tried = 0; at != std::string::npos && tried < k_most_objects_tried; ++tried) {
    const std::string_view object = balanced(std::string_view(reply).substr(at));
    const auto entries = entries_of(object);
    answer = entries && (!answer || !entries->empty()) ? entries : answer;
    at = reply.find('{', at + (entries ? object.size() : 1));
  }
  if (!answer) {
    throw Error(ErrorKind::unavailable, "memory_reply_invalid", "the model did not answer with the JSON asked for");
  }
  return *answer;
}

/// One entry or file that fails does not stop the others.
void attempt(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    log::error(fmt::format("memory: {}", error.what()));
  }
}

} // namespace

int learn(const fs::path& agent_folder, const std::vector<core::Message>& messages, const std::string& origin,
          const Secrets& secrets, const Ask& ask) {
  const std::string transcript = transcript_of(messages, secrets);
  if (transcript.empty()) {
    return 0;
  }
  std::string known;
  for (const char* name : {k_facts, k_user}) {
    known += fmt::format("{}:\n{}\n", name, tail(read_memory(agent_folder, name, secrets).text, k_known_bytes));
  }
  const std::string reply = ask("memory", std::string(find_embedded("templates/prompts/memory-extract.md").value()),
                                known + "Messages:\n" + transcript);
  int added = 0;
  for (const Entry& entry : entries_in(reply)) {
    attempt([&] { added += add_entry(agent_folder, entry, origin, secrets) == Fate::stored ? 1 : 0; });
  }
  for (const char* name : {k_facts, k_user}) {
    attempt([&] { consolidate(agent_folder, name, secrets, ask); });
  }
  return added;
}

} // namespace agentd::memory
