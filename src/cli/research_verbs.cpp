#include "agentd/cli/output_file.hpp"
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/research_report.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

std::string format_of(const Invocation& invocation) {
  static const std::map<std::string, std::string> formats = {
      {"md", "md"}, {"markdown", "md"}, {"html", "html"}, {"htm", "html"}, {"json", "json"}};
  const std::string file = invocation.value("output");
  const std::string named = invocation.has("format") ? invocation.value("format") : file.substr(file.rfind('.') + 1);
  if (const auto found = formats.find(lower(named)); found != formats.end()) {
    return found->second;
  }
  if (invocation.has("format")) {
    throw bad_input("invalid_argument", fmt::format(R"(--format is md, html or json, not "{}")", head(named, 80)));
  }
  return "md";
}

/// Before any work is paid for.
void check_destination(const Invocation& invocation) {
  format_of(invocation);
  if (invocation.has("detach") && (invocation.has("format") || invocation.has("output"))) {
    throw bad_input("invalid_argument", "--detach returns before there is a report; give --format and -o to "
                                        "`agentd report` afterwards");
  }
  if (goes_to_file(invocation)) {
    require_file_name(invocation);
    require_writable(invocation, "output");
  }
}

ExitCode research(Invocation& invocation) {
  check_destination(invocation);
  Json request = request_of(invocation, {"agent", "max-iterations"}, R"(agentd research "how is tea priced?")");
  request["sources"] = invocation.values("source");
  return send_request(invocation, "/research", request);
}

} // namespace

bool has_research_report(const Json& run) {
  return run["status"] == "completed" && text_member(member(run, "request"), "route") == "research" &&
         run["changed"] == true;
}

std::string fetch_research_report(Invocation& invocation, const std::string& run_id) {
  check_destination(invocation);
  std::string report =
      invocation.link().get_text(run_path(run_id) + "/research/report?format=" + format_of(invocation));
  if (!goes_to_file(invocation)) {
    return report;
  }
  platform::write_file(destination(invocation, "output"), report);
  return fmt::format("The report of {} is in {}.", run_id, invocation.value("output"));
}

std::vector<Verb> research_verbs() {
  return {{"research",
           "Research a question, and get a report whose citations have been checked",
           {{"TEXT", "The question; - for standard input", Takes::values, true},
            {"-y,--yes", "Approve the plan in advance", Takes::nothing},
            report_format_option(),
            report_file_option(),
            {"--max-iterations", "The most rounds of searching, from 1 to 10; by default 3"},
            {"--source", "Search only here; may be repeated. By default all sources that are set up", Takes::values},
            {"--agent", "The agent that plans, searches and writes"},
            {"--cost", "A budget in USD"},
            {"--tokens", "A budget in tokens"},
            {"--time", "A budget in time"},
            {"--detach", "Start it and return at once", Takes::nothing}},
           research,
           Outside::creates}};
}

} // namespace agentd::cli
