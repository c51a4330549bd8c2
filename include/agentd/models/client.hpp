#pragma once

#include "agentd/config/builtin_settings.hpp"
#include "agentd/core/message.hpp"
#include "agentd/models/catalog.hpp"

#include <functional>

namespace agentd::models {

struct ToolSpec {
  std::string name;
  std::string description;
  std::string schema; ///< JSON Schema, as text.
};

struct Request {
  std::string system;
  std::vector<core::Message> messages; ///< No marks. Every tool call is followed by its result.
  std::vector<ToolSpec> tools;
  bool may_call_tools = true; ///< If not, the tools are only named where the history needs that.
  config::Sampling sampling;
};

/// What kept a call from giving a whole reply.
enum class Trouble {
  none,
  unavailable,
  rate_limited,
  no_credit,
  unauthorized,
  too_long,
  bad_request,
  cut_short,
  stopped
};
constexpr auto enum_names(Trouble /*unused*/) {
  return std::array{"",
                    "provider_unavailable",
                    "rate_limited",
                    "no_credit",
                    "unauthorized",
                    "context_too_long",
                    "request_refused",
                    "reply_cut_short",
                    "stopped"};
}

/// How one call ended. `cut_short` is the output limit or a content filter; a stream that breaks is `unavailable`.
struct Reply {
  core::Message message; ///< After trouble it has what text came, and never a tool call. Its model is always set.
  Trouble trouble = Trouble::none;
  std::string reason; ///< For a person, with what to do about it, and without the key.
  std::optional<Millis> retry_after;
  Millis duration{};
  std::optional<Millis> first_delta_after;
};

/// Called on the caller's thread.
struct Listener {
  std::function<void(std::string_view)> on_text = [](std::string_view) {};
  std::function<void(std::string_view)> on_reasoning = [](std::string_view) {};
  std::function<void()> on_bytes = [] {}; ///< Any sign of life, also a keep-alive.

  /// Told of each failed call after which there is another, to the same model or the next.
  std::function<void(const Reply&)> on_retry = [](const Reply&) {};
};

/// Streams a reply from the first model that gives one. It retries or falls back only before the first delta.
Reply ask(const std::vector<Model>& models, const Request& request, const Listener& listener,
          const std::stop_token& stop);

/// The names of the models that a provider says it has. Throws an error whose code is a trouble's name.
Strings list_models(const Provider& provider, const std::stop_token& stop);

} // namespace agentd::models
