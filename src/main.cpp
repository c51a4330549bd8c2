#include "agentd/cli/hook.hpp"
#include "agentd/cli/verb.hpp"
#include "agentd/mcp/bridge.hpp"
#include "agentd/platform/supervisor.hpp"
#include "agentd/platform/system.hpp"

int main(int argc, char** argv) {
  using namespace agentd;
  const Strings arguments(argv + 1, argv + argc);
  if (arguments.size() > 3 && arguments.front() == platform::k_supervise_verb) {
    return platform::supervise(argv + 2);
  }
  platform::prepare_process();
  // Agents start the bridge and the hook often, and building the whole command line would double their start-up.
  if (arguments == Strings{"mcp"} || arguments == Strings{"mcp", "--task"}) {
    return cli::run_guarded({}, [&] {
      mcp::run_bridge({.for_task = arguments.size() == 2});
      return cli::ExitCode::success;
    });
  }
  if (arguments == Strings{"hook"}) {
    return cli::run_hook();
  }
  return cli::run_command_line(argc, argv);
}
