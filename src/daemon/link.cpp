#include "agentd/daemon/link.hpp"

#include "agentd/daemon/service.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <charconv>
#include <thread>

namespace agentd::daemon {
namespace {

constexpr std::chrono::seconds k_patience{60};
constexpr Millis k_poll_interval{5};
constexpr int k_most_tries = 4;

void wait_until(const std::function<bool()>& done, const std::string& failure) {
  const auto deadline = std::chrono::steady_clock::now() + k_patience;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(ErrorKind::unavailable, "daemon_unavailable", failure);
    }
    std::this_thread::sleep_for(k_poll_interval);
  }
}

void start_daemon(const git::Repository& repository) {
  if (Service(repository.root, platform::Environment::current()).start()) {
    return;
  }
  const auto result =
      platform::run_process({.arguments = {platform::executable_path(), "serve", "--detach", "--idle-timeout", "10m",
                                           "--json", "-C", repository.checkout},
                             .environment = platform::Environment::current()});
  if (!result.succeeded()) {
    const Json failure = member(Json::parse(result.out, nullptr, false), "error");
    throw Error(ErrorKind::unavailable, "daemon_unavailable",
                "the daemon could not start: " + (failure.is_null() ? result.err : text_member(failure, "message")));
  }
}

Address find_or_start(const git::Repository& repository) {
  const StateFolder folder(repository.state_folder());
  std::optional<Address> address;
  wait_until(
      [&] {
        // While the lock is held and nothing is announced, a daemon is starting or stopping.
        if (!folder.is_locked()) {
          start_daemon(repository);
        }
        return (address = folder.find_daemon()).has_value();
      },
      fmt::format("the daemon does not answer; see {}", folder.log_file().string()));
  return address.value_or(Address());
}

const http::Response& successful(const http::Response& response) {
  if (response.status >= 300) {
    throw http::error_from(response);
  }
  return response;
}

} // namespace

Link::Link(const std::string& url, std::string token) : m_session(std::make_shared<Session>()) {
  constexpr std::string_view k_prefix = "http://127.0.0.1:";
  if (!url.starts_with(k_prefix) ||
      std::from_chars(url.data() + k_prefix.size(), url.data() + url.size(), m_session->address.port).ec !=
          std::errc()) {
    throw bad_input("invalid_url", fmt::format("the daemon's address must look like {}9876", k_prefix));
  }
  m_session->token = std::move(token);
}

std::shared_ptr<Link::Session> Link::session() {
  const std::lock_guard lock(m_mutex);
  if (!m_repository) {
    return m_session;
  }
  // A dead daemon's port may be someone else's by now, and must not be sent the token.
  const StateFolder folder(m_repository->state_folder());
  if (!m_session || !folder.is_held_by(m_session->address.pid)) {
    const Address address = find_or_start(*m_repository);
    m_session = std::make_shared<Session>(Session{address, folder.token()});
  }
  return m_session;
}

Address Link::address() {
  return session()->address;
}
std::string Link::token() {
  return session()->token;
}

http::Response Link::send_once(Session& session, http::Request& request, const SendOptions& options) {
  std::unique_lock lock(m_mutex);
  std::unique_ptr<http::Client> client;
  if (session.idle.empty()) {
    client = std::make_unique<http::Client>(session.address.port);
  } else {
    client = std::move(session.idle.back());
    session.idle.pop_back();
  }
  lock.unlock();
  request.headers["authorization"] = "Bearer " + session.token;
  http::Response response = client->send(request, options.stop, options.on_line);
  lock.lock();
  session.idle.push_back(std::move(client));
  return response;
}

std::string Link::environment_handle(Session& session) {
  std::unique_lock lock(m_mutex);
  if (session.environment.empty()) {
    lock.unlock();
    http::Request request{"POST",
                          std::string(http::k_api_prefix) + "/environments",
                          {},
                          dump_json({{"variables", to_base64(platform::Environment::current().to_block())}})};
    const Json reply = parse_json(successful(send_once(session, request, {})).body);
    lock.lock();
    session.environment = reply["handle"];
  }
  return session.environment;
}

http::Response Link::send(http::Request request, const SendOptions& options) {
  for (int tries = 1;; ++tries) {
    const auto current = session();
    try {
      if (options.environment == WithEnvironment::yes) {
        request.headers[http::k_environment_header] = environment_handle(*current);
      }
      http::Response response = send_once(*current, request, options);
      if (response.status != 409 || http::error_from(response).code() != "unknown_environment" ||
          tries == k_most_tries) {
        return response;
      }
    } catch (const Error& error) {
      const bool safe_to_repeat =
          error.code() == "connection_refused" || (error.code() == "connection_lost" && options.repeatable);
      if (!safe_to_repeat || !m_repository || options.stop.stop_requested() || tries == k_most_tries) {
        throw;
      }
      std::this_thread::sleep_for(k_poll_interval * tries * tries * tries);
    }
    const std::lock_guard lock(m_mutex);
    m_session = nullptr;
  }
}

Json Link::call(const std::string& method, const std::string& path, std::string body, WithEnvironment environment) {
  return Json::parse(successful(send({method, http::k_api_prefix + path, {}, std::move(body)}, {environment})).body);
}

Json Link::get(const std::string& path) {
  return call("GET", path);
}

std::string Link::get_text(const std::string& path) {
  return successful(send({"GET", http::k_api_prefix + path, {{"accept", "text/plain"}}})).body;
}

Json Link::get_all(const std::string& path) {
  Json items = Json::array();
  std::string cursor;
  do {
    Json page =
        get(fmt::format("{}{}limit=1000&cursor={}", path, path.find('?') == std::string::npos ? '?' : '&', cursor));
    std::ranges::move(page["items"], std::back_inserter(items));
    cursor = text_member(page, "next_cursor");
  } while (!cursor.empty());
  return items;
}

void Link::stream(const std::string& path, const std::function<bool(std::string_view)>& on_line,
                  const std::stop_token& stop) {
  successful(send({"GET", http::k_api_prefix + path}, {.stop = stop, .on_line = on_line}));
}

bool stop_daemon(const git::Repository& repository) {
  const StateFolder folder(repository.state_folder());
  const std::string failure = fmt::format("the daemon does not stop; see {}", folder.log_file().string());
  std::optional<Address> address;
  wait_until([&] { return (address = folder.find_daemon()) || !folder.is_locked(); }, failure);
  if (!address) {
    return false;
  }
  try {
    Link(address->url(), folder.token()).call("POST", "/stop");
  } catch (const Error& error) {
    if (!error.code().starts_with("connection_")) {
      throw; // Otherwise it was stopping already.
    }
  }
  wait_until([&] { return !folder.is_held_by(address->pid); }, failure);
  return true;
}

} // namespace agentd::daemon
