#include "agentd/api/call.hpp"
#include "agentd/engine/agent_home.hpp"
#include "agentd/memory/json.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_most_hits = 50;

engine::AgentHome home_of(const Call& call) {
  return engine::find_agent_home(call.environment(), call.text("agent"));
}

Json list_memory_files(Call& call) {
  const engine::AgentHome home = home_of(call);
  Json items = Json::array();
  for (const std::string& name : memory::memory_file_names()) {
    items.push_back(memory::read_memory(home.folder, name, home.secrets));
  }
  return whole_list(std::move(items));
}

Json save_file(Call& call) {
  const engine::AgentHome home = home_of(call);
  const std::string name = memory::memory_file_name(call.text("name"));
  // An empty text cannot be told from a forgotten one.
  if (call.text("text").empty() && !call.has("version")) {
    throw bad_input("invalid_argument", R"("text" is required; to empty the file, give its "version")");
  }
  return memory::save_memory(home.folder, name, call.text("text"), call.text("version"), home.secrets);
}

Json search(Call& call) {
  const engine::AgentHome home = home_of(call);
  return whole_list(memory::search_memory(home.folder, call.text("query"), k_most_hits, home.secrets));
}

Json list_held(Call& call) {
  const engine::AgentHome home = home_of(call);
  return whole_list(memory::held_entries(home.folder, home.secrets));
}

template <memory::Verdict Choice>
Json settle(Call& call) {
  const engine::AgentHome home = home_of(call);
  return memory::settle_held(home.folder, call.text("id"), Choice, home.secrets);
}

Json list_knowledge(Call& call) {
  return whole_list(memory::check_knowledge(home_of(call).folder));
}

Json save_knowledge(Call& call) {
  return memory::save_knowledge(home_of(call).folder, call.text("path"), call.text("text") + "\n");
}

Json remove_knowledge(Call& call) {
  memory::remove_knowledge(home_of(call).folder, call.text("path"));
  return {{"path", call.text("path")}};
}

} // namespace

std::vector<Operation> agent_memory_operations() {
  const Parameter agent = {"agent", Type::text, "A built-in agent's name.", true};
  const Parameter id = {"id", Type::text, "The held entry's id.", true};
  const Parameter path = {"path", Type::text, "Relative to the knowledge folder.", true};
  return {
      {.name = "list_agent_memory",
       .summary = "A built-in agent's memory files, with secrets masked.",
       .route = "GET /agents/{agent}/memory",
       .parameters = {agent},
       .reply = "MemoryFile[]",
       .handler = list_memory_files},
      {.name = "save_agent_memory",
       .summary = "Replace a memory file. A text with a secret is refused.",
       .route = "PUT /agents/{agent}/memory/{name}",
       .parameters = {agent,
                      {"name", Type::text, "MEMORY.md, USER.md or HISTORY.md.", true},
                      {"text", Type::text, "It may be empty only with a version."},
                      {"version", Type::text, "The one that was read; 409 if the file has changed since."}},
       .reply = "MemoryFile",
       .handler = save_file},
      {.name = "search_agent_memory",
       .summary = "The 50 lines of the memory files that best match.",
       .route = "GET /agents/{agent}/memory-search",
       .parameters = {agent, {"query", Type::text, "Words or a question.", true}},
       .reply = "MemoryHit[]",
       .handler = search},
      {.name = "list_held_memory",
       .summary = "The entries that were held back because they read like injected instructions.",
       .route = "GET /agents/{agent}/held-memory",
       .parameters = {agent},
       .reply = "HeldEntry[]",
       .handler = list_held},
      {.name = "accept_held_memory",
       .summary = "Move a held entry into its memory file.",
       .route = "POST /agents/{agent}/held-memory/{id}",
       .parameters = {agent, id},
       .reply = "HeldEntry",
       .handler = settle<memory::Verdict::accept>},
      {.name = "discard_held_memory",
       .summary = "Drop a held entry.",
       .route = "DELETE /agents/{agent}/held-memory/{id}",
       .parameters = {agent, id},
       .reply = "HeldEntry",
       .handler = settle<memory::Verdict::discard>},
      {.name = "list_knowledge",
       .summary = "A built-in agent's knowledge files, and why any is not searched.",
       .route = "GET /agents/{agent}/knowledge",
       .parameters = {agent},
       .reply = "KnowledgeFile[]",
       .handler = list_knowledge},
      {.name = "save_knowledge",
       .summary = "Add or replace a knowledge file.",
       .route = "PUT /agents/{agent}/knowledge",
       .parameters = {agent, path, {"text", Type::text, "", true}},
       .reply = "KnowledgeFile",
       .handler = save_knowledge},
      {.name = "remove_knowledge",
       .summary = "Delete a knowledge file.",
       .route = "DELETE /agents/{agent}/knowledge",
       .parameters = {agent, path},
       .handler = remove_knowledge},
  };
}

} // namespace agentd::api
