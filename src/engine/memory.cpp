#include "agentd/engine/memory.hpp"

#include "agentd/core/json.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/util/json.hpp"

#include <ranges>

namespace agentd::engine {
namespace {

constexpr const char* k_memory_file = "MEMORY.md";
constexpr const char* k_written_setting = "last_note_written";
constexpr std::size_t k_notes_per_card = 8;
constexpr std::size_t k_note_bytes_per_card = 500;
constexpr std::size_t k_file_tail_bytes = 65536;

Strings decisions_in(RunEdit& edit) {
  Strings decisions;
  for (const core::Approval& approval : edit.transaction.approvals(edit.run.id)) {
    if (approval.status != core::ApprovalStatus::pending) {
      decisions.push_back(fmt::format("{}: {}", approval.describe(), name_of(approval.status)));
    }
  }
  for (const core::Waiver& waiver : edit.run.waivers) {
    decisions.push_back(fmt::format("waived {}: {}", name_of(waiver.gate), waiver.reason));
  }
  for (const core::Acceptance& acceptance : edit.run.acceptances) {
    decisions.push_back(fmt::format("accepted {}: {}", join_some(acceptance.paths, 3), acceptance.reason));
  }
  for (const core::Finding& finding : edit.transaction.findings(edit.run.id)) {
    if (finding.status != core::FindingStatus::resolved) {
      decisions.push_back(finding.status == core::FindingStatus::open
                              ? "left open " + finding.headline()
                              : "dismissed " + finding.headline() + ": " + finding.reason);
    }
  }
  return decisions;
}

/// A link is not followed: a repository could point it at any of the user's files.
bool is_plain_file(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(fs::symlink_status(file, ignored));
}

} // namespace

Strings memory_file_lines(const fs::path& checkout, std::size_t most) {
  const fs::path file = checkout / k_memory_file;
  if (!is_plain_file(file)) {
    return {};
  }
  const std::size_t size = fs::file_size(file);
  const std::size_t start = size - std::min(size, k_file_tail_bytes);
  const std::string text = replace_all(platform::read_range(file, start, k_file_tail_bytes), k_byte_order_mark, "");
  if (text.find('\0') != std::string::npos) {
    throw bad_input("memory_file_unusable", "MEMORY.md is left out: it seems to be UTF-16, so save it as UTF-8");
  }
  Strings lines;
  for (const std::string& written : split(start == 0 ? text : text.substr(text.find('\n') + 1), '\n')) {
    const std::string_view line = trim(written);
    if (!line.empty() && !line.starts_with('#')) {
      lines.emplace_back(line.substr(line.starts_with("- ") ? 2 : 0));
    }
  }
  lines.erase(lines.begin(), lines.end() - static_cast<std::ptrdiff_t>(std::min(most, lines.size())));
  return lines;
}

Strings recent_notes(store::Reader& reader, const fs::path& checkout) {
  Strings notes;
  try {
    notes = memory_file_lines(checkout, k_notes_per_card);
  } catch (const Error&) {
    notes.clear(); // Work goes on without it; listing the notes says why.
  }
  const auto stored = reader.notes(store::k_newest, k_notes_per_card);
  for (const core::Note& note : std::views::reverse(stored)) {
    std::erase_if(notes, [&](const std::string& line) { return line.ends_with("] " + note.text); });
    notes.push_back(note.text);
  }
  for (std::string& note : notes) {
    note = head(note, k_note_bytes_per_card);
  }
  return notes;
}

core::Note add_note(store::Transaction& transaction, const std::string& text, const std::string& origin) {
  core::Note note{0, printable_line(text), origin, platform::timestamp()};
  transaction.add_note(note);
  transaction.emit("note.added", "", "", note);
  return note;
}

void note_outcome(RunEdit& edit) {
  const core::Run& run = edit.run;
  if (edit.state.tasks.size() == 0) {
    return;
  }
  Strings parts = {fmt::format("run {} {}: {}", run.id, name_of(run.status), head(run.title, 200))};
  if (!run.reason.empty()) {
    parts.push_back(head(run.reason, 200));
  }
  append_new(parts, decisions_in(edit));
  add_note(edit.transaction, head(join(parts, " | "), k_longest_note), run.id);
}

std::string write_memory_file(Engine& engine) {
  const std::lock_guard no_run_opens(engine.locks().opening);
  std::string open_run;
  const auto unwritten = engine.store().read([&](store::Reader& reader) {
    for (const core::RunStatus status : {core::RunStatus::running, core::RunStatus::waiting}) {
      for (const core::Run& run : reader.runs(store::k_newest, store::k_no_limit, status)) {
        open_run = run.in_checkout() ? run.id : open_run;
      }
    }
    const auto newest = reader.notes(store::k_newest, 1);
    return reader.notes(store::k_newest,
                        newest.empty() ? 0 : newest.front().id - std::atoll(reader.setting(k_written_setting).c_str()));
  });
  if (!open_run.empty() || unwritten.empty()) {
    return open_run;
  }
  const fs::path file = engine.repository().root / k_memory_file;
  std::string text = "# Project Memory\n\n";
  if (fs::exists(fs::symlink_status(file))) {
    if (!is_plain_file(file)) {
      throw conflict("memory_file_unusable",
                     fmt::format("{} is not a plain file, so notes are not written to it", file.string()));
    }
    text = fs::is_empty(file) || platform::read_range(file, fs::file_size(file) - 1, 1) == "\n" ? "" : "\n";
  }
  for (const core::Note& note : std::views::reverse(unwritten)) {
    text += fmt::format("- [{}] {}\n", note.created_at, note.text);
  }
  platform::open_for_append(file).write(text);
  engine.store().write([&](store::Transaction& transaction) {
    transaction.save_setting(k_written_setting, std::to_string(unwritten.front().id));
  });
  return "";
}

} // namespace agentd::engine
