// `agentd memory`: the project's notes, which the daemon has, and a built-in agent's memory, which is in files.
#include "agentd/cli/editor.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb.hpp"
#include "agentd/engine/agent_home.hpp"
#include "agentd/memory/json.hpp"

namespace agentd::cli {
namespace {

constexpr std::size_t k_hits_shown = 20;

std::string words_of(const Invocation& invocation) {
  return join(invocation.values("TEXT"), " ");
}

std::string required_words(const Invocation& invocation, std::string_view what) {
  if (trim(words_of(invocation)).empty()) {
    throw bad_input("usage", fmt::format("`agentd memory {}` needs {}", lower(invocation.value("ACTION")), what));
  }
  return words_of(invocation);
}

void list_notes(Invocation& invocation) {
  const Json page = invocation.link().get("/memory?limit=" +
                                          http::escape(invocation.has("limit") ? invocation.value("limit") : "50"));
  std::vector<Strings> rows;
  for (auto note = page["items"].rbegin(); note != page["items"].rend(); ++note) {
    rows.push_back({text_member(*note, "created_at").substr(0, 10), (*note)["origin"], (*note)["text"]});
  }
  if (page.contains("warning")) {
    tell("note: " + text_member(page, "warning"));
  }
  const Strings lines = page["memory_file"];
  const std::string text = (lines.empty() ? "" : "From MEMORY.md:\n  " + join(lines, "\n  ") + "\n\n") + table(rows);
  invocation.print(page, text.empty() ? "There are no notes yet; add one with `agentd memory add TEXT`." : text);
}

void add_note(Invocation& invocation) {
  const Json note = invocation.link().call("POST", "/memory", dump_json({{"text", words_of(invocation)}}));
  invocation.print(note, trim("Noted; new cards will carry it. " + text_member(note, "notice")));
}

void show_memory(const Invocation& invocation, const engine::AgentHome& home) {
  const Strings names = invocation.has("TEXT") ? Strings{memory::memory_file_name(words_of(invocation))}
                                               : Strings{memory::k_facts, memory::k_user};
  Json files = Json::array();
  std::string text;
  for (const std::string& name : names) {
    const memory::MemoryFile file = memory::read_memory(home.folder, name, home.secrets);
    files.push_back(file);
    if (const std::string_view body = trim(file.problem.empty() ? file.text : file.problem); !body.empty()) {
      text += fmt::format("{}\n{}\n\n", (home.folder / name).string(), body);
    }
  }
  const std::vector<memory::HeldEntry> held = memory::held_entries(home.folder, home.secrets);
  if (!held.empty()) {
    text += fmt::format("Held back as possible injected instructions; `agentd memory --agent {} accept ID`, or "
                        "`discard ID`:\n",
                        home.profile.name);
  }
  for (const memory::HeldEntry& entry : held) {
    text += fmt::format("{}  {}  {}\n", entry.id, entry.file, entry.text);
  }
  if (text.empty()) {
    text = fmt::format("Nothing is remembered yet; add to it with `agentd memory --agent {} add TEXT`.",
                       home.profile.name);
  }
  invocation.print({{"agent", home.profile.name}, {"folder", home.folder.string()}, {"items", files}, {"held", held}},
                   trim(text));
}

void search(const Invocation& invocation, const engine::AgentHome& home) {
  const auto hits =
      memory::search_memory(home.folder, required_words(invocation, "a query"), k_hits_shown, home.secrets);
  for (const std::string& name : memory::memory_file_names()) {
    if (const std::string problem = memory::read_memory(home.folder, name, home.secrets).problem; !problem.empty()) {
      tell("not searched: " + problem);
    }
  }
  std::string text = hits.empty() ? "Nothing matches." : "";
  for (const memory::Passage& hit : hits) {
    text += fmt::format("{}:{}: {}\n", hit.file, hit.line, hit.text);
  }
  invocation.print({{"items", hits}}, text);
}

void add_memory(const Invocation& invocation, const engine::AgentHome& home) {
  const memory::Entry entry{invocation.has("about-user") ? memory::k_user : memory::k_facts,
                            required_words(invocation, "a text")};
  const bool is_new = memory::add_entry(home.folder, entry, memory::k_by_user, home.secrets) == memory::Fate::stored;
  invocation.print({{"agent", home.profile.name}, {"file", entry.file}, {"added", is_new}},
                   is_new ? "Added to " + entry.file + "." : entry.file + " already says so.");
}

/// A draft that is refused stays. It is named for the version that it began from, so only an edit of that resumes it.
void edit_memory(const Invocation& invocation, const engine::AgentHome& home) {
  const std::string name = invocation.has("TEXT") ? memory::memory_file_name(words_of(invocation)) : memory::k_facts;
  const memory::MemoryFile file = memory::read_memory(home.folder, name, home.secrets);
  if (!file.problem.empty()) {
    throw bad_input("memory_file_unusable", file.problem);
  }
  const fs::path draft = home.folder / fmt::format("draft-{}-{}", file.version.substr(0, 8), name);
  const auto create = [&] {
    fs::create_directories(home.folder);
    platform::replace_file(draft, file.text, fs::perms::owner_read | fs::perms::owner_write);
  };
  edit_draft(draft, create, [&] {
    const memory::MemoryFile saved =
        memory::save_memory(home.folder, name, invocation.read_file(draft), file.version, home.secrets);
    invocation.print(saved, saved.version == file.version ? name + " is unchanged." : "Saved " + name + ".");
  });
}

template <memory::Verdict Choice>
void settle(const Invocation& invocation, const engine::AgentHome& home) {
  const memory::HeldEntry entry =
      memory::settle_held(home.folder, required_words(invocation, "a held entry's id"), Choice, home.secrets);
  invocation.print(entry, Choice == memory::Verdict::accept ? "Added to " + entry.file + "." : "Discarded.");
}

/// Outside one, there is no project whose notes could be meant.
bool is_in_repository(Invocation& invocation) {
  try {
    invocation.repository();
    return true;
  } catch (const Error& error) {
    if (error.code() != "not_a_repository") {
      throw;
    }
    return false;
  }
}

ExitCode use_memory(Invocation& invocation) {
  static const std::map<std::string, void (*)(const Invocation&, const engine::AgentHome&)> agent_actions = {
      {"", show_memory},
      {"list", show_memory},
      {"show", show_memory},
      {"search", search},
      {"add", add_memory},
      {"edit", edit_memory},
      {"accept", settle<memory::Verdict::accept>},
      {"discard", settle<memory::Verdict::discard>}};
  const std::string action = lower(invocation.value("ACTION"));
  if (!agent_actions.contains(action)) {
    throw bad_input("usage",
                    unknown_name("action", action, {"add", "list", "show", "search", "edit", "accept", "discard"}));
  }
  if (invocation.has("agent") || invocation.has("about-user") || !contains({"", "list", "add"}, action) ||
      (action != "list" && invocation.folder.empty() && !is_in_repository(invocation))) {
    agent_actions.at(action)(invocation,
                             engine::find_agent_home(platform::Environment::current(), invocation.value("agent")));
  } else if (action == "add") {
    add_note(invocation);
  } else {
    list_notes(invocation);
  }
  return ExitCode::success;
}

} // namespace

std::vector<Verb> agent_memory_verbs() {
  return {
      {"memory",
       "List or add the project's notes; with --agent, show, search or change a built-in agent's memory",
       {{"ACTION", "list (the default) or add; for an agent also show, search, edit, accept or discard"},
        {"TEXT", "The text to add, the query, the file to show or edit, or a held entry's id", Takes::values},
        {"--agent", "The built-in agent whose memory is meant"},
        {"--about-user", "Add to the agent's USER.md instead of its MEMORY.md", Takes::nothing},
        {"--limit", "How many of the project's notes to list; by default the last 50"}},
       use_memory},
  };
}

} // namespace agentd::cli
