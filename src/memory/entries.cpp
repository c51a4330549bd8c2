#include "agentd/memory/entries.hpp"

#include "agentd/memory/screening.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/crypto.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::memory {
namespace {

constexpr std::size_t k_longest_entry = 1000;

/// Without a bullet, and without a date and origin, which a model may copy or make up.
std::string bare_line(std::string text) {
  static const RE2 blanks(R"([\p{Cc}\p{Z}]+)");
  static const RE2 label(R"(^ ?(?:[-*] )?(?:\[\d{4}-\d\d-\d\d[^\]]*\] ?)*)");
  RE2::GlobalReplace(&text, blanks, " ");
  RE2::Replace(&text, label, "");
  return std::string(trim(text));
}

/// The same for two entries that differ only in case, spacing or their last stop.
std::string gist_of(const std::string& line) {
  static const RE2 trifles(" |[.!。！]+$");
  std::string gist = lower(bare_line(line));
  RE2::GlobalReplace(&gist, trifles, "");
  return gist;
}

bool repeats(const std::string& text, const std::string& file_text) {
  const std::string gist = gist_of(text);
  return std::ranges::any_of(split(file_text, '\n'), [&](const std::string& line) { return gist_of(line) == gist; });
}

/// HELD.md has the file's name before each entry.
std::optional<HeldEntry> as_held(const std::string& line) {
  static const RE2 form(R"((MEMORY\.md|USER\.md|HISTORY\.md): - (.+))");
  HeldEntry entry{.id = sha256_hex(line).substr(0, 8)};
  return RE2::FullMatch(line, form, &entry.file, &entry.text) ? std::optional(entry) : std::nullopt;
}

std::vector<HeldEntry> held_in(const std::string& text) {
  std::vector<HeldEntry> entries;
  for (const std::string& line : split(text, '\n')) {
    if (const auto entry = as_held(line)) {
      entries.push_back(*entry);
    }
  }
  return entries;
}

std::string checked_text(const std::string& written, const Secrets& secrets) {
  if (written.size() > k_longest_entry) {
    throw bad_input("entry_too_long", fmt::format("an entry may take at most {} bytes", k_longest_entry));
  }
  if (!is_utf8_text(written)) {
    throw bad_input("invalid_entry", "an entry must be UTF-8 text");
  }
  std::string text = bare_line(written);
  if (text.empty()) {
    throw bad_input("empty_entry", "there is no text to remember");
  }
  // One that was masked on its way here is of no use either.
  if (without_secrets(text, secrets).find(k_hidden) != std::string::npos) {
    throw bad_input("holds_secret",
                    "this seems to hold a key or a password, which memory never stores; say where it is kept instead");
  }
  return text;
}

} // namespace

std::string entry_line(const std::string& origin, const std::string& text) {
  return fmt::format("- [{} {}] {}\n", platform::timestamp().substr(0, 10), printable_line(head(origin, 60)), text);
}

Fate add_entry(const fs::path& agent_folder, const Entry& entry, const std::string& origin, const Secrets& secrets) {
  const std::string text = checked_text(entry.text, secrets);
  const MemoryEdit edit(agent_folder);
  if (repeats(text, edit.read(entry.file))) {
    return Fate::repeated;
  }
  if (origin == k_by_user || !looks_injected(text)) {
    edit.append(entry.file, entry_line(origin, text));
    return Fate::stored;
  }
  if (std::ranges::none_of(held_in(edit.read(k_held)),
                           [&](const HeldEntry& held) { return repeats(text, held.text); })) {
    edit.append(k_held, entry.file + ": " + entry_line(origin, text));
  }
  return Fate::held;
}

std::vector<HeldEntry> held_entries(const fs::path& agent_folder, const Secrets& secrets) {
  return held_in(read_memory(agent_folder, k_held, secrets).text);
}

HeldEntry settle_held(const fs::path& agent_folder, const std::string& id, Verdict verdict, const Secrets& secrets) {
  const MemoryEdit edit(agent_folder);
  const std::vector<HeldEntry> entries = held_entries(agent_folder, secrets);
  const auto entry = std::ranges::find(entries, lower(id), &HeldEntry::id);
  if (entry == entries.end()) {
    throw not_found("unknown_entry", fmt::format(R"(no entry "{}" is held back)", head(id, 80)));
  }
  if (verdict == Verdict::accept && !repeats(entry->text, edit.read(entry->file))) {
    edit.append(entry->file, "- " + entry->text + "\n");
  }
  edit.update(k_held, [&](const std::string& text) {
    std::string rest;
    for (const std::string& line : split(without_secrets(text, secrets), '\n')) {
      rest += as_held(line).value_or(HeldEntry()).id == entry->id ? "" : line + "\n";
    }
    return rest;
  });
  return *entry;
}

} // namespace agentd::memory
