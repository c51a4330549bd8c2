#pragma once

// A script stands in for a model, so that everything around the model can be tested without one.

#include "agentd/models/client.hpp"

#include <mutex>

namespace agentd::config {
class Field;
}

namespace agentd::models {

struct ScriptedReply {
  std::string place; ///< Such as "reply 2 of part 1".
  std::string text;
  std::vector<core::ToolRequest> calls;
  bool has_typed_arguments = true; ///< If not, they were written as text and are sent as they are.
  Trouble failure = Trouble::none;
  Strings expects; ///< Texts that the request must hold.
  int times = 1;
  Millis delay{};
  bool reports_usage = true;
  std::optional<core::Usage> usage; ///< By default an estimate.
};

/// The replies for each conversation that has this role, and whose first message fits.
struct ScriptPart {
  std::string role;
  Strings when;
  Strings unless;
  std::vector<ScriptedReply> replies;
};

struct Script {
  std::vector<ScriptPart> parts;
};

Script read_script(const config::Field& field);

/// One performance of a script. While it lives, a provider whose `script` is its id is answered by it.
class ScriptPlayer {
public:
  static std::shared_ptr<ScriptPlayer> start(std::shared_ptr<const Script> script);
  static Reply answer(const Model& model, const Request& request, const Listener& listener,
                      const std::stop_token& stop);

  explicit ScriptPlayer(std::shared_ptr<const Script> script);

  const std::string& id() const { return m_id; }
  bool injects_failures() const;

  /// The failures that were given less often than the script says.
  Strings unfired_failures() const;

  /// The requests that it had no reply for, or that lacked what a reply expects.
  Strings problems() const;

private:
  struct Place {
    const ScriptPart* part = nullptr;
    int calls = 0;
  };

  /// Throws `request_refused`.
  std::pair<const ScriptedReply*, int> next(const std::string& role, const Request& request);
  [[noreturn]] void refuse(const std::string& problem);

  const std::shared_ptr<const Script> m_script;
  const std::string m_id;
  mutable std::mutex m_mutex;
  std::map<Strings, Place> m_places; ///< By conversation, so that parallel ones cannot disturb each other.
  std::map<const ScriptedReply*, int> m_given;
  Strings m_problems;
};

} // namespace agentd::models
