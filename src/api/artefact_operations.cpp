// A run's files: getting them, running a command on them and previewing them.
#include "agentd/api/log_view.hpp"
#include "agentd/api/views.hpp"
#include "agentd/artefacts/stage.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace agentd::api {
namespace {

constexpr std::size_t k_largest_download = 256U << 20U;
constexpr Millis k_server_timeout = std::chrono::hours(8);

artefacts::Result result_of(const Call& call) {
  artefacts::Result result =
      artefacts::find_result(call.engine, call.text("run"), call.text("task"), call.integer("attempt", 0));
  if (!call.request.caller.environment.empty()) {
    result.site.environment = call.environment();
  }
  return result;
}

Json list_artefacts(Call& call) {
  const Paging paging(call, k_largest_page);
  const artefacts::Result result = result_of(call);
  std::vector<git::TreeFile> files = result.files().list();
  Strings paths;
  std::uint64_t bytes = 0;
  for (const git::TreeFile& file : files) {
    paths.push_back(file.path);
    bytes += file.size;
  }
  Json page = paging.page_of_whole(std::move(files), [](const git::TreeFile& file) {
    return Json{{"path", file.path}, {"size", file.size}, {"link", file.is_link}};
  });
  page.update({{"tree", result.tree},
               {"total", paths.size()},
               {"bytes", bytes},
               {"page", artefacts::front_page(paths)},
               {"unmerged", Json::array()}});
  for (const core::Attempt& attempt : artefacts::unmerged_attempts(call.engine, result.site.run.id)) {
    page["unmerged"].push_back({{"task", attempt.task_id}, {"attempt", attempt.number}, {"status", attempt.status}});
  }
  return page;
}

/// An argument comes without the spaces around it, which a file's name may have.
std::string listed_path(const artefacts::Result& result, const std::string& typed) {
  Strings alike;
  for (const git::TreeFile& file : result.files().list()) {
    if (trim(file.path) == typed) {
      alike.push_back(file.path);
    }
  }
  return alike.size() == 1 ? alike.front() : typed;
}

Json download_file(Call& call) {
  const artefacts::Result result = result_of(call);
  const std::string path = listed_path(result, call.text("path"));
  return {{"name", path}, {"bytes", result.files().read(path, k_largest_download)}};
}

Json download_zip(Call& call) {
  const artefacts::Result result = result_of(call);
  return {{"name", replace_all(result.name(), "/", "-") + ".zip"},
          {"type", "application/zip"},
          {"bytes", result.files().zip(k_largest_download)}};
}

Json save_artefacts(Call& call) {
  const artefacts::Result result = result_of(call);
  const fs::path folder = call.text("folder");
  if (!folder.is_absolute()) {
    throw bad_input("invalid_argument", R"("folder" must be an absolute path)");
  }
  if (std::error_code error; !fs::create_directories(folder, error) && error) {
    throw bad_input("invalid_argument", fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  }
  const git::SavedFiles saved = result.files().save(folder);
  return {{"folder", folder.string()},
          {"written", saved.written},
          {"unchanged", saved.unchanged},
          {"skipped", saved.skipped}};
}

artefacts::Commands& commands(const Call& call) {
  return call.daemon.stage->commands;
}

artefacts::CommandKey named_command(const Call& call, std::string_view argument = "command") {
  return {call.engine.read_run(call.text("run")).id, lower(call.text(argument))};
}

artefacts::CommandKey launch(const Call& call, const artefacts::Result& result, std::int64_t usual_timeout_ms) {
  if (call.argument("timeout") == 0) {
    throw bad_input("invalid_argument", R"("timeout" must be more than 0: every command has a time limit)");
  }
  return commands(call).start(result, call.daemon.stage->copies.take(result, call.flag("fresh"), call.request.stop),
                              call.text("command"), Millis(call.integer("timeout", usual_timeout_ms)));
}

Json run_command(Call& call) {
  const artefacts::Result result = result_of(call);
  const artefacts::CommandKey key = launch(call, result, result.site.run.settings.timeout_ms);
  return call.flag("background") ? commands(call).find(key) : commands(call).attend(key, call.request.stop);
}

Json list_commands(Call& call) {
  const Paging paging(call);
  const std::string run_id = call.engine.read_run(call.text("run")).id;
  std::vector<std::int64_t> numbers;
  for (std::int64_t number = std::min(commands(call).count(run_id), paging.cursor.value_or(store::k_newest) - 1);
       number > 0; --number) {
    numbers.push_back(number);
  }
  return paging.page(
      numbers, [&](std::int64_t number) { return Json(commands(call).find({run_id, fmt::format("c{}", number)})); },
      std::identity());
}

Json get_command(Call& call) {
  return commands(call).find(named_command(call));
}

Json get_command_log(Call& call) {
  const artefacts::CommandKey key = named_command(call);
  return log_view(call, commands(call).folder_of(key), commands(call).find(key).is_running());
}

Json attend_command(Call& call) {
  return commands(call).attend(named_command(call), call.request.stop);
}

Json stop_command(Call& call) {
  return commands(call).stop(named_command(call));
}

Json preview_server(Call& call) {
  if (call.has("path") || (call.has("command") && call.has("server"))) {
    throw bad_input("invalid_argument", "a preview has only one of a path, a command and a server");
  }
  const artefacts::CommandKey key =
      call.has("server") ? named_command(call, "server") : launch(call, result_of(call), k_server_timeout.count());
  const artefacts::Command server = commands(call).await_server(key, call.flag("expose"), call.request.stop);
  return {{"url", server.url}, {"page", ""}, {"command", server}};
}

Json open_preview(Call& call) {
  if (call.has("command") || call.has("server")) {
    return preview_server(call);
  }
  const artefacts::Result result = result_of(call);
  artefacts::Stage& stage = *call.daemon.stage;
  const auto copy = stage.copies.take(result, call.flag("fresh"), call.request.stop);
  const artefacts::ShownPage page =
      stage.sites.show(copy->folder(), call.text("path"), core::PathSet(result.site.run.settings.copy),
                       result.site.run.has_artefacts() ? artefacts::Reach::all_files : artefacts::Reach::named_folder);
  const std::string name =
      page.name == "index.html" ? "" : boost::urls::encode(page.name, boost::urls::unreserved_chars + '/');
  return {{"url", replace_all(call.engine.url(), "127.0.0.1", page.secret + ".localhost") + "/" + name},
          {"page", page.path},
          {"command", nullptr}};
}

std::vector<Parameter> on_result(std::vector<Parameter> parameters) {
  parameters.insert(parameters.begin(),
                    {run_parameter(),
                     {"task", Type::text, "Use the files that this task left, merged or not, in place of the run's."},
                     {"attempt", Type::integer, "Of that task; by default the last that left files."}});
  return parameters;
}

} // namespace

std::vector<Operation> artefact_operations() {
  const std::vector<Parameter> one_command = {run_parameter(), {"command", Type::text, "Its id, such as c1.", true}};
  const Parameter fresh = {"fresh", Type::boolean, "First drop what earlier commands wrote."};
  return {
      {.name = "list_artefacts",
       .summary = "A run's files, by path, and the tasks whose files are not among them.",
       .route = "GET /runs/{run}/artefacts",
       .parameters = with_paging(on_result({})),
       .reply = "Artefacts",
       .handler = list_artefacts},
      {.name = "download_artefact",
       .summary = "One of a run's files, of up to 256 MiB.",
       .route = "GET /runs/{run}/artefacts/file",
       .parameters = on_result({{"path", Type::text, "As it is listed.", true}}),
       .gives_file = true,
       .handler = download_file},
      {.name = "download_artefacts",
       .summary = "All of a run's files as a zip file of up to 256 MiB.",
       .route = "GET /runs/{run}/artefacts/zip",
       .parameters = on_result({}),
       .gives_file = true,
       .handler = download_zip},
      {.name = "save_artefacts",
       .summary = "Write a run's files into a folder. If one would replace anything, none is written.",
       .route = "POST /runs/{run}/artefacts/save",
       .parameters = on_result({{"folder", Type::text, "An absolute path. It is made if need be.", true}}),
       .reply = "SavedArtefacts",
       .handler = save_artefacts},
      {.name = "run_command",
       .summary = "Run a shell command in the sandbox, on a scratch copy of a run's files.",
       .route = "POST /runs/{run}/commands",
       .parameters = on_result({{"command", Type::text, "For `sh -c`.", true},
                                {"background", Type::boolean, "Answer at once, and not when it has ended."},
                                {"timeout", Type::duration, "Seconds, or such as 5m. The default is the run's."},
                                fresh}),
       .reply = "Command",
       .status = 201,
       .handler = run_command},
      {.name = "list_commands",
       .summary = "The commands that were run on a run's files, newest first.",
       .route = "GET /runs/{run}/commands",
       .parameters = with_paging({run_parameter()}),
       .reply = "Command[]",
       .handler = list_commands},
      {.name = "get_command",
       .summary = "One of those commands.",
       .route = "GET /runs/{run}/commands/{command}",
       .parameters = one_command,
       .reply = "Command",
       .handler = get_command},
      {.name = "get_command_log",
       .summary = "Part of a command's output.",
       .route = "GET /runs/{run}/commands/{command}/log",
       .parameters = with_log_range(one_command),
       .reply = "Log",
       .text = "text",
       .handler = get_command_log},
      {.name = "attend_command",
       .summary = "Bring a command into the foreground: wait for its end, and stop it by hanging up.",
       .route = "POST /runs/{run}/commands/{command}/attend",
       .parameters = one_command,
       .reply = "Command",
       .handler = attend_command},
      {.name = "stop_command",
       .summary = "End a command and all that it started.",
       .route = "POST /runs/{run}/commands/{command}/stop",
       .parameters = one_command,
       .reply = "Command",
       .handler = stop_command},
      {.name = "preview_artefacts",
       .summary = "Serve a run's page, or start its dev server, at an origin of its own.",
       .route = "POST /runs/{run}/preview",
       .parameters = on_result({{"path", Type::text, "A file or folder. By default the front page is looked for."},
                                {"command", Type::text, "Starts a server that listens on $HOST and $PORT."},
                                {"server", Type::text, "In place of that, the id of a command that is running."},
                                {"expose", Type::boolean, "Let that server listen beyond loopback."},
                                {"timeout", Type::duration, "For that server. The default is 8h."},
                                fresh}),
       .reply = "PagePreview",
       .handler = open_preview},
  };
}

} // namespace agentd::api
