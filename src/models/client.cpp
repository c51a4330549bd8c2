#include "agentd/models/client.hpp"

#include "agentd/models/dialect.hpp"
#include "agentd/models/outages.hpp"
#include "agentd/models/script.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/retry.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/event_stream.hpp"

#include <condition_variable>
#include <random>
#include <set>

namespace agentd::models {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using config::Preset;

constexpr std::size_t k_max_stream_bytes = 256U << 20U;
constexpr std::size_t k_max_error_bytes = 64U << 10U;
constexpr std::size_t k_bytes_per_token = 4;
constexpr double k_cache_write_surcharge = 0.25;
constexpr Millis k_longest_wait = 120s;

Millis since(Clock::time_point start) {
  return std::chrono::duration_cast<Millis>(Clock::now() - start);
}

Failure failure_from(const Error& error) {
  if (error.code() == "stopped") {
    return {Trouble::stopped};
  }
  if (error.code() == "too_large") {
    return {Trouble::cut_short, error.what()};
  }
  return {contains({"network_error", "timeout"}, error.code()) ? Trouble::unavailable : Trouble::bad_request,
          error.what()};
}

Failure failure_from(const platform::WebResponse& response, const std::string& body, const Provider& provider) {
  Failure failure = models::failure_from(response.status, body);
  failure.detail = fmt::format("HTTP {}{}{}", response.status, failure.detail.empty() ? "" : ": ", failure.detail);
  if (response.status == 404 || response.status / 100 == 3) {
    failure.detail += provider.preset == Preset::ollama ? " (a model must first be fetched with `ollama pull`)"
                                                        : " (check the model's name and the provider's base_url)";
  }
  const std::string advice = response.header("x-should-retry");
  failure.may_pass = advice == "true" || (failure.may_pass && advice != "false");
  return failure;
}

Failure failure_for_stop_reason(const std::string& given) {
  const std::string reason = lower(given);
  if (contains({"stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "tool_use", "stop_sequence",
                "pause_turn"},
               reason)) {
    return {};
  }
  if (contains({"", "error", "insufficient_system_resource"}, reason)) {
    return {Trouble::unavailable, "the stream ended before the reply did" + (reason.empty() ? "" : ": " + reason)};
  }
  if (reason == "model_context_window_exceeded") {
    return {Trouble::too_long, "its reply ran into the end of the window"};
  }
  return {Trouble::cut_short, contains({"length", "max_tokens"}, reason)
                                  ? "it reached the output limit; raise max_output_tokens, or ask for less at a time"
                                  : reason};
}

std::string describe(const Failure& failure, const Provider& provider, const std::string& subject) {
  static constexpr std::array k_what = {"",
                                        "is unavailable",
                                        "is at its rate limit",
                                        "has no credit left",
                                        "refused the key",
                                        "cannot take so long a request",
                                        "could not be asked",
                                        "did not finish its reply",
                                        "was stopped"};
  Secrets secrets;
  provider.add_keys_to(secrets);
  const std::string detail = printable_line(head(secrets.mask(failure.detail), 600));
  const std::string advice =
      failure.trouble == Trouble::unauthorized
          ? fmt::format("; check {}, or store a key with `agentd models key {}`", provider.api_key_env, provider.name)
          : "";
  return fmt::format("{} {}{}{}", subject, k_what.at(static_cast<std::size_t>(failure.trouble)),
                     detail.empty() ? "" : " (" + detail + ")", advice);
}

/// One request to one model.
class Call {
public:
  Call(const Model& model, const Request& request, const Listener& listener)
      : m_model(model), m_listener(listener),
        m_exchange((model.provider->dialect == config::Dialect::anthropic ? anthropic_messages : chat_completions)(
            model, acceptable_to(model, request), listener)) {}

  Reply run(const std::stop_token& stop) {
    try {
      transfer(stop);
    } catch (const Error& error) {
      // Once the reply is whole, a broken connection costs only the usage.
      if (const Failure failure = failure_from(error);
          failure.trouble != Trouble::unavailable || reader().stop_reason.empty()) {
        m_failure = failure;
      }
    }
    if (m_failure.trouble == Trouble::none) {
      m_failure = failure_for_stop_reason(reader().stop_reason);
    }
    m_reply.trouble = m_failure.trouble;
    m_reply.reason = m_failure.trouble == Trouble::none ? "" : describe(m_failure, *m_model.provider, m_model.id);
    m_reply.duration = since(m_start);
    take_message();
    return std::move(m_reply);
  }

