#include "agentd/review/sarif.hpp"

#include "agentd/core/glob.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/github/client.hpp"
#include "agentd/trace/masker.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/version.hpp"

#include <algorithm>
#include <tuple>

namespace agentd::review {
namespace {

using core::Finding;

constexpr const char* k_schema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr std::size_t k_most_read_of_a_file = 4U << 20U;

struct Rule {
  const char* name;
  const char* level;
  const char* meaning;
};

/// One for each severity.
constexpr std::array<Rule, 4> k_rules = {{{"Critical", "error", "Data loss, a security hole, or nothing works."},
                                          {"MustFix", "error", "Wrong behaviour that must be fixed first."},
                                          {"ShouldFix", "warning", "Something that should be fixed."},
                                          {"Suggestion", "note", "A suggestion."}}};

Json rules() {
  Json rules = Json::array();
  for (const Rule& rule : k_rules) {
    const std::string id = name_of(static_cast<core::Severity>(rules.size()));
    rules.push_back({{"id", id},
                     {"name", rule.name},
                     {"shortDescription", {{"text", id + " review finding"}}},
                     {"fullDescription", {{"text", rule.meaning}}},
                     {"help", {{"text", fmt::format("A Reviewer rated this {}: {}", id, rule.meaning)}}},
                     {"defaultConfiguration", {{"level", rule.level}}}});
  }
  return rules;
}

/// In SARIF even a plain message has placeholders, as {0}, and links, as [text](target).
Json message(std::string_view text) {
  return {{"text", replace_all(replace_all(replace_all(printable(text), "{", "{{"), "}", "}}"), "](", "\\](")}};
}

/// "" unless it is a path in the repository.
std::string file_of(const Finding& finding) {
  const std::string path = finding.file.starts_with('/') ? "" : core::resolve_inside(finding.file).value_or("");
  return path == "." || printable_line(path) != path ? "" : path;
}

/// GitHub refuses a whole log for one result without a location, so a finding about no file borrows one.
std::string stand_in_file(const engine::RunSite& site) {
  for (const std::string& from : {site.run.base_tree, site.shadow.empty_tree()}) {
    for (const core::Change& change : site.shadow.diff(from, site.run.tree)) {
      if (change.kind != core::ChangeKind::deleted) {
        return change.path;
      }
    }
  }
  return ".";
}

/// What a finding is known by from one review to the next. Its number moves and a model words it anew each time, so
/// this is the text of its line.
class Fingerprints {
public:
  explicit Fingerprints(const git::Git& git) : m_git(git) {}

  /// Findings are to come file by file.
  std::string next(const Finding& finding) {
    const std::string file = file_of(finding);
    const std::string line = file.empty() || finding.line == 0 ? "" : line_of(finding.tree + ":" + file, finding.line);
    const std::string hash = sha256_hex(file + "\n" + (line.empty() ? lower(finding.title) : line)).substr(0, 16);
    return fmt::format("{}:{}", hash, ++m_uses[hash]);
  }

private:
  std::string line_of(const std::string& blob, int number) {
    if (blob != m_blob) {
      m_blob = blob;
      m_text = m_git.value_if_any({"cat-file", "-t", blob}) == "blob"
                   ? m_git.run_limited({"cat-file", "blob", blob}, k_most_read_of_a_file).first
                   : "";
    }
    std::string_view rest = m_text;
    for (; number > 1 && !rest.empty(); --number) {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size() - 1) + 1);
    }
    return std::string(trim(rest.substr(0, rest.find('\n'))));
  }

  const git::Git& m_git;
  std::string m_blob;
  std::string m_text;
  std::map<std::string, int> m_uses;
};

Json result_of(const Finding& finding, const std::string& fingerprint, const std::string& stand_in) {
  const std::string file = file_of(finding);
  Strings parts = {finding.title, finding.evidence,
                   finding.recommendation.empty() ? "" : "Recommendation: " + finding.recommendation};
  if (file.empty()) {
    parts.push_back(finding.file.empty()
                        ? "This finding is about no file in particular."
                        : fmt::format("This finding is about {}, which is outside the repository.", finding.place()));
  }
  std::erase(parts, "");
  const Json place = {
      {"artifactLocation", {{"uri", github::url_encoded(file.empty() ? stand_in : file)}, {"uriBaseId", "%SRCROOT%"}}},
      {"region", {{"startLine", file.empty() ? 1 : std::max(finding.line, 1)}}}};
  const auto rule = static_cast<std::size_t>(finding.severity);
  return {{"ruleId", name_of(finding.severity)},
          {"ruleIndex", rule},
          {"level", k_rules.at(rule).level},
          {"message", message(join(parts, "\n\n"))},
          {"locations", Json::array({{{"physicalLocation", place}}})},
          {"partialFingerprints", {{"primaryLocationLineHash", fingerprint}}},
          {"properties", {{"finding", finding.id}, {"reviewer", finding.task_id}}}};
}

Json results_of(const engine::RunSite& site, std::vector<Finding> findings) {
  // Which Reviewer ended first must not show.
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tie(finding.file, finding.line, finding.severity, finding.title, finding.task_id);
  });
  const bool needs_stand_in = std::ranges::any_of(findings, [](const Finding& one) { return file_of(one).empty(); });
  const std::string stand_in = needs_stand_in ? stand_in_file(site) : "";
  Fingerprints fingerprints(site.shadow.git());
  Json results = Json::array();
  for (const Finding& finding : findings) {
    // A closed one keeps its turn, or the next on its line would take over its alert. It is then left out, since
    // GitHub shows suppressed results too.
    const std::string fingerprint = fingerprints.next(finding);
    if (finding.status == core::FindingStatus::open) {
      results.push_back(result_of(finding, fingerprint, stand_in));
    }
  }
  return results;
}

/// So that no reader takes a review that did not finish for one that found nothing.
Json invocation_of(const std::vector<core::Task>& tasks) {
  Json notifications = Json::array();
  for (const core::Task& task : tasks) {
    if (task.role == core::Role::reviewer && task.status != core::TaskStatus::completed) {
      notifications.push_back(
          {{"level", "error"},
           {"message", message(fmt::format("The Reviewer {} did not complete: {}", task.id,
                                           task.reason.empty() ? "it is " + name_of(task.status) : task.reason))}});
    }
  }
  return {{"executionSuccessful", notifications.empty()}, {"toolExecutionNotifications", notifications}};
}

} // namespace

Json sarif_log(engine::Engine& engine, const std::string& run_id) {
  auto [run, tasks, findings] = engine.store().read([&](store::Reader& reader) {
    return std::tuple(reader.run(run_id), reader.task_states(run_id), reader.findings(run_id));
  });
  // The log is made to be uploaded. Escaping a secret would disguise it, so it is hidden first.
  const auto masker = trace::Masker::for_run(engine, run, {});
  for (Finding& finding : findings) {
    for (std::string* text : {&finding.title, &finding.evidence, &finding.recommendation}) {
      masker.mask_text(*text);
    }
  }
  for (core::Task& task : tasks) {
    masker.mask_text(task.reason);
  }
  const Json log = {{"tool", {{"driver", {{"name", "agentd"}, {"semanticVersion", version()}, {"rules", rules()}}}}},
                    {"invocations", Json::array({invocation_of(tasks)})},
                    {"results", findings.empty() ? Json::array() : results_of(engine::RunSite(engine, run), findings)},
                    {"properties", {{"run", run.id}, {"base", run.base}, {"commit", run.tip}}}};
  return {{"$schema", k_schema}, {"version", "2.1.0"}, {"runs", Json::array({log})}};
}

} // namespace agentd::review
