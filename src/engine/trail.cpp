#include "agentd/engine/trail.hpp"

#include "agentd/core/json.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::engine {

AGENTD_JSON_FIELDS(Opening, run, cards, folder)
AGENTD_JSON_FIELDS(Outfit, instructions, guidance, memory, date, directory, tools, tool_tokens, model, window,
                   summary_window, max_steps, max_result_bytes)
AGENTD_JSON_FIELDS(Halt, status, code, reason, feedback, worth_retrying, stops_agent, question)
AGENTD_JSON_FIELDS(Trail, prompted_at, outfits, halt, studios, folder_before, folder_after)

namespace {

constexpr const char* k_trail_file = "trail.json";

std::string without_object_ids(std::string_view text) {
  constexpr std::string_view k_digits = "0123456789abcdef";
  std::string kept;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = std::min(text.find_first_of(k_digits, at), text.size());
    const std::size_t end = std::min(text.find_first_not_of(k_digits, start), text.size());
    kept += text.substr(at, start - at);
    kept += end - start == 40 || end - start == 64 ? "<id>" : text.substr(start, end - start);
    at = end;
  }
  return kept;
}

} // namespace

void save_opening(const fs::path& run_folder, const core::Run& run, const std::vector<core::Card>& cards) {
  platform::write_file(run_folder / k_opening_file, dump_json(Opening{run, cards, run_folder}));
}

Trail load_trail(const fs::path& attempt_folder) {
  const Json trail = Json::parse(platform::read_file(attempt_folder / k_trail_file).value_or(""), nullptr, false);
  return trail.is_object() ? trail.get<Trail>() : Trail();
}

void save_trail(const fs::path& attempt_folder, const Trail& trail) {
  platform::write_file(attempt_folder / k_trail_file, dump_json(trail));
}

std::string seal_of(const Json& attempt) {
  return sha256_hex(dump_json(
      Json::array({member(member(attempt, "audit"), "tree"), member(attempt, "result"), member(attempt, "decision")})));
}

std::string without_section(std::string text, std::string_view title) {
  if (const std::size_t start = text.find(fmt::format("\n## {}\n", title)); start != std::string::npos) {
    text.erase(start, std::min(text.find("\n## ", start + 1), text.size()) - start);
  }
  return text;
}

std::string steady_prompt(std::string_view text, const std::string& run_folder) {
  // As it is stored, which mends bytes that are not UTF-8.
  const std::string stored = Json::parse(dump_json(text));
  std::string steady = without_object_ids(run_folder.empty() ? stored : replace_all(stored, run_folder, "<run>"));
  if (steady.find("\n## The question\n") != std::string::npos) { // A thread is told of another run.
    steady = without_section(std::move(steady), "The result");
  }
  const bool is_for_planning = steady.find("\n## How to write a plan\n") != std::string::npos;
  return is_for_planning ? without_section(without_section(std::move(steady), "Studios"), "Schedules") : steady;
}

} // namespace agentd::engine
