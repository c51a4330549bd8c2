#include "agentd/mcp/bridge.hpp"

#include "agentd/api/schema.hpp"
#include "agentd/attachments/variable.hpp"
#include "agentd/core/run.hpp"
#include "agentd/engine/jobs.hpp"
#include "agentd/engine/task_tokens.hpp"
#include "agentd/mcp/daemon_finder.hpp"
#include "agentd/mcp/protocol.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/runtimes/runtime.hpp"

#include <cstdio>
#include <future>

namespace agentd::mcp {
namespace {

constexpr std::size_t k_longest_line = 4U << 20U;
constexpr std::size_t k_most_calls_at_once = 64;

/// How long a call that may wait holds up the next, and how long waiting calls get after the input has ended.
constexpr Millis k_head_start{1000};

/// Nothing at the end of the input. Past the limit, the rest of the line is dropped and `too_long` is set.
std::optional<std::string> read_line(bool& too_long) {
  std::string line;
  too_long = false;
  for (int c = getchar_unlocked(); c != '\n'; c = getchar_unlocked()) {
    if (c == EOF) {
      return line.empty() ? std::nullopt : std::optional(line);
    }
    too_long = line.size() == k_longest_line;
    if (!too_long) {
      line.push_back(static_cast<char>(c));
    }
  }
  return line;
}

class Bridge {
public:
  explicit Bridge(const BridgeOptions& options) : m_finder(options.folder) {
    if (options.for_task) {
      const auto environment = platform::Environment::current();
      const std::string url = environment.get(runtimes::k_url_variable);
      const std::string token = environment.get(runtimes::k_token_variable);
      if (url.empty() || token.empty()) {
        throw bad_input("not_launched", fmt::format("--task is for agents that agentd launches, and needs {} and {}",
                                                    runtimes::k_url_variable, runtimes::k_token_variable));
      }
      m_task_link.emplace(url, token);
      m_audience = {api::Principal::launched_agent, engine::role_in(token),
                    !environment.get(attachments::k_folder_variable).empty()};
    }
  }

  void run() {
    std::setvbuf(stdout, nullptr, _IONBF, 0); // A buffer would hand over a long reply in pieces.
    bool too_long = false;
    while (const auto line = read_line(too_long)) {
      try {
        if (too_long) {
          throw RpcError(RpcCode::invalid_request, fmt::format("a message may take at most {} bytes", k_longest_line));
        }
        if (!trim(*line).empty()) {
          receive_all(
              parse_text(*line), [this](const Json& value, const Replier& reply) { receive(value, reply); },
              [this](std::string reply) { write(std::move(reply)); });
        }
      } catch (const RpcError& error) {
        write(error_reply({}, error));
      }
    }
    m_lane.drain();
    const std::jthread last_call([this](const std::stop_token& stop) {
      platform::pause_for(k_head_start, stop);
      m_closing.request_stop();
    });
    m_waiting_calls.drain();
  }

private:
  void receive(const Json& value, const Replier& reply) {
    const Message message = read_message(value, "");
    if (message.id.is_null()) {
      if (message.method == "notifications/cancelled") {
        cancel(member(message.params, "requestId"));
      }
      reply({});
    } else if (auto result = answer_locally(message, m_audience)) {
      reply(result_reply(message, std::move(*result)));
    } else if (is_subscription(message)) {
      write(dump_json(subscription_acknowledgement(message))); // It stays open, with nothing to tell.
      reply({});
    } else {
      start(message, to_invocation(message), reply);
    }
  }

  /// Calls start in the order in which they came, as a script that pipes them in expects. Those that may wait then go
  /// on side by side.
  void start(const Message& message, const Invocation& invocation, const Replier& reply) {
    const std::stop_source cancelled;
    const std::lock_guard lock(m_mutex);
    auto call = [this, message, invocation, reply, cancelled, entry = m_under_way.emplace(message.id, cancelled)] {
      const std::stop_callback at_close(m_closing.get_token(), [&] { cancelled.request_stop(); });
      std::string answer = cancelled.stop_requested() ? "" : perform(message, invocation, cancelled.get_token());
      reply(cancelled.stop_requested() ? "" : std::move(answer));
      const std::lock_guard finishing(m_mutex);
      m_under_way.erase(entry);
    };
    m_lane.run([this, call = std::move(call), &operation = *invocation.operation] {
      if (!operation.waits) {
        call();
        return;
      }
      const auto task = std::make_shared<std::packaged_task<void()>>(call);
      const std::future<void> done = task->get_future();
      m_waiting_calls.run([task] { (*task)(); });
      done.wait_for(operation.read_only ? Millis(0) : k_head_start);
    });
  }

