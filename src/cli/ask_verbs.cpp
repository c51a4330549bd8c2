#include "agentd/cli/attach.hpp"
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

ExitCode ask(Invocation& invocation) {
  Json request = request_of(invocation, {"agent", "studio", "workspace", "base", "from", "concurrency-key", "overlap"},
                            R"(agentd ask "add CSV export")");
  if (invocation.has("quote")) {
    request["quote"]["text"] = invocation.value("quote");
  }
  request["attachments"] = upload_attachments(invocation);
  return send_request(invocation, "/ask", request);
}

ExitCode show_plan(Invocation& invocation) {
  const std::string run = run_to_show(invocation, invocation.value("RUN"));
  Json newest;
  for (const Json& approval : invocation.link().get_all(run_path(run) + "/approvals")) {
    newest = approval["kind"] == "plan" ? approval : newest;
  }
  if (newest.is_null()) {
    throw not_found("no_plan", fmt::format("no plan has been proposed in {}", run));
  }
  if (invocation.has("yaml")) {
    invocation.print(newest["plan"], plan_as_yaml(newest["plan"]));
  } else {
    invocation.print(newest, newest["status"] == "pending"
                                 ? describe_proposal(invocation, newest)
                                 : fmt::format("{}/{} was {}.\n\n{}", run, text_member(newest, "id"),
                                               text_member(newest, "status"), text_member(newest, "detail")));
  }
  return ExitCode::success;
}

ExitCode show_answer(Invocation& invocation) {
  const Json answer = invocation.link().get(run_path(run_to_show(invocation, invocation.value("RUN"))) + "/answer");
  invocation.print(answer, describe_answer(answer));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> ask_verbs() {
  return {
      {"ask",
       "Say what you want, and get an answer or a plan to approve",
       {{"TEXT", "The request; - for standard input", Takes::values, true},
        {"-y,--yes", "Approve the plan in advance", Takes::nothing},
        {"--agent", "The agent that plans and works"},
        {"--studio", "The team to give it to"},
        attach_option(),
        {"--from", "Go on from this run's result, keeping its files"},
        {"--quote", "With --from, the part of that result that this is about"},
        {"--workspace",
         "branch, or folder for work that does not belong in the repository; by default the Planner chooses"},
        {"--base", "Start from this ref, or from working-tree to include uncommitted work"},
        {"--cost", "A budget in USD"},
        {"--tokens", "A budget in tokens"},
        {"--time", "A budget in time"},
        {"--concurrency-key", "Runs with the same key go one at a time"},
        {"--overlap", "queue or skip, while another run has that key"},
        {"--detach", "Start it and return at once", Takes::nothing}},
       ask,
       Outside::creates},
      {"plan",
       "Show a run's plan, with every command and scope",
       {run_option(), {"--yaml", "Print it in the form that `approve --plan` takes", Takes::nothing}},
       show_plan,
       Outside::joins},
      {"answer", "Show a run's answer, with time, tokens and cost", {run_option()}, show_answer, Outside::joins},
  };
}

} // namespace agentd::cli
