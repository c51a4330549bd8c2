#include "agentd/engine/threads.hpp"

#include "agentd/config/run_file.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/engine/earlier_result.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/prompt.hpp"
#include "agentd/store/related_runs.hpp"

namespace agentd::engine {
namespace {

constexpr std::size_t k_longest_question = 16U << 10U;
constexpr std::size_t k_longest_thread_title = 80;
constexpr std::size_t k_most_thread_questions = 100;
constexpr std::size_t k_most_per_answer = 8000;
constexpr std::size_t k_most_for_history = 60000;

core::Card question_card(const std::string& text, std::size_t number, const std::string& agent) {
  if (text.size() > k_longest_question) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("a question may have {} bytes", k_longest_question));
  }
  if (number > k_most_thread_questions) {
    throw conflict("too_many_questions",
                   fmt::format("a thread may have {} questions; start a new one", k_most_thread_questions));
  }
  return {.id = fmt::format("q{}", number),
          .role = core::Role::explorer,
          .mode = core::Mode::research,
          .title = head(first_line(text), k_longest_thread_title),
          .objective = text,
          .agent = agent,
          .allowed_paths = {core::k_every_path}};
}

/// Where they do not all fit, the newest stay.
std::string describe_history(const std::vector<Question>& questions, const std::string& until) {
  Strings exchanges;
  for (auto earlier = questions.begin(); earlier != questions.end() && earlier->task.id != until; ++earlier) {
    exchanges.push_back(fmt::format("The user asked:\n\n{}\n\n{}\n\n", quotation(earlier->text),
                                    earlier->answer.empty()
                                        ? "That was not answered."
                                        : "You answered:\n\n" + quotation(head(earlier->answer, k_most_per_answer))));
  }
  std::string text;
  for (auto newest = exchanges.rbegin(); newest != exchanges.rend() && text.size() < k_most_for_history; ++newest) {
    text.insert(0, *newest);
  }
  return prompt_section("Earlier in this thread", text);
}

} // namespace

RunPlan plan_thread(Engine& engine, const std::string& parent_id, const config::Field& request,
                    const platform::Environment& environment) {
  const core::Run parent = engine.read_run(parent_id);
  require_work(parent);
  const Strings agents = config::load_user_config(config::user_config_file(environment)).agent_names();
  config::check_agent_name(request["agent"], agents);
  const std::string agent =
      lower(request["agent"].text(contains(agents, parent.settings.agent) ? parent.settings.agent : ""));

  // It has a folder's settings, as the project's setup and checks have no part in an answer.
  config::RunFile file{.workspace = core::Workspace::folder, .cards = {question_card(request["text"].text(), 1, "")}};
  file.title = file.cards.front().title;
  file.config.settings = {.exemptions = parent.settings.exemptions,
                          .agent = agent,
                          .mode = core::Mode::research,
                          .max_parallel = 1,
                          .max_attempts = 2,
                          .timeout_ms = parent.settings.timeout_ms,
                          .task_budget = parent.settings.task_budget};
  git::Repository repository = engine.repository();
  repository.checkout = repository.root;
  RunPlan plan = plan_run(repository, std::move(file), "", environment);
  if (plan.obstacles.empty() && !plan.cards.front().is_launched()) {
    throw bad_input("unknown_agent", R"(a question needs an agent to answer it, so "agent" cannot be "none")");
  }
  plan.run.kind = core::RunKind::thread;
  plan.run.base = parent.tip;
  engine.store().read([&](store::Reader& reader) { follow_up(plan, reader, repository, parent, request["quote"]); });
  return plan;
}

void add_question(RunEdit& edit, const std::string& text) {
  core::Run& run = edit.run;
  if (run.status == core::RunStatus::cancelled) {
    run.status = core::RunStatus::completed; // A new question takes it up again.
  }
  run.stopped_agents.clear();
  edit.add_cards({question_card(text, edit.state.tasks.size() + 1, run.settings.agent)});
}

std::vector<Question> questions_of(store::Reader& reader, const core::Run& thread) {
  std::vector<Question> questions;
  for (const auto& [position, ready, task, card] : reader.tasks(thread.id)) {
    const std::optional<core::ResultReport> result = task.status == core::TaskStatus::completed
                                                         ? reader.attempt(thread.id, task.id, task.attempts).result
                                                         : std::nullopt;
    questions.push_back({task, card.objective, result ? result->summary : ""});
  }
  return questions;
}

std::string question_prompt(store::Reader& reader, const core::Run& thread, const core::Card& card,
                            const std::string& attachments, const std::string& feedback) {
  const std::optional<core::Run> parent = reader.find_run(thread.parent);
  return fill_template(
      prompt_template("thread"),
      {{"result", parent ? describe_result(reader, *parent, thread.quote) : quotation(thread.quote.text) + "\n\n"},
       {"history", describe_history(questions_of(reader, thread), card.id)},
       {"id", card.id},
       {"question", card.objective},
       {"feedback", prompt_section("Feedback on your earlier attempts", feedback)},
       {"attachments", attachments}});
}

Strings idle_threads_of(Engine& engine, const std::string& run_id) {
  Strings ids;
  for (const core::Run& thread :
       engine.store().read([&](store::Reader& reader) { return store::threads_of(reader, run_id); })) {
    if (thread.status == core::RunStatus::running) {
      throw conflict("run_running", fmt::format("the thread {} about {} is running; cancel it first", //
                                                thread.id, run_id));
    }
    ids.push_back(thread.id);
  }
  return ids;
}

} // namespace agentd::engine
