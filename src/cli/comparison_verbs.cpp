#include "agentd/cli/divergence.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <cmath>

namespace agentd::cli {
namespace {

constexpr std::size_t k_cell_columns = 44;
constexpr std::size_t k_most_lines = 8;
constexpr std::size_t k_most_steps = 5;

/// The lines of both, from the first that differs.
std::pair<Strings, Strings> differing_lines(const std::string& left_text, const std::string& right_text) {
  Strings left = split(left_text, '\n');
  Strings right = split(right_text, '\n');
  if (left != right) {
    const auto [left_rest, right_rest] = std::ranges::mismatch(left, right);
    left.erase(left.begin(), left_rest);
    right.erase(right.begin(), right_rest);
    for (; !left.empty() && !right.empty() && left.back() == right.back(); right.pop_back()) {
      left.pop_back();
    }
  }
  return {left, right};
}

Strings row_of(const std::string& subject, const std::string& left, const std::string& right, bool same) {
  const auto [lefts, rights] = differing_lines(left, right);
  const auto cell = [](const Strings& lines) {
    return lines.empty() ? "-" : fit_width(printable_line(join(lines, " ")), k_cell_columns);
  };
  return {(same ? "  " : "! ") + subject, cell(lefts), cell(rights)};
}

void add_rows(std::vector<Strings>& lines, const Json& rows, const std::string& owner, bool all) {
  for (const Json& row : rows) {
    const std::string subject = row["subject"];
    if (all || row["same"] == false) {
      const bool is_tree = subject == "base" || subject.ends_with("tree");
      const auto value = [&](const char* side) {
        return text_member(row, side).substr(0, is_tree ? 12 : std::string::npos);
      };
      lines.push_back(row_of(owner + (row["attempt"] > 0 ? fmt::format("#{} ", row["attempt"].dump()) : "") + subject,
                             value("left"), value("right"), row["same"]));
    }
  }
}

void add_task(std::vector<Strings>& lines, const Json& task, bool all) {
  const std::string id = task["id"];
  if (task["left"].is_null() || task["right"].is_null()) {
    lines.push_back(row_of(id, text_member(task["left"], "status"), text_member(task["right"], "status"), false));
  }
  std::size_t number = 0;
  std::size_t differing = 0;
  for (const Json& step : task["steps"]) {
    ++number;
    if (all || (step["same"] == false && ++differing <= k_most_steps)) {
      const std::string kind = step[step["left"].is_null() ? "right" : "left"]["kind"];
      lines.push_back(row_of(fmt::format("{} step {} ({})", id, number, kind), text_member(step["left"], "text"),
                             text_member(step["right"], "text"), step["same"]));
    }
  }
  if (differing > k_most_steps) {
    lines.push_back({fmt::format("! {} {} more", id, count_of(differing - k_most_steps, "step")), "", ""});
  }
  add_rows(lines, task["rows"], id + " ", all);
}

std::string figure(const std::string& metric, const Json& value) {
  if (value.is_null()) {
    return "unknown";
  }
  const double size = std::abs(value.get<double>());
  return metric == "duration_ms" ? format_duration(Millis(std::llround(size)))
         : metric == "cost_usd"  ? fmt::format("${:.4f}", size)
                                 : fmt::format("{:.0f}", size);
}

std::string describe_totals(const Json& comparison) {
  std::vector<Strings> lines = {{"", comparison["left"]["id"], comparison["right"]["id"], "CHANGE"}};
  for (const Json& total : comparison["totals"]) {
    const std::string metric = total["metric"];
    const Json& delta = total["delta"];
    if (total["left"] != 0 || total["right"] != 0) {
      const std::string name = metric == "duration_ms" ? "time"
                               : metric == "cost_usd"  ? "cost"
                                                       : replace_all(metric, "_", " ");
      lines.push_back({name, figure(metric, total["left"]), figure(metric, total["right"]),
                       delta.is_null() || delta == 0 ? "" : (delta > 0 ? "+" : "-") + figure(metric, delta)});
    }
  }
  return table(lines, "  ");
}

std::string describe_comparison(const Json& comparison, bool all) {
  const std::string left = comparison["left"]["id"];
  const std::string right = comparison["right"]["id"];
  Strings parts = {comparison["identical"] == true
                       ? fmt::format("{} and {} did the same.", left, right)
                       : fmt::format("{} (-) and {} (+) first differ in {}", left, right,
                                     trim(describe_divergence(comparison["first_divergence"])))};
  std::vector<Strings> lines = {{"", left, right}};
  for (const Json& task : comparison["tasks"]) {
    add_task(lines, task, all);
  }
  add_rows(lines, comparison["rows"], "run ", all);
  if (lines.size() > 1) {
    parts.emplace_back(table(lines));
  }
  Strings files;
  for (const Json& file : comparison["files"]) {
    files.push_back(fmt::format("{} ({})", printable_line(text_member(file, "path")), text_member(file, "kind")));
  }
  if (!files.empty()) {
    parts.push_back(fmt::format("Files in {} against {}: {}", right, left, join_some(files, all ? files.size() : 10)));
  }
  parts.push_back(describe_totals(comparison));
  for (std::string& part : parts) {
    part.erase(part.find_last_not_of('\n') + 1);
  }
  return join(parts, "\n\n");
}

ExitCode diff_runs(Invocation& invocation) {
  const Json comparison =
      invocation.link().get(run_path(invocation.value("A")) + "/compare/" + http::escape(invocation.value("B")));
  invocation.print(comparison, describe_comparison(comparison, invocation.has("all")));
  return comparison["identical"] == true ? ExitCode::success : ExitCode::failed;
}

} // namespace

std::string describe_divergence(const Json& divergence) {
  std::string text = text_member(divergence, "reason") + "\n";
  const auto [expected, actual] = differing_lines(divergence["expected"], divergence["actual"]);
  for (const auto& [sign, lines] : {std::pair('-', &expected), {'+', &actual}}) {
    for (std::size_t at = 0; at < std::min(lines->size(), k_most_lines); ++at) {
      text += fmt::format("  {} {}\n", sign, (*lines)[at]);
    }
  }
  return text;
}

std::vector<Verb> comparison_verbs() {
  return {{"diff-runs",
           "Compare two runs by task and step; exit 1 if they differ",
           {{"A", "A run, such as r1", Takes::value, true},
            {"B", "The run to compare it with", Takes::value, true},
            {"--all", "Also show what is the same", Takes::nothing}},
           diff_runs,
           Outside::joins}};
}

} // namespace agentd::cli
