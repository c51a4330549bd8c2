#include "agentd/cli/progress.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/store/reader.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

std::string thread_path(const std::string& id) {
  return "/threads/" + http::escape(id);
}

bool is_thread(Invocation& invocation, const std::string& id) {
  return invocation.link().get(run_path(id))["kind"] == "thread";
}

std::string answer_to(const Json& question) {
  const std::string reason = question["reason"];
  return question["status"] == "completed"
             ? text_member(question, "answer")
             : fmt::format("({}{})", text_member(question, "status"), reason.empty() ? "" : ": " + reason);
}

std::string describe_thread(const Json& thread) {
  const Json& quote = thread["quote"];
  const std::string place = text_member(quote, text_member(quote, "file").empty() ? "task" : "file");
  std::string text = fmt::format("{} about {}{}\n", text_member(thread, "id"), text_member(thread, "parent"),
                                 place.empty() ? "" : ", " + printable_line(place));
  if (!quote.is_null()) {
    text += "> " + replace_all(text_member(quote, "text"), "\n", "\n> ") + "\n";
  }
  for (const Json& question : thread["questions"]) {
    text += fmt::format("\nQ: {}\nA: {}\n", replace_all(text_member(question, "text"), "\n", "\n   "),
                        replace_all(answer_to(question), "\n", "\n   "));
  }
  return text;
}

Json post_question(Invocation& invocation, const std::string& id, const std::string& text) {
  Json body = {{"text", text}};
  const bool has_quote = invocation.has("quote") || invocation.has("task") || invocation.has("file");
  const bool goes_on = is_thread(invocation, id);
  if (goes_on && (has_quote || invocation.has("agent"))) {
    throw bad_input("usage", fmt::format("{} is a thread, which keeps its quote and agent; name the run to start "
                                         "another",
                                         id));
  }
  if (has_quote) {
    body["quote"] = {
        {"text", invocation.value("quote")}, {"task", invocation.value("task")}, {"file", invocation.value("file")}};
  }
  if (invocation.has("agent")) {
    body["agent"] = invocation.value("agent");
  }
  return invocation.link().call("POST", goes_on ? thread_path(id) + "/questions" : run_path(id) + "/threads",
                                dump_json(body), daemon::WithEnvironment::yes);
}

ExitCode ask_about(Invocation& invocation) {
  Strings words = invocation.values("WORDS");
  const std::string named = store::run_number(words.front()) > 0 ? words.front() : "";
  const std::string text = join({words.begin() + (named.empty() ? 0 : 1), words.end()}, " ");
  if (trim(text).empty()) {
    throw bad_input("usage", "write it as `agentd thread [RUN] QUESTION`; `agentd threads` shows earlier ones");
  }
  const Json asked = post_question(invocation, run_to_show(invocation, named), text);
  const std::string id = asked["id"];
  if (invocation.has("detach")) {
    invocation.print(asked, fmt::format("Asked. Read the answer with: {}", //
                                        command_hint(invocation.folder, "threads " + id)));
    return ExitCode::success;
  }
  follow_run(invocation.link(), id, std::nullopt);
  const Json thread = invocation.link().get(thread_path(id));
  const Json& question = thread["questions"][asked["questions"].size() - 1];
  const bool answered = question["status"] == "completed";
  invocation.print(thread, answered ? answer_to(question) : "");
  if (answered) {
    tell("Ask more with: " + command_hint(invocation.folder, "thread " + id + " QUESTION"));
    return ExitCode::success;
  }
  tell(fmt::format("{} has no answer: {}", id,
                   printable_line(text_member(question["reason"] == "" ? thread : question, "reason"))));
  return is_unfinished(thread) ? ExitCode::waiting : ExitCode::failed;
}

ExitCode show_threads(Invocation& invocation) {
  const std::string id = run_to_show(invocation, invocation.value("RUN"));
  const Json threads = is_thread(invocation, id) ? Json::array({invocation.link().get(thread_path(id))})
                                                 : invocation.link().get_all(run_path(id) + "/threads");
  Strings texts;
  for (auto thread = threads.rbegin(); thread != threads.rend(); ++thread) {
    texts.push_back(describe_thread(*thread));
  }
  invocation.print(whole_list(threads), texts.empty()
                                            ? fmt::format("Nothing has been asked about {}. Ask with: {}", id,
                                                          command_hint(invocation.folder, "thread " + id + " QUESTION"))
                                            : join(texts, "\n"));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> follow_up_verbs() {
  return {
      {"thread",
       "Ask about a run's result, or ask more in a thread; nothing is changed",
       {{"WORDS", "[RUN] QUESTION. RUN is a run, by default the newest, or a thread", Takes::values, true},
        {"--quote", "The part of the result that the question is about"},
        {"--task", "The task whose report has that part"},
        {"--file", "The file that has that part"},
        {"--agent", "Who answers; by default the run's agent"},
        {"--detach", "Ask and return at once", Takes::nothing}},
       ask_about,
       Outside::joins},
      {"threads",
       "Show the questions about a run, and their answers",
       {{"RUN", "A run, by default the newest, or one thread"}},
       show_threads,
       Outside::joins},
  };
}

} // namespace agentd::cli
