#include "agentd/daemon/daemon.hpp"

#include "agentd/artefacts/stage.hpp"
#include "agentd/evals/runner.hpp"
#include "agentd/http/previews.hpp"
#include "agentd/http/router.hpp"
#include "agentd/mcp/endpoint.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/folder_lock.hpp"
#include "agentd/platform/removal_watch.hpp"
#include "agentd/platform/system.hpp"
#include "agentd/replay/replay.hpp"
#include "agentd/schedules/timetable.hpp"
#include "agentd/util/log.hpp"
#include "agentd/util/version.hpp"

#include <cstdlib>

namespace agentd::daemon {
namespace {

constexpr int k_usual_port = 9876;

int listen(http::Server& server, const Options& options, int last_port) {
  const std::vector<int> candidates =
      options.port ? std::vector{*options.port} : std::vector{last_port != 0 ? last_port : k_usual_port, 0};
  for (const int candidate : candidates) {
    if (const auto port = server.listen(candidate)) {
      return *port;
    }
  }
  throw conflict("port_in_use",
                 fmt::format("cannot listen on port {}; leave --port out to take a free one", candidates.front()));
}

/// Wakes only when the daemon could have been idle for long enough.
void leave_when_idle(http::Server& server, const std::function<Millis()>& idle_for, Millis timeout, Millis delay) {
  server.after(delay, [&server, idle_for, timeout] {
    const Millis idle = idle_for();
    if (idle >= timeout) {
      log::info("leaving: idle for " + format_duration(idle));
      server.stop();
    } else {
      leave_when_idle(server, idle_for, timeout, timeout - idle);
    }
  });
}

} // namespace

bool serve(const git::Repository& repository, const Options& options,
           const std::function<void(const Address&)>& on_ready) {
  const StateFolder folder(repository.state_folder());
  folder.create();
  const auto lock = folder.try_lock();
  if (!lock) {
    return false;
  }
  // A daemon whose lock file was removed may not have left yet.
  const platform::FolderLock sole_writer(repository.state_folder());
  folder.withdraw();
  store::Store store(folder.store_file());
  log::open(folder.log_file());
  fs::current_path("/"); // Keeps no folder in use.

  http::Server server;
  const Address address{platform::process_id(), listen(server, options, folder.last_port())};
  engine::Engine engine(repository, store, address.url());
  artefacts::Stage stage(engine);
  http::Previews previews(stage.sites);
  http::ReplyCache replies(store);
  api::Dispatcher dispatcher(engine, {platform::timestamp(), [&] { server.stop(); }, &stage});
  http::EventFeed events(server, store, engine.drafts());
  http::Router router(
      dispatcher, events, replies, engine.tokens(), folder.ensure_token(),
      [&](const http::Request& request, api::Caller caller, const std::shared_ptr<http::Exchange>& exchange) {
        if (!caller.environment.empty()) {
          engine.environments().recall(caller.environment); // As an HTTP error, which has the bridge send it again.
        }
        mcp::serve_http(dispatcher, replies, request, std::move(caller), exchange);
      });
  evals::end_interrupted(engine);
  engine.recover();
  replay::restart_replays(engine);
  schedules::Timetable timetable(engine);
  if (options.idle_timeout) {
    const auto idle_for = [&] {
      return timetable.has_enabled() ? Millis(0) : std::min(server.idle_for(), engine.idle_for());
    };
    leave_when_idle(server, idle_for, *options.idle_timeout, *options.idle_timeout);
  }
  folder.announce(address);
  // After `git clean -x`, nothing stored here would last, and the next command starts another daemon. This one ends as
  // in a crash: an orderly stop would write into the folder while that is being removed.
  std::optional<platform::RemovalWatch> own_files(std::in_place, folder.essentials(), [] {
    log::info("leaving: its state folder, or a file in it, was removed");
    std::_Exit(EXIT_SUCCESS);
  });
  log::info(fmt::format("agentd {} serves {} at {}", version(), repository.root.string(), address.url()));
  on_ready(address);

  server.run(
      [&](http::Request request, const std::shared_ptr<http::Exchange>& exchange) {
        if (!previews.handle(request, exchange)) {
          router.handle(std::move(request), exchange);
        }
      },
      [&](const http::Request& head) { return router.body_limit(head); });
  own_files.reset();
  folder.withdraw();
  timetable.stop();
  dispatcher.drain();
  engine.shut_down();
  log::info("stopped");
  return true;
}

} // namespace agentd::daemon
