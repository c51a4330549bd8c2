#pragma once

// What the two dialects share.

#include "agentd/models/client.hpp"
#include "agentd/models/provider.hpp"
#include "agentd/util/json.hpp"

namespace agentd::models {

/// Why a call gave no whole reply.
struct Failure {
  Trouble trouble = Trouble::none;
  std::string detail;
  bool may_pass = trouble == Trouble::unavailable || trouble == Trouble::rate_limited;
};

/// From a provider's error, in any of its shapes. `status` is 200 for one inside a stream.
Failure failure_from(int status, std::string_view body);

/// Builds a reply from a stream's events.
class ReplyReader {
public:
  explicit ReplyReader(const Listener& listener) : m_listener(listener) {}
  virtual ~ReplyReader() = default;

  /// Throws `too_large` once the reply is.
  virtual void read(const Json& event) = 0;

  /// What the provider wants back with the message, or null.
  virtual Json extras() const = 0;

  core::Message message;
  std::string stop_reason;
  std::int64_t cache_write_tokens = 0; ///< Of the input, if they cost more than the rest.
  bool has_begun = false;              ///< Some text, reasoning or part of a call has come.

protected:
  void add_text(const std::string& piece);
  void add_reasoning(const std::string& piece);
  void add_call();

  /// To be told of everything else that is kept.
  void count(std::size_t bytes);

private:
  const Listener& m_listener;
  std::size_t m_bytes = 0;
};

/// A request as it is sent, and the reader for its reply.
struct Exchange {
  std::string route;
  std::string body;
  std::unique_ptr<ReplyReader> reader;
};

// These take a request that has been through `acceptable_to`.
Exchange chat_completions(const Model& model, const Request& request, const Listener& listener);
Exchange anthropic_messages(const Model& model, const Request& request, const Listener& listener);

/// The request in a form that any provider takes: the user speaks first and last, no two messages in a row are the
/// user's or the assistant's, none is empty, and each call has a valid name, a unique id, an object for arguments and
/// its result. Reasoning and extras that came from other providers are gone.
Request acceptable_to(const Model& model, const Request& request);

/// A tool's schema, as that of an object.
Json schema_of(const ToolSpec& tool);

/// A count from a provider, or `fallback` if it gave no sound one.
std::int64_t count_in(const Json& object, std::string_view key, std::int64_t fallback = 0);

/// The number of tokens that a reasoning setting gives, or 0 if it is a word.
int reasoning_budget(const config::Sampling& sampling);

} // namespace agentd::models
