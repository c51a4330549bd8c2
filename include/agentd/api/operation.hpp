#pragma once

#include "agentd/core/card.hpp"
#include "agentd/util/json_fwd.hpp"
#include "agentd/util/names.hpp"

#include <array>
#include <variant>

namespace agentd::store {
class Reader;
class Transaction;
} // namespace agentd::store

namespace agentd::api {

class Call;

/// The owner has the daemon's token; main agents come through MCP; a launched agent has one attempt's token.
enum class Principal { owner, main_agent, launched_agent };
constexpr auto enum_names(Principal /*unused*/) {
  return std::array{"the owner", "a main agent", "a launched agent"};
}

enum class Type { text, integer, boolean, duration, texts, object, objects };

/// A value in the route, the query or the body; for a tool, one of its arguments.
struct Parameter {
  std::string name;
  Type type = Type::text;
  std::string description;
  bool required = false;
  Strings choices;
  const char* schema = nullptr; ///< For an object, the name of its schema in templates/api/.
  bool main_only = false;       ///< A launched agent is not shown it.
  bool names_own_task = false;  ///< A main agent must give it; a launched one need not.
};

/// Reads what is committed.
using Query = Json (*)(Call&, store::Reader&);

/// Runs inside one transaction, and must not block.
using Change = Json (*)(Call&, store::Transaction&);

/// Has a thread to itself, and may wait for git, a process or an event.
using Job = Json (*)(Call&);

/// Needs neither the store nor the daemon, so the bridge runs it itself. `checkout` may be "".
using Local = Json (*)(const Json& arguments, const std::string& checkout);

/// The event stream, which the HTTP door serves itself.
struct EventStream {
  bool with_drafts = false; ///< Replies come token by token too.
};

/// One thing that agentd can be asked to do. REST routes, MCP tools and OpenAPI all derive from these.
struct Operation {
  std::string name;
  std::string summary;
  std::string route; ///< Such as "POST /runs/{run}/land".
  std::string uri;   ///< Of an MCP resource. With neither, it is an MCP tool.
  std::vector<Principal> callers = {Principal::owner};
  std::vector<core::Role> roles; ///< The launched agents that may call it, if not all.
  std::vector<Parameter> parameters;
  const char* body = nullptr;  ///< The schema of a YAML or JSON document that is the whole body.
  const char* reply = nullptr; ///< The reply's schema; ending in "[]", a page of such items.
  const char* text = nullptr;  ///< The reply's member that is sent alone for "Accept: text/plain".
  bool takes_file = false;     ///< The body is a file's bytes, and may be as large as an attachment.
  bool gives_file = false;     ///< The reply is {name, type, bytes}, and is sent as a download.
  int status = 200;
  bool read_only = false;  ///< For a tool; a route says so by its method.
  bool repeatable = false; ///< For a tool: a second call with the same arguments changes nothing more.
  bool waits = false;      ///< For a tool: it may take long, and reports progress.
  bool takes_lease = false;
  bool takes_chats = false; ///< For a route below /runs: it makes sense for a conversation too.
  bool urgent = false;      ///< For a quick job: it is served even when too many requests are waiting.
  bool cached = false;      ///< Its reply, a success, follows from its arguments and the store alone.
  std::variant<Query, Change, Job, Local, EventStream> handler;

  bool is_tool() const { return route.empty() && uri.empty(); }
  bool can_repeat() const { return read_only || repeatable; }
  bool allows(Principal principal, std::optional<core::Role> role = {}) const;

  /// Throws `forbidden` unless it allows the caller.
  void authorize(Principal principal, std::optional<core::Role> role) const;

  std::string method() const { return route.substr(0, route.find(' ')); }
  std::string path() const { return route.substr(route.find(' ') + 1); }
};

const std::vector<Operation>& operations();

// The parts of the table.
std::vector<Operation> daemon_operations();
std::vector<Operation> run_operations();
std::vector<Operation> task_operations();
std::vector<Operation> steering_operations();
std::vector<Operation> evidence_operations();
std::vector<Operation> change_operations();
std::vector<Operation> preview_operations();
std::vector<Operation> settings_operations();
std::vector<Operation> approval_operations();
std::vector<Operation> memory_operations();
std::vector<Operation> prompt_operations();
std::vector<Operation> import_operations();
std::vector<Operation> hook_operations();
std::vector<Operation> gc_operations();
std::vector<Operation> chat_operations();
std::vector<Operation> workspace_operations();
std::vector<Operation> model_operations();
std::vector<Operation> profile_operations();
std::vector<Operation> agent_memory_operations();
std::vector<Operation> skill_operations();
std::vector<Operation> request_operations();
std::vector<Operation> follow_up_operations();
std::vector<Operation> studio_operations();
std::vector<Operation> attachment_operations();
std::vector<Operation> artefact_operations();
std::vector<Operation> schedule_operations();
std::vector<Operation> research_operations();
std::vector<Operation> trace_operations();
std::vector<Operation> comparison_operations();
std::vector<Operation> replay_operations();
std::vector<Operation> eval_operations();
std::vector<Operation> pull_request_operations();
std::vector<Operation> change_review_operations();
std::vector<Operation> backup_operations();
std::vector<Operation> planning_tools();
std::vector<Operation> task_tools();
std::vector<Operation> claim_tools();
std::vector<Operation> review_tools();
std::vector<Operation> run_tools();
std::vector<Operation> local_tools();

// Parameters that many share.
Parameter run_parameter();
Parameter task_parameter();
Parameter attempt_parameter();
Parameter own_task_parameter();
std::vector<Parameter> with_paging(std::vector<Parameter> parameters);

} // namespace agentd::api
