#include "agentd/cli/demo.hpp"

#include "agentd/cli/output_file.hpp"
#include "agentd/cli/progress.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

constexpr std::string_view k_template_folder = "templates/demo/";

void make_project(const fs::path& folder) {
  if (fs::exists(folder) && !fs::is_empty(folder)) {
    throw bad_input("folder_not_empty",
                    fmt::format("{} is not empty; the demo needs a folder of its own", folder.string()));
  }
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name.starts_with(k_template_folder)) {
      platform::write_file(folder / file.name.substr(k_template_folder.size()), file.content);
    }
  }
  const git::Git git = git::Git::quiet(folder, platform::Environment::current())
                           .with_setting("user.name", "agentd demo")
                           .with_setting("user.email", "agentd@localhost")
                           .with_setting("commit.gpgSign", "false")
                           .with_setting("core.excludesFile", "/dev/null");
  git.run({"init", "--quiet", "--initial-branch=main"});
  git.run({"config", "core.autocrlf", "false"});
  git.run({"add", "--all"});
  git.run({"commit", "--quiet", "--message", "A small shop"});
}

} // namespace

ExitCode run_demo(Invocation& invocation) {
  const fs::path folder = invocation.has("dir")
                              ? destination(invocation, "dir")
                              : fs::temp_directory_path() / ("agentd-demo-" + random_token().substr(0, 6));
  make_project(folder);
  invocation.folder = folder;
  tell(fmt::format("Made a small project in {}.\n"
                   "Its workers are scripts, not models. The worktrees, audits, tests and merges are real.\n"
                   "Watch the task \"discount\": it weakens a test outside its scope, is caught, and tries again.\n",
                   folder.string()));

  daemon::Link& link = invocation.link();
  const std::string run_file = platform::read_file(folder / "run.yaml").value_or("");
  const std::string id = link.call("POST", "/runs?file=run.yaml", run_file, daemon::WithEnvironment::yes)["id"];
  follow_run(link, id, 0);

  Json run = fetch_run(link, id);
  const std::string report = link.get_text(run_path(id) + "/report");
  const std::string panel = daemon::panel_link(link.address(), link.token());
  run.update({{"repository", folder.string()}, {"link", panel}, {"report", report}});
  const std::string program = platform::Environment::current().find_program("agentd")
                                  ? "agentd"
                                  : shell_quote(platform::executable_path().string());
  invocation.print(
      run,
      fmt::format("\n{0}\nSee the change:  {1} -C {2} diff\nLand it:         {1} -C {2} land\nPanel:           {3}",
                  report, program, shell_quote(folder.string()), panel));
  return exit_code_of(run);
}

} // namespace agentd::cli
