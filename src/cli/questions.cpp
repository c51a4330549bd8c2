#include "agentd/cli/questions.hpp"

#include "agentd/cli/editor.hpp"
#include "agentd/cli/request_text.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/config/document.hpp"
#include "agentd/core/json.hpp"
#include "agentd/core/leading.hpp"
#include "agentd/platform/keyboard.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

/// What the person at the terminal has decided, as the route takes it.
struct Choice {
  bool approved = false;
  Json body = Json::object();
};

class Interview {
public:
  Interview(daemon::Link& link, const Json& view, std::stop_token stop)
      : m_link(link), m_approval(approval_from(view)), m_plan(view["plan"]), m_stop(std::move(stop)) {}

  /// Returns whether a decision was made.
  bool hold() {
    tell(fmt::format("\n{}: {}", m_approval.id, printable_line(m_approval.describe())));
    const auto choice = m_approval.kind == core::ApprovalKind::plan       ? choose_on_plan()
                        : m_approval.kind == core::ApprovalKind::question ? answer_questions()
                                                                          : choose_yes_or_no();
    if (!choice || m_stop.stop_requested()) {
      return false;
    }
    try {
      send(*choice);
    } catch (const Error& error) {
      if (error.code() != "worker_needed" && error.code() != "already_decided") {
        throw;
      }
      tell(error.what());
    }
    return true;
  }

private:
  std::string ask(const std::string& prompt) const {
    write_text(stderr, prompt);
    return std::string(trim(platform::read_line(m_stop).value_or("")));
  }

  Json send(const Choice& choice) {
    return m_link.call("POST",
                       fmt::format("{}/approvals/{}/{}", run_path(m_approval.run_id), m_approval.id,
                                   choice.approved ? "approve" : "deny"),
                       dump_json(choice.body));
  }

  std::optional<Choice> choose_yes_or_no() const {
    if (const std::string detail(trim(m_approval.is_for_owner() ? m_approval.detail : m_approval.reason));
        !detail.empty()) {
      tell("  " + replace_all(tail(detail, 1000), "\n", "\n  "));
    }
    const std::string answer = lower(ask("Approve? [y]es, [n]o, or Enter to decide later: "));
    Choice choice{.approved = answer == "y" || answer == "yes"};
    if (!choice.approved && answer != "n" && answer != "no") {
      return std::nullopt;
    }
    if (choice.approved && m_approval.choices.size() > 1) {
      choice.body["worker"] = ask(fmt::format("Which Worker ({})? ", join_some(m_approval.choices, 20)));
    }
    if (choice.approved && m_approval.kind == core::ApprovalKind::blocker && m_approval.code != core::k_not_accepted) {
      choice.body["note"] = ask("A note for the agent, if any: ");
    }
    return choice;
  }

  std::optional<Choice> answer_questions() const {
    tell("Press Enter to leave one to the agent; with no answer at all, they wait.");
    Strings answers;
    bool has_answer = false;
    for (const std::string& question : m_approval.questions) {
      const std::string answer = ask(fmt::format("\n{}\n> ", question));
      has_answer = has_answer || !answer.empty();
      answers.push_back(answer.empty() ? "(no answer)" : answer);
    }
    return has_answer ? std::optional(Choice{true, {{"answers", answers}}}) : std::nullopt;
  }

  /// An edit is checked and shown before it can be approved. A refused one stays in the draft, to be mended.
  void edit_plan(const fs::path& draft, Choice& approval) {
    if (!fs::exists(draft)) {
      platform::write_file(draft, plan_as_yaml(m_plan));
    }
    try {
      run_editor(draft);
      const Json plan = config::Document::parse(platform::read_file(draft).value_or(""), "plan.yaml").value();
      m_approval.detail = send({true, {{"plan", plan.is_null() ? Json::object() : plan}, {"dry_run", true}}})["detail"];
      approval.body["plan"] = plan;
    } catch (const Error& error) {
      tell(fmt::format("\nYour edit was not taken: {}. Edit it again to mend it; the plan is still:", error.what()));
    }
  }

  std::optional<Choice> choose_on_plan() {
    const platform::TemporaryFolder drafts(fs::temp_directory_path());
    for (Choice approval{.approved = true};;) {
      tell("\n" + m_approval.detail);
      const std::string answer =
          lower(ask("Approve? [y]es, [e]dit, send [f]eedback, [n]o, or Enter to decide later: "));
      if (answer == "y" || answer == "yes") {
        return approval;
      }
      if (answer == "n" || answer == "no") {
        return Choice();
      }
      if (answer.empty()) {
        return std::nullopt;
      }
      if (answer == "e" || answer == "edit") {
        edit_plan(drafts.path() / "plan.yaml", approval);
      } else if (answer == "f" || answer == "feedback") {
        if (const std::string note = ask("What should change? "); !note.empty()) {
          return Choice{false, {{"note", note}}};
        }
      }
    }
  }

  daemon::Link& m_link;
  core::Approval m_approval;
  Json m_plan;
  std::stop_token m_stop;
};

} // namespace

core::Approval approval_from(Json view) {
  view.erase("plan");
  return view.get<core::Approval>();
}

bool ask_at_terminal(daemon::Link& link, const std::string& run_id, const std::stop_token& stop) {
  if (!is_terminal(stdin) || !is_terminal(stderr)) {
    return false;
  }
  const Json run = link.get(run_path(run_id));
  for (const Json& approval : run["status"] == "waiting" ? link.get_all(run_path(run_id) + "/approvals") : Json()) {
    if (approval["status"] == "pending") {
      write_text(stderr, approval["kind"] == "plan" ? "\n" + describe_route(run) : "");
      return Interview(link, approval, stop).hold();
    }
  }
  return false;
}

} // namespace agentd::cli