  void cancel(const Json& id) {
    const std::lock_guard lock(m_mutex);
    for (auto [entry, end] = m_under_way.equal_range(id); entry != end; ++entry) {
      entry->second.request_stop();
    }
  }

  std::string perform(const Message& message, const Invocation& invocation, const std::stop_token& stop) {
    const api::Operation& operation = *invocation.operation;
    try {
      operation.authorize(m_audience.principal, m_audience.role);
      if (const auto* local = std::get_if<api::Local>(&operation.handler)) {
        return reply_with(message,
                          (*local)(api::checked_arguments(operation, invocation.arguments), checkout_if_any()));
      }
      return forward(message, invocation, stop);
    } catch (const RpcError& error) {
      return error_reply({{"id", message.id}}, error);
    } catch (const std::exception&) {
      const Error error = to_error(std::current_exception());
      const char* advice = error.code() == "not_a_repository" ? ". Pass the project's folder as `workspace`"
                           : error.code() == "connection_lost"
                               ? ". The call may have taken effect: look with get_task before repeating it"
                               : "";
      return reply_with(message, Error(error.kind(), error.code(), error.what() + std::string(advice)));
    }
  }

  std::string checkout_if_any() {
    try {
      return m_finder.find("").repository.checkout;
    } catch (const Error&) {
      return "";
    }
  }

  /// The daemon's reply is passed on unread.
  std::string forward(const Message& message, const Invocation& invocation, const std::stop_token& stop) {
    http::Request request{"POST", "/mcp", repeated_headers(message), request_text(message)};
    int progress = 0; // Counted here, as it must go on rising when the call is repeated to a new daemon.
    std::string streamed_reply;
    const auto on_line = [&](std::string_view line) {
      const auto data = http::event_data(line);
      if (Json told = data ? Json::parse(*data) : Json(); told.contains("id")) {
        streamed_reply = *data;
      } else if (data && !stop.stop_requested()) {
        told["params"]["progress"] = ++progress;
        write(dump_json(told));
      }
      return streamed_reply.empty();
    };
    daemon::SendOptions options{.repeatable = invocation.operation->can_repeat(), .stop = stop, .on_line = on_line};
    daemon::Link* link = m_task_link ? &*m_task_link : nullptr;
    if (link == nullptr) {
      const std::string workspace = text_member(invocation.arguments, "workspace");
      DaemonFinder::Found& found = m_finder.find(from_name<core::Workspace>(workspace) ? "" : workspace);
      link = &found.link;
      options.environment = daemon::WithEnvironment::yes;
      request.headers[http::k_holder_header] = m_finder.holder();
      request.headers[http::k_checkout_header] = http::escape(found.repository.checkout.string());
      if (invocation.operation->takes_lease) {
        link->address();
        m_finder.keep_leases(found);
      }
    }
    const http::Response response = link->send(std::move(request), options);
    if (response.body.empty()) {
      return streamed_reply;
    }
    if (response.status != 200 && !Json::parse(response.body).contains("jsonrpc")) {
      throw http::error_from(response);
    }
    return std::string(trim(response.body));
  }

  void write(std::string line) {
    if (line.empty()) {
      return;
    }
    line += '\n';
    const std::lock_guard lock(m_output_mutex);
    std::fwrite(line.data(), 1, line.size(), stdout);
  }

  Audience m_audience;
  DaemonFinder m_finder;
  std::optional<daemon::Link> m_task_link;
  std::mutex m_mutex;
  std::multimap<Json, std::stop_source> m_under_way;
  std::stop_source m_closing;
  std::mutex m_output_mutex;
  platform::ThreadPool m_waiting_calls{k_most_calls_at_once};
  platform::ThreadPool m_lane{1};
};

} // namespace

void run_bridge(const BridgeOptions& options) {
  Bridge(options).run();
}

} // namespace agentd::mcp
