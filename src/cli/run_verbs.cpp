#include "agentd/api/views.hpp"
#include "agentd/cli/attach.hpp"
#include "agentd/cli/demo.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/config/field.hpp"
#include "agentd/engine/run_plan.hpp"

namespace agentd::cli {
namespace {

std::string describe_plan(const engine::RunPlan& plan) {
  std::vector<Strings> cards = {{"TASK", "ROLE", "BY", "AFTER", "PATHS", ""}};
  for (const core::Card& card : plan.cards) {
    const std::string by = !card.command.empty() ? "command" : card.agent.empty() ? "(attached)" : card.agent;
    cards.push_back({card.id, name_of(card.role), by, join_some(card.dependencies, 4), join_some(card.allowed_paths),
                     card.title == card.id ? "" : card.title});
  }
  const auto listed = [](const Strings& commands) { return commands.empty() ? "(none)" : join(commands, "; "); };
  return fmt::format("{}\n\n{}\nsetup:  {}\nverify: {}\nThis was a dry run; nothing was stored.",
                     printable_line(plan.run.title), table(cards, "  "), listed(plan.run.settings.setup),
                     listed(plan.run.settings.verify));
}

ExitCode start_run(Invocation& invocation) {
  const std::string name = invocation.value("FILE");
  const std::string text = invocation.read_file(name);
  const auto document = config::Document::parse(text, name);
  if (const config::Field root(document); root.is_map() && lower(root["workspace"].text()) == "folder") {
    invocation.outside = Outside::creates; // It needs no repository.
  }
  const git::Repository& repository = invocation.repository();
  // Planning here first means that a bad file, like a dry run, starts no daemon and leaves no trace.
  const engine::RunPlan plan =
      engine::plan_run(repository, document, invocation.value("base"), platform::Environment::current());
  if (invocation.has("dry-run")) {
    check_attachments(invocation);
    tell_notes(plan.run.warnings);
    tell_notes(plan.obstacles);
    invocation.print(api::planned_run_view(plan.run, plan.cards), describe_plan(plan));
    return ExitCode::success;
  }
  engine::require_no_obstacle(plan);
  const Strings uploads = upload_attachments(invocation);

  const Json run = invocation.link().call("POST",
                                          fmt::format("/runs?file={}&base={}&checkout={}&attachments={}",
                                                      http::escape(name), http::escape(invocation.value("base")),
                                                      http::escape(repository.checkout.string()), join(uploads, ",")),
                                          text, daemon::WithEnvironment::yes);
  return follow_new_run(invocation, run);
}

} // namespace

std::vector<Verb> run_verbs() {
  return {
      {"run",
       "Start a run from a file and follow it",
       {{"FILE", "The run file, in YAML or JSON; - for standard input", Takes::value, true},
        {"--detach", "Start it and return at once", Takes::nothing},
        {"--dry-run", "Print the cards and store nothing", Takes::nothing},
        {"--base", "Start from this ref, or from working-tree to include uncommitted work"},
        attach_option()},
       start_run},
      {"demo",
       "Watch scripted workers go through a run in a scratch project; needs no account",
       {{"--dir", "Make the project in this new or empty folder"}},
       run_demo},
  };
}

} // namespace agentd::cli
