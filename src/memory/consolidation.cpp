#include "agentd/memory/consolidation.hpp"

#include "agentd/memory/entries.hpp"
#include "agentd/memory/screening.hpp"
#include "agentd/util/embedded.hpp"

#include <algorithm>

namespace agentd::memory {
namespace {

constexpr std::size_t k_large_file = 12U << 10U;
constexpr std::size_t k_most_at_once = 32U << 10U;
constexpr std::size_t k_wanted_bytes = k_large_file / 2;

Error refusal(const std::string& name, std::string_view why) {
  return conflict("consolidation_refused", fmt::format("{} was not consolidated: {}", name, why));
}

/// Its items and headings, without a fence or the model's remarks.
std::string list_in(const std::string& reply) {
  std::string list;
  bool has_item = false;
  for (const std::string& line : split(plain_text(reply), '\n')) {
    const bool is_item = trim(line).starts_with("- ") || trim(line).starts_with("* ");
    list += is_item || line.starts_with('#') ? printable(line) + "\n" : "";
    has_item = has_item || is_item;
  }
  return has_item ? list : "";
}

std::string_view objection_to(const std::string& shorter, const std::string& old, const Secrets& secrets) {
  const auto suspects_in = [](const std::string& text) {
    return std::ranges::count_if(split(text, '\n'), looks_injected);
  };
  if (shorter.empty() || !is_utf8_text(shorter)) {
    return "the reply holds no list";
  }
  if (shorter.size() > old.size() * 3 / 4) {
    return "the reply is hardly shorter";
  }
  if (line_with_secret(shorter, secrets) > 0) {
    return "the reply holds a secret";
  }
  return suspects_in(shorter) > suspects_in(old) ? "the reply holds what looks like an injected instruction" : "";
}

std::string record_of(const std::string& name, const std::string& old, const std::string& shorter) {
  const Strings kept = split(shorter, '\n');
  std::string record = entry_line("consolidation", "Replaced in " + name + ":");
  for (const std::string& line : split(old, '\n')) {
    record += contains(kept, line) ? "" : "  " + line + "\n";
  }
  return record;
}

} // namespace

void consolidate(const fs::path& agent_folder, const std::string& name, const Secrets& secrets, const Ask& ask) {
  const std::string text = read_memory(agent_folder, name, secrets).text;
  if (text.size() <= k_large_file) {
    return;
  }
  std::string_view rest = text;
  const std::string old(take_lines(rest, k_most_at_once));
  const std::string system = fill_template(find_embedded("templates/prompts/memory-consolidate.md").value(),
                                           {{"file", name}, {"bytes", std::to_string(k_wanted_bytes)}});
  const std::string shorter = list_in(ask("consolidation", system, old));
  if (const std::string_view objection = objection_to(shorter, old, secrets); !objection.empty()) {
    throw refusal(name, objection);
  }

  const MemoryEdit edit(agent_folder);
  edit.update(name, [&](const std::string& present) {
    const std::string masked = without_secrets(present, secrets);
    if (!masked.starts_with(old)) {
      throw refusal(name, "it was edited meanwhile");
    }
    edit.append(k_history, record_of(name, old, shorter));
    return shorter + masked.substr(old.size());
  });
}

} // namespace agentd::memory
