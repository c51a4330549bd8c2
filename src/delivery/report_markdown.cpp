#include "agentd/core/json.hpp"
#include "agentd/delivery/report.hpp"
#include "agentd/util/json.hpp"

namespace agentd::delivery {
namespace {

/// Someone else's text on one line, where it can start neither a tag, a link nor a section.
std::string plain(std::string_view text) {
  return replace_all(replace_all(printable_line(head(trim(text), 600)), "<", "\\<"), "](", "]\\(");
}

std::string plain(const Json& object, std::string_view key) {
  return plain(text_member(object, key));
}

std::string code(const std::string& text) {
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) {
    fence += '`';
  }
  const char* padding = fence.size() > 1 ? " " : "";
  return fence + padding + printable_line(head(text, 300)) + padding + fence;
}

std::string after(std::string_view separator, const std::string& text) {
  return text.empty() ? "" : std::string(separator) + text;
}

/// With no lines, the section says `if_empty`, or is left out if that is "".
std::string section(std::string_view title, const Strings& lines, std::string_view if_empty) {
  if (lines.empty()) {
    return if_empty.empty() ? "" : fmt::format("\n## {}\n\n{}\n", title, if_empty);
  }
  return fmt::format("\n## {}\n\n- {}\n", title, join(lines, "\n- "));
}

Strings lines_of(const Json& items, const std::function<std::string(const Json&)>& describe) {
  Strings lines;
  for (const Json& item : items) {
    if (std::string line = describe(item); !line.empty()) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

Strings gate_lines(const Json& gates) {
  Strings lines;
  for (const std::string& name : names_of<core::GateId>()) {
    const Json& gate = gates[name];
    lines.push_back(
        fmt::format("{}: **{}** ({}), {}", name, plain(gate, "status"), plain(gate, "basis"), plain(gate, "reason")));
  }
  return lines;
}

std::string describe_task(const Json& task) {
  const std::string note = task["reason"] == "" ? plain(task, "summary") : plain(task, "reason");
  return fmt::format("{} ({}{}): **{}** after {}{}", plain(task, "id"), plain(task, "role"),
                     task["title"] == task["id"] ? "" : ", " + plain(task, "title"), plain(task, "status"),
                     count_of(task["attempts"].get<std::size_t>(), "attempt"), after(". ", note));
}

std::string describe_file(const Json& file) {
  return fmt::format("{} {}{}", code(file["path"]), plain(file, "kind"), after(" by ", plain(join(file["tasks"]))));
}

std::string outcome_of_check(const Json& check) {
  return fmt::format("**{}**{}", replace_all(plain(check, "status"), "_", " "),
                     check["status"] == "passed" ? "" : after(", ", plain(check, "reason")));
}

std::string describe_check(const Json& check) {
  const std::string task = plain(check, "task_id");
  const std::string place = check["basis"] == "reported" ? "on the word of " + task
                            : task.empty()               ? "on the merged result"
                                                         : "for " + task;
  return fmt::format("{} {}: {}", code(check["command"]), place, outcome_of_check(check));
}

std::string describe_finding(const Json& item) {
  const auto finding = item.get<core::Finding>();
  return fmt::format("{}: **{}**{}{}", plain(finding.headline()), name_of(finding.status),
                     after(", raised by ", plain(finding.task_id)), after(". ", plain(finding.reason)));
}

std::string describe_audit_item(const Json& item) {
  const std::string task = plain(item, "task_id");
  const std::string attempt = item.contains("attempt") ? fmt::format(", attempt {}", item["attempt"].get<int>()) : "";
  return (task.empty() ? "" : task + attempt + ": ") + plain(item.get<core::AuditItem>().describe());
}

std::string describe_base_check(const Json& check) {
  return fmt::format("{}: {}", code(check["command"]), outcome_of_check(check));
}

std::string describe_approval(const Json& item) {
  const auto approval = item.get<core::Approval>();
  return fmt::format("{} **{}**{}: {}", approval.id, name_of(approval.status),
                     after(" by ", plain(approval.decided_by)), plain(approval.describe()));
}

Strings spending_lines(const Json& report) {
  Strings lines = lines_of(report["tasks"], [](const Json& task) {
    const auto spent = task["spent"].get<core::Spending>();
    return spent.priced + spent.unpriced > 0 && spent.time_ms > 0 ? plain(task, "id") + ": " + spent.describe() : "";
  });
  if (!lines.empty()) {
    lines.push_back("In all: " + report["spent"].get<core::Spending>().describe());
  }
  return lines;
}

std::string describe_waiver(const Json& waiver) {
  return fmt::format("{}, which said \"{}\", was waived on tree {}: {}", plain(waiver, "gate"),
                     plain(waiver, "overrides"), text_member(waiver, "tree").substr(0, 10), plain(waiver, "reason"));
}

std::string describe_place(const Json& report) {
  if (member(report, "is_review") == true) {
    return fmt::format("A review of {}..{}, which agentd has not audited", text_member(report, "base").substr(0, 10),
                       text_member(report, "tip").substr(0, 10));
  }
  if (report["workspace"] == "folder") {
    return fmt::format("In a folder of its own; `agentd artefacts {}` lists the files", plain(report, "run_id"));
  }
  return fmt::format("{}, from {}", report["branch"] == "" ? "In the checkout" : "Branch " + code(report["branch"]),
                     text_member(report, "base").substr(0, 10));
}

} // namespace

std::string render_report(const Json& report) {
  const auto checks = [&](bool were_run) {
    return lines_of(report["checks"], [&](const Json& check) {
      return (check["status"] != "not_run") == were_run ? describe_check(check) : "";
    });
  };
  Strings standing = lines_of(report["violations"], describe_audit_item);
  append_new(standing, lines_of(report["conflicts"], describe_audit_item));
  return fmt::format("# {}: {}\n\n**{}**{}{}.\n{}.\n", plain(report, "run_id"), plain(report, "title"),
                     plain(report, "status"), report["landing"].is_null() ? "" : " and landed",
                     after(": ", plain(report, "reason")), describe_place(report)) +
         section("Gates", gate_lines(report["gates"]), "") +
         section("Tasks", lines_of(report["tasks"], describe_task), "None.") +
         section("Changed files", lines_of(report["changed_files"], describe_file), "None.") +
         section("Checks run", checks(true), "None.") + section("Checks not run", checks(false), "None.") +
         section("Checks on the base commit", lines_of(report["base_checks"], describe_base_check), "") +
         section("Violations and conflicts", standing, "") +
         section("Caught by the audit and not merged", lines_of(report["caught"], describe_audit_item), "") +
         section("Findings", lines_of(report["findings"], describe_finding), "None.") +
         section("Accepted by the owner",
                 lines_of(report["accepted"],
                          [](const Json& accepted) {
                            return plain(join_some(accepted["paths"], 20)) + ": " + plain(accepted, "reason");
                          }),
                 "") +
         section("Requests", lines_of(report["approvals"], describe_approval), "") +
         section("Spending", spending_lines(report), "") +
         section("Waivers", lines_of(report["waivers"], describe_waiver), "None.") +
         section("Risks", lines_of(report["risks"], [](const Json& risk) { return plain(risk.get<std::string>()); }),
                 "None known.");
}

} // namespace agentd::delivery
