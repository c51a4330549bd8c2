#pragma once

#include "agentd/api/operation.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/util/json.hpp"

namespace agentd::artefacts {
class Stage;
}

namespace agentd::api {

struct Caller {
  Principal principal = Principal::owner;
  engine::AttemptKey attempt;     ///< Of a launched agent.
  std::optional<core::Role> role; ///< Likewise.
  std::string holder;             ///< The bridge that the call came through, if any.
  std::string checkout;           ///< The one that the bridge works in.
  std::string environment;        ///< The handle of the caller's environment, if it sent one.
};

/// What a door hands over.
struct Request {
  Caller caller;
  Json arguments = Json::object();
  std::string body;
  std::string idempotency_key;
  std::stop_token stop;                                ///< Requested when the caller has gone.
  std::function<void(const std::string&)> on_progress; ///< If set, told about once a second what a call waits for.
};

/// What operations may do to the daemon itself.
struct DaemonControl {
  std::string started_at;
  std::function<void()> stop;
  artefacts::Stage* stage = nullptr; ///< Has the commands and previews that are running.
};

/// One request as its handler sees it. Arguments have been checked.
class Call {
public:
  Call(engine::Engine& engine, const DaemonControl& daemon, Request request, std::string fingerprint)
      : engine(engine), daemon(daemon), request(std::move(request)), m_fingerprint(std::move(fingerprint)) {}

  const Json& argument(std::string_view name) const { return member(request.arguments, name); }
  bool has(std::string_view name) const { return !argument(name).is_null(); }
  std::string text(std::string_view name) const { return text_member(request.arguments, name); }
  std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  bool flag(std::string_view name, bool fallback = false) const;

  Strings texts(std::string_view name) const { return has(name) ? argument(name).get<Strings>() : Strings(); }

  /// For a job.
  template <typename Query>
  auto read(Query&& query) const {
    return engine.store().read(std::forward<Query>(query));
  }

  /// For a job: looks again after each commit until `done`, and returns whether that came before the time ran out or
  /// the caller left.
  bool wait_until(Millis timeout, const std::string& what, const std::function<bool(store::Reader&)>& done) const;

  /// The daemon's repository, as seen from one of its checkouts; for "", from the main one.
  git::Repository repository(const std::string& checkout, const platform::Environment& environment) const;

  /// The daemon's environment overlaid with the caller's.
  platform::Environment environment(store::Reader& reader) const;
  platform::Environment environment() const;

  /// Makes that the environment of the run's next attempts and checks. Without one from the caller, it keeps its own.
  void hand_environment_to(engine::RunEdit& edit) const;

  /// The reply that this Idempotency-Key got before. Throws if the key came with another request.
  std::optional<Json> earlier_reply(store::Reader& reader) const;

  /// Stores the reply for this Idempotency-Key, if there is one. A job that does not gets a transaction for it.
  void remember(store::Transaction& transaction, const Json& reply);
  bool needs_remembering() const { return !request.idempotency_key.empty() && !m_remembered; }

  engine::Engine& engine;
  const DaemonControl& daemon;
  Request request;

private:
  std::string m_fingerprint;
  bool m_remembered = false;
};

} // namespace agentd::api
