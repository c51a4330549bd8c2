#include "agentd/config/reports.hpp"

#include "agentd/core/glob.hpp"
#include "agentd/util/json.hpp"

#include <limits>

namespace agentd::config {
namespace {

/// The severity that a line such as "- **[P1]** text" or "P1: text" starts with, and the text.
std::optional<std::pair<core::Severity, std::string>> leading_severity(std::string_view line) {
  const auto start = line.find_first_not_of(" \t-*#.)([0123456789");
  if (start == std::string_view::npos || line.size() < start + 4) {
    return std::nullopt;
  }
  const auto severity = from_name<core::Severity>(line.substr(start, 2));
  const auto text = line.find_first_not_of("]):*- ", start + 2);
  if (!severity || text == std::string_view::npos || trim(line.substr(start + 2, text - start - 2)).empty()) {
    return std::nullopt;
  }
  return std::pair(*severity, std::string(trim(line.substr(text))));
}

core::Severity read_severity(const Field& field) {
  static const std::map<std::string, core::Severity> words = {
      {"critical", core::Severity::p0}, {"blocker", core::Severity::p0}, {"high", core::Severity::p1},
      {"major", core::Severity::p1},    {"medium", core::Severity::p2},  {"low", core::Severity::p3},
      {"minor", core::Severity::p3},    {"info", core::Severity::p3}};
  const auto word = words.find(lower(field.text()));
  return word != words.end() ? word->second : field.choice("severity", core::Severity::p2);
}

/// Models often put an object where a text was asked for. It is kept, as JSON.
Strings read_notes(const Field& field) {
  Strings notes;
  for (const Field& item : field.items()) {
    if (std::string note = item.json().is_structured() ? dump_json(item.json()) : item.text(); !note.empty()) {
      notes.push_back(std::move(note));
    }
  }
  return notes;
}

/// Where the object that opens here ends, or the end of the text.
std::size_t end_of_object(std::string_view text, std::size_t open) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = open; at < text.size(); ++at) {
    if (text[at] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '{' || text[at] == '}') {
      if ((depth += text[at] == '{' ? 1 : -1) == 0) {
        return at + 1;
      }
    }
  }
  return text.size();
}

bool looks_like_report(std::string_view object) {
  std::string compact = lower(object);
  std::erase_if(compact, [](char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; });
  const Strings signs = {R"("summary":)", R"("findings":)", R"("status":"completed")", R"("status":"blocked")",
                         R"("status":"failed")"};
  return std::ranges::any_of(signs, [&](const std::string& sign) { return compact.find(sign) != std::string::npos; });
}

/// The last object that looks like a report. If that one is malformed it throws: read as prose, it would pass.
std::optional<Json> closing_object(std::string_view message) {
  std::string_view last;
  for (auto open = message.find('{'); open != std::string_view::npos; open = message.find('{', open + 1)) {
    if (trim(message.substr(open + 1, 200)).starts_with('"')) {
      const std::string_view object = message.substr(open, end_of_object(message, open) - open);
      last = looks_like_report(object) ? object : last;
      open += object.size() - 1;
    }
  }
  return last.empty() ? std::nullopt : std::optional(parse_json(last));
}

std::string read_reported_path(const Field& field, const fs::path& folder) {
  std::string path = replace_all(field.text(), "\\", "/");
  if (const std::string prefix = folder.string() + "/"; !folder.empty() && path.starts_with(prefix)) {
    path.erase(0, prefix.size());
  }
  return core::resolve_inside(path).value_or(path);
}

} // namespace

Strings read_reported_paths(const Field& field, const fs::path& folder) {
  Strings paths;
  for (const Field& item : field.items()) {
    if (std::string path = read_reported_path(item.is_map() ? item["path"] : item, folder); !path.empty()) {
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

core::Finding read_finding(const Field& field, const fs::path& folder) {
  core::Finding finding;
  if (!field.is_map()) {
    std::tie(finding.severity, finding.title) =
        leading_severity(field.text()).value_or(std::pair(core::Severity::p2, field.text()));
    return finding;
  }
  finding.severity = read_severity(field["severity"]);
  finding.title = field.either({"title", "summary", "message", "description", "raw"}).text();
  if (finding.title.empty()) {
    field.fail("invalid_value", "a finding needs a \"title\"");
  }
  finding.file = read_reported_path(field.either({"file", "target_file", "path"}), folder);
  finding.line = field["line"].integer(0, std::numeric_limits<int>::max(), 0);
  finding.evidence = join(read_notes(field["evidence"]), "\n");
  finding.recommendation = join(read_notes(field["recommendation"]), "\n");
  finding.task_id = field.either({"task_id", "reviewer_task_id"}).text();
  finding.worker = field["worker"].text();
  return finding;
}

core::ResultReport read_result(const Field& field, const fs::path& folder) {
  if (dump_json(field.json()).size() > k_max_report_bytes) {
    field.fail("too_large", fmt::format("a result may take at most {} bytes; summarise it", k_max_report_bytes));
  }
  core::ResultReport report{.status = field["status"].choice("status", core::ReportStatus::completed),
                            .role = field["role"].text(),
                            .summary = join(read_notes(field["summary"]), "\n"),
                            .handoff_notes = join(read_notes(field["handoff_notes"]), "\n"),
                            .workspace_observed = field["workspace_observed"].text(),
                            .required_paths_checked = read_notes(field["required_paths_checked"]),
                            .required_paths_missing = read_notes(field["required_paths_missing"]),
                            .files_read = read_reported_paths(field["files_read"], folder),
                            .files_changed = read_reported_paths(field["files_changed"], folder),
                            .tools_used = read_notes(field["tools_used"]),
                            .skills_used = read_notes(field["skills_used"]),
                            .commands_run = read_notes(field["commands_run"]),
                            .risks = read_notes(field["risks"]),
                            .blockers = read_notes(field["blockers"]),
                            .resolved_findings = field["resolved_findings"].texts()};
  if (const Field verified = field["required_paths_verified"]; verified.has_value()) {
    report.required_paths_verified = verified.flag(false);
  }
  for (const Field& item : field["validation"].items()) {
    report.validation.push_back(
        item.is_map() ? core::ReportedCheck{item["command"].text(), lower(item["result"].text()), item["notes"].text()}
                      : core::ReportedCheck{item.text()});
  }
  for (const Field& item : field["findings"].items()) {
    report.findings.push_back(read_finding(item, folder));
  }
  static const Strings known =
      split("lease task_id session_name role status summary handoff_notes workspace_observed required_paths_verified "
            "required_paths_checked required_paths_missing files_read files_changed tools_used skills_used "
            "commands_run risks blockers validation findings resolved_findings",
            ' ');
  Json others;
  for (const std::string& key : field.other_keys(known)) {
    others[key] = field[key].json();
  }
  report.other_fields = others.is_null() ? "" : dump_json(others);
  return report;
}

core::ResultReport read_final_message(std::string_view message, const fs::path& folder) {
  if (const auto object = closing_object(message)) {
    const Document document = Document::of(*object, "result");
    return read_result(Field(document), folder);
  }
  core::ResultReport report{.summary = head(trim(message), k_max_report_bytes)};
  for (const std::string& line : split(report.summary, '\n')) {
    const auto found = leading_severity(line);
    if (found && !lower(found->second).starts_with("none")) {
      report.findings.push_back({.severity = found->first, .title = found->second});
    }
  }
  return report;
}

} // namespace agentd::config
