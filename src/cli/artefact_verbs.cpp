#include "agentd/cli/output.hpp"
#include "agentd/cli/output_file.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/util/json.hpp"

#include <future>

namespace agentd::cli {
namespace {

using daemon::WithEnvironment;

constexpr const char* k_server_timeout = "8h";

/// A run's files, or those that one of its tasks left.
struct Chosen {
  std::string run;
  std::string task;
  std::string attempt;

  std::string name() const { return task.empty() ? run : run + "/" + task; }

  std::string target(std::string_view route) const {
    return fmt::format("{}{}?task={}&attempt={}", run_path(run), route, http::escape(task), http::escape(attempt));
  }
};

Chosen choose(Invocation& invocation, const std::string& key) {
  const Subject subject = parse_subject(invocation, invocation.value(key));
  return {run_to_show(invocation, subject.run), subject.task, invocation.value("attempt")};
}

void allow_one_of(const Invocation& invocation, const Strings& keys) {
  if (std::ranges::count_if(keys, [&](const std::string& key) { return invocation.has(key); }) > 1) {
    throw bad_input("usage", "give only one of --" + join(keys, ", --"));
  }
}

void list_files(Invocation& invocation, const Chosen& chosen) {
  const std::string target = chosen.target("/artefacts");
  Json list = invocation.link().get(target);
  if (!list["next_cursor"].is_null()) {
    list.update({{"items", invocation.link().get_all(target)}, {"next_cursor", nullptr}});
  }
  const auto hint = [&](const std::string& arguments) { return command_hint(invocation.folder, arguments); };
  std::vector<Strings> rows;
  for (const Json& file : list["items"]) {
    rows.push_back({file["link"] == true ? "link" : size_text(file["size"]), file["path"]});
  }
  const std::string name = shell_quote(chosen.name()) + (chosen.attempt.empty() ? "" : " --attempt " + chosen.attempt);
  std::string text =
      rows.empty() ? chosen.name() + " has no files.\n"
                   : fmt::format("{}\n{}, {}. Save them with: {}\n", table(rows, "  "), count_of(rows.size(), "file"),
                                 size_text(list["bytes"]), hint("artefacts " + name + " --save FOLDER"));
  if (list["page"] != "") {
    text += fmt::format("See {} with: {}\n", printable_line(text_member(list, "page")), hint("preview " + name));
  }
  for (const Json& attempt : chosen.task.empty() ? list["unmerged"] : Json::array()) {
    const std::string task = attempt["task"];
    text += fmt::format("The last files of {} ({}) are not among them. See them with: {}\n", task,
                        text_member(attempt, "status"), hint("artefacts " + shell_quote(chosen.run + "/" + task)));
  }
  invocation.print(list, text);
}

void save_files(Invocation& invocation, const Chosen& chosen) {
  const Json saved = invocation.link().call("POST", chosen.target("/artefacts/save"),
                                            dump_json({{"folder", destination(invocation, "save").string()}}));
  if (!saved["skipped"].empty()) {
    tell("note: links that lead out of the folder were left out: " + printable_line(join_some(saved["skipped"])));
  }
  invocation.print(saved,
                   fmt::format("Saved {} in {}{}.", count_of(saved["written"], "file"), invocation.value("save"),
                               saved["unchanged"] == 0 ? "" : ", which had " + saved["unchanged"].dump() + " already"));
}

void save_zip(Invocation& invocation, const Chosen& chosen) {
  const fs::path file = destination(invocation, "zip");
  const std::string bytes = invocation.link().get_text(chosen.target("/artefacts/zip"));
  if (fs::exists(fs::symlink_status(file))) {
    throw conflict("files_in_the_way", fmt::format("{} exists; name another file", invocation.value("zip")));
  }
  platform::write_file(file, bytes);
  invocation.print({{"file", file.string()}, {"bytes", bytes.size()}},
                   fmt::format("Saved {} ({}).", invocation.value("zip"), size_text(bytes.size())));
}

ExitCode show_artefacts(Invocation& invocation) {
  allow_one_of(invocation, {"show", "save", "zip"});
  const Chosen chosen = choose(invocation, "RUN");
  if (invocation.has("show")) {
    const std::string path = "&path=" + http::escape(invocation.value("show"));
    if (invocation.json) {
      const std::string tree = invocation.link().get(chosen.target("/artefacts") + "&limit=1")["tree"];
      invocation.print(invocation.link().get(run_path(chosen.run) + "/file?tree=" + tree + path), "");
    } else {
      print_content(invocation.link().get_text(chosen.target("/artefacts/file") + path));
    }
  } else if (invocation.has("save")) {
    save_files(invocation, chosen);
  } else if (invocation.has("zip")) {
    save_zip(invocation, chosen);
  } else {
    list_files(invocation, chosen);
  }
  return ExitCode::success;
}

std::string command_path(const std::string& run_id, const std::string& id) {
  return run_path(run_id) + "/commands/" + http::escape(id);
}

/// Without --json the log goes to standard output as it comes, and "" is returned.
std::string show_log(Invocation& invocation, const std::string& path, bool follow) {
  std::string collected;
  read_log(invocation.link(), path + "/log?", follow, [&](const std::string& part) {
    invocation.json ? static_cast<void>(collected += part) : print_content(part);
  });
  return collected;
}

std::string outcome_of(const Json& command) {
  return text_member(command, "id") + " " + printable_line(text_member(command, "reason"));
}

std::string stop_hint(const Invocation& invocation, const std::string& run_id, const Json& command) {
  const std::string id = command["id"];
  return fmt::format("Follow it with: {}\nStop it with: {}",
                     command_hint(invocation.folder, fmt::format("commands {} --log {} -f", run_id, id)),
                     command_hint(invocation.folder, fmt::format("commands {} --stop {}", run_id, id)));
}

/// Gives the answer to a request that waits on a command, and calls `watch` meanwhile. Ctrl-C ends the request, and
/// with it the command.
Json wait_on(daemon::Link& link, const std::string& path, const std::function<Json()>& request,
             const std::function<void(const std::future<Json>&)>& watch) {
  auto answer = std::async(std::launch::async, request);
  try {
    watch(answer);
  } catch (const std::exception&) {
    link.call("POST", path + "/stop"); // Or the future's destructor would wait for the command's end.
    throw;
  }
  return answer.get();
}

ExitCode execute(Invocation& invocation) {
  Strings words = invocation.values("COMMAND");
  if (words.size() > 1) {
    std::ranges::transform(words, words.begin(), shell_quote);
  }
  const Chosen chosen = choose(invocation, "run");
  daemon::Link& link = invocation.link();
  const Json body = {{"command", join(words, " ")},
                     {"background", true},
                     {"timeout", invocation.value("timeout")},
                     {"fresh", invocation.has("fresh")}};
  Json command = link.call("POST", chosen.target("/commands"), dump_json(body), WithEnvironment::yes);
  if (invocation.has("detach")) {
    invocation.print(command, fmt::format("{} started, with PORT={}.\n{}", text_member(command, "id"),
                                          command["port"].dump(), stop_hint(invocation, chosen.run, command)));
    return ExitCode::success;
  }
  const std::string path = command_path(chosen.run, command["id"]);
  std::string output;
  command = wait_on(
      link, path, [&] { return link.call("POST", path + "/attend"); },
      [&](const std::future<Json>& /*answer*/) { output = show_log(invocation, path, true); });
  command["output"] = output;
  if (command["status"] != "passed") {
    tell("agentd: " + outcome_of(command));
  }
  invocation.print(command, "");
  return command["status"] == "passed" ? ExitCode::success : ExitCode::failed;
}

ExitCode show_commands(Invocation& invocation) {
  allow_one_of(invocation, {"log", "stop"});
  const std::string run = run_to_show(invocation, invocation.value("RUN"));
  if (invocation.has("stop")) {
    const Json command = invocation.link().call("POST", command_path(run, invocation.value("stop")) + "/stop");
    invocation.print(command, outcome_of(command) + ".");
  } else if (invocation.has("log")) {
    const std::string id = invocation.value("log");
    const std::string text = show_log(invocation, command_path(run, id), invocation.has("follow"));
    invocation.print({{"run_id", run}, {"id", id}, {"text", text}}, "");
  } else {
    const Json commands = invocation.link().get_all(run_path(run) + "/commands");
    std::vector<Strings> rows = {{"ID", "STATUS", "STARTED (UTC)", "COMMAND", ""}};
    for (const Json& command : commands) {
      rows.push_back({command["id"], command["status"], to_the_minute(command["started_at"]),
                      head(text_member(command, "command"), 60),
                      command["status"] == "running" ? command["url"] : command["reason"]});
    }
    invocation.print(whole_list(commands),
                     commands.empty() ? fmt::format("No command has been run on the files of {}.", run) : table(rows));
  }
  return ExitCode::success;
}

/// Its log goes to standard error until it listens, as standard output is for the link.
Json start_server(Invocation& invocation, const Chosen& chosen) {
  daemon::Link& link = invocation.link();
  const Json start = {{"command", invocation.value("command")},
                      {"background", true},
                      {"timeout", invocation.value("timeout").empty() ? k_server_timeout : invocation.value("timeout")},
                      {"fresh", invocation.has("fresh")}};
  const Json server = link.call("POST", chosen.target("/commands"), dump_json(start), WithEnvironment::yes);
  tell(fmt::format("Waiting for the server to listen on $PORT, which is {}. Ctrl-C stops it.", server["port"].dump()));
  const std::string path = command_path(chosen.run, server["id"]);
  const std::string body = dump_json({{"server", server["id"]}, {"expose", invocation.has("expose")}});
  return wait_on(
      link, path, [&] { return link.call("POST", run_path(chosen.run) + "/preview", body); },
      [&](const std::future<Json>& answer) {
        std::size_t offset = 0;
        for (bool answered = false; !answered;) {
          answered = answer.wait_for(k_log_poll_interval) == std::future_status::ready;
          const std::string part = link.get_text(fmt::format("{}/log?offset={}", path, offset));
          write_text(stderr, part);
          offset += part.size();
        }
      });
}

ExitCode preview(Invocation& invocation) {
  allow_one_of(invocation, {"path", "command"});
  const Chosen chosen = choose(invocation, "RUN");
  const Json page = {{"path", invocation.value("path")}, {"fresh", invocation.has("fresh")}};
  const Json shown = invocation.has("command") ? start_server(invocation, chosen)
                                               : invocation.link().call("POST", chosen.target("/preview"),
                                                                        dump_json(page), WithEnvironment::yes);
  invocation.print(shown, text_member(shown, "url"));
  tell(shown["command"].is_null()
           ? fmt::format("That is {} of {}.", printable_line(text_member(shown, "page")), chosen.name())
           : stop_hint(invocation, chosen.run, shown["command"]));
  return ExitCode::success;
}

} // namespace

std::vector<Verb> artefact_verbs() {
  const char* which = "A RUN, or [RUN/]TASK for the files that a task left; by default the newest run";
  const Option attempt = {"--attempt", "The task's attempt with this number; by default its last with files"};
  const Option fresh = {"--fresh", "First drop what earlier commands wrote", Takes::nothing};
  return {
      {"artefacts",
       "List a run's files, print one, or save them",
       {{"RUN", which},
        attempt,
        {"--show", "Print the file at this path"},
        {"--save", "Write them into this folder; nothing there is replaced"},
        {"--zip", "Write them into this new zip file"}},
       show_artefacts,
       Outside::joins},
      {"exec",
       "Run a command in the sandbox, on a scratch copy of a run's files",
       {{"COMMAND", "A line for sh, or after -- a program and its arguments", Takes::values, true},
        {"--run", which},
        attempt,
        {"--detach", "Start it and return at once", Takes::nothing},
        {"--timeout", "Stop it after this long, such as 10m; by default the run's time-out"},
        fresh},
       execute,
       Outside::joins},
      {"commands",
       "List the commands of exec and preview, show one's log, or stop one",
       {run_option(),
        {"--log", "Show the output of this command, such as c1"},
        {"-f,--follow", "Go on while it grows", Takes::nothing},
        {"--stop", "Stop this command"}},
       show_commands,
       Outside::joins},
      {"preview",
       "Print a link to a run's web page or dev server",
       {{"RUN", which},
        attempt,
        {"--path", "The file or folder to show; by default the front page"},
        {"--command", "Start this server, which must listen on $HOST and $PORT"},
        {"--expose", "Let that server listen on other addresses too", Takes::nothing},
        {"--timeout", "Stop that server after this long; by default 8h"},
        fresh},
       preview,
       Outside::joins},
  };
}

} // namespace agentd::cli
