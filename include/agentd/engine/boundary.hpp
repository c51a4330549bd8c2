#pragma once

#include "agentd/core/history.hpp"
#include "agentd/engine/playback.hpp"
#include "agentd/engine/turn_watch.hpp"
#include "agentd/models/client.hpp"
#include "agentd/tools/agent_tool.hpp"

namespace agentd::engine {

/// What a model is asked for. Only the replies of a `turn` join the history.
constexpr const char* k_turn_purpose = "turn";
constexpr const char* k_compaction_purpose = "compaction";

/// The tools of one attempt.
struct Toolbox {
  std::vector<tools::AgentTool> tools;
  std::string guidance; ///< For the system prompt: the skills, and what is out of reach.
};

/// Every model and tool call of the built-in agent passes through here. It lets none through past a stop or a budget,
/// offers only the tools that the agent may use, masks keys, and stores each call with its event in one transaction.
/// In a replay, the recording answers in place of the model and of the tools that reach beyond the attempt's folder.
class Boundary {
public:
  Boundary(OngoingAttempt& attempt, TurnWatch& watch, const runtimes::Turn& turn, Secrets secrets,
           std::stop_token stop);

  /// The task's, or for a chat that of all turns up to this one.
  const core::Messages& history() const { return m_history; }
  const Secrets& secrets() const { return m_secrets; }
  const std::stop_token& stop() const { return m_stop; }
  const runtimes::Conclusion& conclusion() const { return m_conclusion; }
  bool is_open() const;

  /// Stores a message of the user's, or a mark.
  void add(core::Message message);

  models::Reply ask(const std::string& purpose, const std::vector<models::Model>& models,
                    const models::Request& request);

  /// From now on the model may only talk, and its reply is stored with this code, so that it passes for no answer.
  void withdraw_tools(const std::string& code) { m_withdrawn_for = code; }

  struct Called {
    bool succeeded = false;
    Millis duration{};
  };

  /// Stores a result whatever happens.
  Called call(const core::ToolRequest& request, const Toolbox& toolbox, Millis timeout, std::size_t max_bytes);

  /// Tells the user something that is not the model's to say.
  void notify(const std::string& text);

private:
  std::string run_tool(const core::ToolRequest& request, const Toolbox& toolbox, Millis timeout);
  core::Message result_of(const core::ToolRequest& request, const Toolbox& toolbox, Millis timeout,
                          std::size_t max_bytes);
  core::Message replay_call(const core::ToolRequest& request, const RecordedStep& step, const Toolbox& toolbox,
                            Millis timeout, std::size_t max_bytes);
  models::Reply replay_reply(const std::string& purpose, const models::Request& request,
                             const std::string& request_hash, const models::Listener& listener);
  void record_call(const std::string& purpose, const std::string& request_hash, models::Reply& reply, bool retried);
  core::Message masked(core::Message message) const;

  /// Either may be absent. The event names the message.
  void store(core::Message* message, const std::string& event_type, Json event);

  OngoingAttempt& m_attempt;
  TurnWatch& m_watch;
  const runtimes::Turn& m_turn;
  const Secrets m_secrets;
  const std::stop_token m_stop;
  core::Messages m_history;
  runtimes::Conclusion m_conclusion;
  std::string m_withdrawn_for;
  Playback::Floor m_floor; ///< In a replay, from a step's start until it is stored.
};

/// As it is served: without what only its provider may see.
Json message_view(const core::Message& message);

/// Gives the message its id, and announces it.
void add_message(RunEdit& edit, core::Message& message);

} // namespace agentd::engine
