#include "agentd/api/tool_support.hpp"
#include "agentd/engine/guard.hpp"
#include "agentd/engine/steering.hpp"

namespace agentd::api {
namespace {

Json judge_call(Call& call) {
  const engine::AttemptKey& key = call.request.caller.attempt;
  call.read([&](store::Reader& reader) { return own_attempt(call, reader); });
  if (call.flag("take_notes")) {
    return {{"allowed", true}, {"notes", engine::take_notes(call.engine, key)}};
  }
  const std::string objection =
      engine::objection_to(call.engine, key,
                           engine::ToolCall{call.text("folder"), call.text("command"), call.texts("reads"),
                                            call.texts("writes"), call.texts("removals")});
  return {{"allowed", objection.empty()}, {"reason", objection}};
}

} // namespace

std::vector<Operation> hook_operations() {
  return {{.name = "judge_call",
           .summary = "For `agentd hook`, with an attempt's token: whether its agent may make a tool call.",
           .route = "POST /hook",
           .callers = {Principal::launched_agent},
           .parameters = {{"folder", Type::text, "Where relative paths start; by default the worktree."},
                          {"command", Type::text, "A shell command line."},
                          {"reads", Type::texts},
                          {"writes", Type::texts},
                          {"removals", Type::texts},
                          {"take_notes", Type::boolean, "The call is over: give the owner's unread notes instead."}},
           .reply = "HookAnswer",
           .handler = judge_call}};
}

} // namespace agentd::api