  bool may_pass() const { return m_failure.may_pass; }

private:
  ReplyReader& reader() const { return *m_exchange.reader; }

  void transfer(const std::stop_token& stop) {
    const auto tokens = static_cast<std::int64_t>(m_exchange.body.size() / k_bytes_per_token);
    if (m_model.provider->preset == Preset::ollama && tokens > m_model.context_window) {
      m_failure = {Trouble::too_long,
                   fmt::format("Ollama would silently drop what exceeds its window of {} tokens; start it with "
                               "OLLAMA_CONTEXT_LENGTH=65536, and give agentd the same variable or the provider's "
                               "context_window",
                               m_model.context_window)};
      return;
    }
    platform::WebRequest request = m_model.provider->request_to(m_exchange.route, stop);
    request.method = "POST";
    request.headers["content-type"] = "application/json";
    request.body = std::move(m_exchange.body);
    request.max_bytes = k_max_stream_bytes;
    request.on_body = [this](const auto& response, std::string_view piece) {
      return read_piece(response.status, piece);
    };
    const platform::WebResponse response = platform::send(request);
    m_reply.retry_after = platform::retry_after(response);
    if (response.status == 200 && !response.cut) {
      m_events.read("\n\n");
    }
    if (response.status != 200 || (!m_has_events && json_or_null(m_other_body).contains("error"))) {
      m_failure = failure_from(response, m_other_body, *m_model.provider);
    } else if (!m_has_events && response.header("content-type").find("event-stream") == std::string::npos) {
      m_failure = {Trouble::bad_request, "the answer is no event stream; check the provider's base_url and dialect"};
    }
  }

  bool read_piece(int status, std::string_view piece) {
    m_listener.on_bytes();
    if (!m_has_events && m_other_body.size() < k_max_error_bytes) {
      m_other_body += piece;
    }
    if (status != 200) {
      return m_other_body.size() < k_max_error_bytes;
    }
    m_events.read(piece);
    return m_failure.trouble == Trouble::none;
  }

  void read_event(std::string_view type, std::string_view data) {
    m_has_events = true;
    if (m_failure.trouble != Trouble::none || trim(data).empty() || trim(data) == "[DONE]") {
      return;
    }
    const Json event = json_or_null(data);
    if (type == "error" || !member(event.is_array() && !event.empty() ? event.front() : event, "error").is_null()) {
      m_failure = models::failure_from(200, data);
    } else if (event.is_object()) {
      reader().read(event);
    } else if (type.empty() || type.starts_with("content_block")) {
      // It may have held part of a call.
      m_failure = {Trouble::unavailable, "the stream has an event that is not JSON"};
    }
    if (reader().has_begun && !m_reply.first_delta_after) {
      m_reply.first_delta_after = since(m_start);
    }
  }

  void take_message() {
    core::Message& message = m_reply.message = std::move(reader().message);
    message.role = core::Speaker::assistant;
    message.model = m_model.id;
    if (m_reply.trouble != Trouble::none) {
      message.tool_calls.clear();
    } else if (const Json extras = reader().extras(); !extras.is_null()) {
      message.extras = dump_json(extras);
    }
    Strings ids = {""};
    for (core::ToolRequest& call : message.tool_calls) {
      call.id = contains(ids, call.id) ? "call_" + random_token().substr(0, 24) : call.id;
      call.arguments = trim(call.arguments).empty() ? "{}" : call.arguments;
      ids.push_back(call.id);
    }
    if (message.usage && m_model.prices) {
      add_cost(*message.usage, *m_model.prices);
    }
  }

  void add_cost(core::Usage& usage, const config::Prices& prices) const {
    const auto cost = [](std::int64_t tokens, double price) { return static_cast<double>(tokens) * price / 1e6; };
    const double sum = cost(usage.input_tokens - usage.cached_input_tokens, prices.input) +
                       cost(reader().cache_write_tokens, prices.input * k_cache_write_surcharge) +
                       cost(usage.cached_input_tokens, prices.cached_input) + cost(usage.output_tokens, prices.output);
    // A stream that broke has reported only some of its output.
    if (reader().stop_reason.empty() && prices.output > 0) {
      usage.partial_cost_usd = sum;
    } else {
      usage.cost_usd = sum;
    }
  }

