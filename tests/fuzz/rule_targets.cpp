// The small languages: paths, times, shell lines, patches, addresses and reports.
#include "agentd/config/reports.hpp"
#include "agentd/core/citations.hpp"
#include "agentd/core/commands.hpp"
#include "agentd/core/cron.hpp"
#include "agentd/core/file_uses.hpp"
#include "agentd/core/glob.hpp"
#include "agentd/core/markdown.hpp"
#include "agentd/http/message.hpp"
#include "agentd/tools/patch.hpp"
#include "agentd/tools/text_edit.hpp"
#include "agentd/tools/web_address.hpp"
#include "agentd/util/duration.hpp"
#include "target.hpp"

#include <algorithm>

namespace agentd::fuzz {
namespace {

/// Two patterns and a path.
void glob(std::string_view input) {
  const std::string pattern = take_part(input);
  const core::Glob left(pattern);
  const core::Glob right(take_part(input));
  const std::string path = core::resolve_inside(input).value_or("");
  expect(!contains(split(path, '/'), ".."));
  expect(left.overlaps(left) && left.overlaps(right) == right.overlaps(left));
  if (left.matches(path)) {
    expect(left.matches(path + "/below"));
    expect(!right.matches(path) || left.overlaps(right));
  }
  // A card stores the tidy form, which must mean the same.
  expect_accepted([&] { expect(core::Glob(core::tidy_pattern(pattern)).matches(path) == left.matches(path)); });
}

void cron(std::string_view input) {
  const core::Cron times(input);
  const absl::CivilMinute start(2096, 2, 28, 23, 59); // 2100 is no leap year.
  expect_accepted([&] {
    const absl::CivilMinute next = times.first_after(start);
    expect(next > start && times.first_after(next) > next);
    expect(times.first_after(next - 1) == next && times.first_after(start + (next - start) / 2) == next);
  });
}

void duration(std::string_view input) {
  if (const auto read = parse_duration(input)) {
    const std::string written = format_duration(*read);
    const auto again = parse_duration(written);
    expect(read->count() >= 0 && again && format_duration(*again) == written);
  }
}

void shell_line(std::string_view input) {
  if (input.find('\0') == std::string_view::npos) {
    const auto quoted = core::parse_shell_line("echo " + shell_quote(input)).commands;
    expect(quoted.size() == 1 && quoted[0].words.size() == 2 && quoted[0].words[1].text == input);
  }
  const bool is_allowed = core::problem_with_command(input, {"git status", "echo", "cat"}, {"rm"}).empty();
  expect(!is_allowed || core::parse_shell_line(input).unclear.empty());
  for (const core::SimpleCommand& command : core::commands_in(input)) {
    expect(!is_allowed || command.words.empty() || command.words[0].text != "rm");
  }
  core::files_in_command(input);
}

/// A patch and a file's content.
void patch(std::string_view input) {
  const std::string text = take_part(input);
  const std::vector<core::FileUse> guarded = core::files_in_patch(text);
  const auto is_guarded = [&](const std::string& path) {
    return path.empty() || std::ranges::count(guarded, path, &core::FileUse::path) > 0;
  };
  const std::string content = std::string(input) + "\n";
  for (const tools::FilePatch& file : tools::parse_patch(text)) {
    expect(is_guarded(file.path) && is_guarded(file.moved_to));
    auto lines = std::ranges::count(content, '\n');
    for (const tools::Hunk& hunk : file.hunks) {
      for (const std::string& line : hunk.lines) {
        lines += line.front() == '+' ? 1 : line.front() == '-' ? -1 : 0;
      }
    }
    const std::string patched = tools::apply_hunks(content, file);
    expect(std::ranges::count(patched, '\n') == lines && (!file.hunks.empty() || patched == content));
  }
}

/// What to replace, with what, and in what.
void replacement(std::string_view input) {
  const std::string from = take_part(input);
  const std::string to = take_part(input);
  if (from.empty()) {
    return;
  }
  const tools::Replaced replaced = tools::replace_text(input, from, to);
  expect(replaced.count > 0 || replaced.content == input);
  if (join({from, to, std::string(input)}).find_first_of("\r\xEF") == std::string::npos) {
    expect(replaced.content == replace_all(input, from, to));
  }
}

void address(std::string_view input) {
  if (const auto read = tools::read_web_address(input, "https://example.com/a/b")) {
    // The host that was judged is the one in the URL that is fetched.
    const auto again = tools::read_web_address(read->url);
    expect(again && again->host == read->host && again->port == read->port);
  }
  expect_accepted([&] { expect(http::parse_target("/?q=" + http::escape(input)).query.at("q") == input); });
  core::normalize_url(input);
  core::domain_of(input);
  http::parse_target(input);
}

void citations(std::string_view input) {
  const std::vector<core::Evidence> evidence = {
      {.id = "E1", .title = "Tides", .url = "https://example.com/tides", .snippet = "the moon moves the sea"},
      {.id = "E2", .title = "Winds", .url = "https://example.com/winds"}};
  const core::CitationCheck check = core::check_citations(input, evidence);
  expect(check.grounded_findings <= check.findings);
  expect(!check.passed() || (check.unknown.empty() && check.grounded_findings == check.findings));
  for (const core::CitationMark& mark : core::citation_marks(input)) {
    expect(mark.begin < mark.end && mark.end <= input.size());
  }
  const std::string html = lower(core::Markdown(input).html());
  for (const char* active : {"<script", "<img", "href=\"javascript:"}) {
    expect(html.find(active) == std::string::npos);
  }
}

void final_message(std::string_view input) {
  config::read_final_message(input, "/work");
}

} // namespace

Targets rule_targets() {
  return {{"glob", glob},
          {"cron", cron},
          {"duration", duration},
          {"patch", patch},
          {"replacement", replacement},
          {"shell_line", shell_line},
          {"address", address},
          {"citations", citations},
          {"final_message", final_message}};
}

} // namespace agentd::fuzz