  const Clock::time_point m_start = Clock::now();
  const Model& m_model;
  const Listener& m_listener;
  Exchange m_exchange;
  EventStreamReader m_events{[this](std::string_view type, std::string_view data) { read_event(type, data); }};
  bool m_has_events = false;
  std::string m_other_body;
  Failure m_failure;
  Reply m_reply;
};

Millis back_off(int retries_so_far) {
  const Millis full = std::min<Millis>(500ms * (1 << retries_so_far), 8s);
  return full - Millis(std::random_device()() % static_cast<unsigned>(full.count() / 4));
}

/// The reply, and whether its failure may pass.
std::pair<Reply, bool> call_once(const Model& model, const Request& request, const Listener& listener,
                                 const std::stop_token& stop) {
  if (const auto struck = strike_of_outage(model, request)) {
    return {*struck, Failure{struck->trouble}.may_pass};
  }
  if (!model.provider->script.empty()) {
    const Reply reply = ScriptPlayer::answer(model, request, listener, stop);
    return {reply, Failure{reply.trouble}.may_pass};
  }
  Call call(model, request, listener);
  Reply reply = call.run(stop);
  return {std::move(reply), call.may_pass()};
}

/// OpenAI's newest models reason by default, yet in this dialect take tools only without. Their refusal tells which.
class ToolsWithoutReasoning {
public:
  static bool learn(const Model& model, const Reply& reply) {
    if (reply.reason.find("tools with reasoning_effort are not supported") == std::string::npos) {
      return false;
    }
    const std::lock_guard lock(mutex);
    model_ids.insert(model.id);
    return true;
  }

  static bool is_known_of(const Model& model) {
    const std::lock_guard lock(mutex);
    return model_ids.contains(model.id);
  }

private:
  static inline std::mutex mutex;
  static inline std::set<std::string> model_ids;
};

Reply ask_one(Model model, const Request& request, const Listener& listener, const std::stop_token& stop) {
  const bool may_choose =
      !request.tools.empty() && request.sampling.reasoning.empty() && model.sampling.reasoning.empty();
  if (may_choose && ToolsWithoutReasoning::is_known_of(model)) {
    model.sampling.reasoning = "none";
  }
  for (int retries = 0;; ++retries) {
    auto [reply, may_pass] = call_once(model, request, listener, stop);
    if (may_choose && model.sampling.reasoning.empty() && ToolsWithoutReasoning::learn(model, reply)) {
      listener.on_retry(reply);
      model.sampling.reasoning = "none";
      return ask_one(model, request, listener, stop);
    }
    if (!may_pass || reply.first_delta_after || retries == model.retries || reply.retry_after > k_longest_wait) {
      return reply;
    }
    listener.on_retry(reply);
    platform::pause_for(reply.retry_after.value_or(back_off(retries)), stop);
  }
}

} // namespace

Reply ask(const std::vector<Model>& models, const Request& request, const Listener& listener,
          const std::stop_token& stop) {
  for (std::size_t index = 0;; ++index) {
    Reply reply = ask_one(models.at(index), request, listener, stop);
    const bool is_final = reply.first_delta_after || reply.trouble == Trouble::none ||
                          reply.trouble == Trouble::stopped || reply.trouble == Trouble::too_long ||
                          reply.trouble == Trouble::cut_short;
    if (is_final || index + 1 == models.size()) {
      return reply;
    }
    listener.on_retry(reply);
  }
}

Strings list_models(const Provider& provider, const std::stop_token& stop) {
  const bool is_paged = provider.preset == Preset::anthropic && provider.base_url.find('?') == std::string::npos;
  platform::WebRequest request = provider.request_to(is_paged ? "/models?limit=1000" : "/models", stop);
  request.timeout = 20s;
  Failure failure;
  try {
    const platform::WebResponse response = platform::send(request);
    const Json list = json_or_null(response.body);
    if (response.status == 200 && list.contains("data")) {
      Strings names;
      for (const Json& model : list["data"]) {
        const std::string id = text_member(model, "id");
        names.push_back(provider.preset == Preset::gemini && id.starts_with("models/") ? id.substr(id.find('/') + 1)
                                                                                       : id);
      }
      std::erase(names, "");
      return names;
    }
    failure = response.status == 200 ? Failure{Trouble::bad_request, "the answer is no list of models; check base_url"}
                                     : failure_from(response, response.body, provider);
  } catch (const Error& error) {
    failure = failure_from(error);
  }
  throw Error(ErrorKind::unavailable, name_of(failure.trouble), describe(failure, provider, provider.name));
}

} // namespace agentd::models
