#include "agentd/replay/script.hpp"

#include "agentd/core/json.hpp"
#include "agentd/engine/acts.hpp"
#include "agentd/engine/boundary.hpp"
#include "agentd/trace/bundle.hpp"

#include <algorithm>
#include <fstream>
#include <set>

namespace agentd::replay {
namespace {

using engine::Beat;

constexpr std::size_t k_largest_file = std::size_t{1} << 30U;

Error not_replayable(const std::string& run_id, std::string_view why) {
  return bad_input("not_replayable", fmt::format("{} cannot be replayed: {}", head(run_id, 40), why));
}

Error unusable(std::string_view why) {
  return bad_input("bundle_unusable", fmt::format("the recording cannot be used: {}", why));
}

void require_name(const std::string& name) {
  if (const std::string problem = core::problem_with_id(name); !problem.empty()) {
    throw unusable(fmt::format("the name \"{}\" {}", head(name, 80), problem));
  }
}

/// They become arguments of git.
void require_object_ids(const Strings& ids) {
  for (const std::string& id : ids) {
    if (!id.empty() &&
        ((id.size() != 40 && id.size() != 64) || id.find_first_not_of("0123456789abcdef") != std::string::npos)) {
      throw unusable(fmt::format("\"{}\" is not the id of a git object", head(id, 80)));
    }
  }
}

void require_folder(const std::string& path) {
  if (path.size() < 2 || !path.starts_with('/')) {
    throw unusable(fmt::format("\"{}\" is not a folder", head(path, 80)));
  }
}

class ScriptReader {
public:
  explicit ScriptReader(const fs::path& bundle) : m_bundle(bundle) {}

  Script read() {
    const Json state = parse_json(platform::read_file(m_bundle / "state.final.json", k_largest_file).value_or(""));
    state.get_to(m_script.original);
    require_replayable(m_script.original.run);
    read_opening();
    for (const Json& task : state.at("tasks")) {
      read_task(task);
    }
    for (const core::Approval& approval : m_script.original.approvals) {

      take_cards(approval.cards);
    }
    for (const core::Message& message : m_script.original.messages) {
      m_messages[message.id] = &message;
    }
    std::ifstream events(m_bundle / "events.jsonl");
    for (std::string line; std::getline(events, line);) {
      if (!trim(line).empty()) {
        read_event(parse_json(line));
      }
    }
    for (auto& [place, cue] : m_cues) {
      m_script.cues.push_back(std::move(cue));
    }
    return std::move(m_script);
  }

private:
  void take_agent(const std::string& name) {
    if (!name.empty() && !contains(m_script.recording.agents, name)) {
      if (name.find('/') != std::string::npos || name.starts_with('.')) { // It names a folder of memory files.
        throw unusable(fmt::format("no agent can be called \"{}\"", head(name, 80)));
      }
      m_script.recording.agents.push_back(name);
    }
  }

  void take_cards(const std::vector<core::Card>& cards) {
    std::set<std::string> ids;
    for (const core::Card& card : cards) {
      require_name(card.id);
      take_agent(card.agent);
      if (!ids.insert(card.id).second) {
        throw unusable("two of its cards have the id " + card.id);
      }
    }
    if (const Strings cycle = core::find_cycle(cards); !cycle.empty()) {
      throw unusable("its cards depend on each other: " + join_some(cycle));
    }
  }

  void read_opening() {
    m_script.recording.folder = m_bundle / "run";
    const auto text = platform::read_file(m_script.recording.folder / engine::k_opening_file, k_largest_file);
    const core::Run& ended = m_script.original.run;
    if (!text) {
      throw not_replayable(ended.id, "an earlier release of agentd recorded it, without all that a replay needs");
    }
    engine::Opening& opening = parse_json(*text).get_to(m_script.opening);
    const core::Run& run = opening.run;
    if (run.kind != ended.kind || run.in_checkout()) {
      throw not_replayable(ended.id, "it opened as another kind of run");
    }
    require_name(ended.id);
    require_object_ids({run.base, run.base_tree, run.tip, run.tree, ended.base, ended.base_tree});
    require_folder(m_script.recording.original_folder = opening.folder);
    for (const std::string& name : run.attachments) {
      if (name.find('/') != std::string::npos ||
          !fs::is_regular_file(m_script.recording.folder / "attachments" / name)) {
        throw unusable(fmt::format("it lacks the attachment \"{}\"", head(name, 80)));
      }
    }
    take_agent(run.settings.agent);
    take_cards(opening.cards);
    require_dependencies(opening.cards, {});
  }

  void read_task(const Json& task) {
    const core::Card card = task.at("card");
    take_cards({card});
    for (const Json& stored : task.at("attempts")) {
      engine::RecordedAttempt attempt{.record = stored};
      const core::Attempt& record = attempt.record;
      require_object_ids({record.start_tree, record.audit.value_or(core::Audit()).tree});
      take_agent(record.agent);
      attempt.trail = engine::load_trail(m_script.recording.folder_of(card.id, record.number));
      for (const engine::Outfit& outfit : attempt.trail.outfits) {
        require_folder(outfit.directory);
        if (outfit.window <= 0 || outfit.summary_window < 0 || outfit.max_result_bytes <= 0) {
          throw unusable(fmt::format("the limits of {} are not positive", card.id));
        }
      }
      if (const auto& halt = attempt.trail.halt; halt && halt->question && !halt->question->plan.empty()) {
        throw unusable(fmt::format("{} proposes a plan although it failed", card.id));
      }
      for (const core::Studio& studio : attempt.trail.studios) {
        take_agent(studio.leader.agent);
      }
      // An outside agent is not asked again, so only its last prompt is compared.
      const auto& prompts = attempt.trail.prompted_at;
      for (std::size_t at = attempt.was_built_in() || prompts.empty() ? 0 : prompts.size() - 1; at < prompts.size();
           ++at) {
        m_cues.emplace(Place{prompts[at], 1}, Cue{CueKind::step, card.id, record.number});
      }
      // A secret that was masked on export rightly breaks the seal.
      const bool is_masked =
          dump_json(Json::array({stored.at("result"), stored.at("decision")})).find("[hidden]") != std::string::npos;
      m_seals[{card.id, record.number}] = is_masked ? "" : engine::seal_of(stored);
      m_script.recording.attempts[{card.id, record.number}] = std::move(attempt);
    }
  }

  engine::RecordedAttempt& attempt_of(const Cue& cue) {
    const auto found = m_script.recording.attempts.find({cue.task, cue.attempt});
    if (found == m_script.recording.attempts.end()) {
      throw unusable(
          fmt::format("its events name attempt {} of \"{}\", which its state lacks", cue.attempt, head(cue.task, 80)));
    }
    return found->second;
  }

  const core::Message& message_of(const Json& id) const {
    const auto found = m_messages.find(id);
    if (found == m_messages.end()) {
      throw unusable(fmt::format("its events name the message {}, which its state lacks", dump_json(id)));
    }
    return *found->second;
  }

  void add(std::int64_t seq, CueKind kind, Cue cue) {
    cue.kind = kind;
    m_cues.emplace(Place{seq, 0}, std::move(cue));
  }

  void read_model_call(std::int64_t seq, const Cue& cue) {
    const Json& data = cue.data;
    const std::string purpose = data.at("purpose");
    if (purpose != engine::k_turn_purpose && purpose != engine::k_compaction_purpose) {
      return; // It was for the agent's memory, which a replay leaves alone.
    }
    engine::RecordedStep step{.beat = Beat::model,
                              .purpose = purpose,
                              .request_hash = data.at("request_hash"),
                              .code = data.at("code"),
                              .reason = data.at("reason"),
                              .retried = data.at("retried")};
    step.message = data.contains("message") ? message_of(data["message"])
                                            : core::Message{.role = core::Speaker::assistant,
                                                            .text = text_member(data, "reply"),
                                                            .model = data.at("model"),
                                                            .usage = data.at("usage").get<core::Usage>()};
    attempt_of(cue).steps.push_back(std::move(step));
    add(seq, CueKind::step, {.task = cue.task, .attempt = cue.attempt});
  }

  /// What a tool did took effect after its start. One that a crash cut off has no result, and so no cue.
  void read_tool_call(std::int64_t seq, const Cue& cue) {
    const auto start = m_tool_starts.extract({cue.task, cue.attempt});
    attempt_of(cue).steps.push_back({.beat = Beat::tool,
                                     .message = message_of(cue.data.at("message")),
                                     .duration = Millis(cue.data.at("duration_ms").get<std::int64_t>()),
                                     .started = !start.empty()});
    add(start ? start.mapped() : seq, CueKind::step, {.task = cue.task, .attempt = cue.attempt});
  }

  void read_message(std::int64_t seq, Cue cue) {
    if (cue.data.at("role") != "user") {
      return;
    }
    const core::Message& message = message_of(cue.data.at("id"));
    if (cue.attempt = message.attempt; cue.attempt == 0) {
      add(seq, CueKind::message, std::move(cue));
    } else {
      attempt_of(cue).steps.push_back({.beat = Beat::told, .message = message});
    }
  }

  void read_ending(std::int64_t seq, const Cue& cue) {
    attempt_of(cue);
    const std::string& seal = m_seals[{cue.task, cue.attempt}];
    if (!seal.empty() && seal != text_member(cue.data, "seal") && !m_script.flaw) {
      m_script.flaw = {
          cue.task, cue.attempt, "recording",
          fmt::format("{}, attempt {}: its recorded tree, result or decision has been altered", cue.task, cue.attempt)};
    }
    add(seq, CueKind::end, cue);
  }

  void read_act(std::int64_t seq, const Cue& cue) {
    const engine::Act act = cue.data;
    take_agent(lower(act.agent));
    if (act.card) {
      take_cards({*act.card});
    }
    add(seq, CueKind::act, cue);
  }

  void read_event(const Json& event) {
    static const std::map<std::string, CueKind> plain = {{"attempt.started", CueKind::start},
                                                         {"checks.ended", CueKind::checks},
                                                         {"checks.tried_on_base", CueKind::base},
                                                         {"approval.requested", CueKind::request},
                                                         {"approval.decided", CueKind::decision},
                                                         {"finding.recorded", CueKind::finding},
                                                         {"finding.updated", CueKind::finding},
                                                         {"gate.waived", CueKind::waiver},
                                                         {"note.left", CueKind::note}};
    const std::string type = event.at("type");
    const std::int64_t seq = event.at("seq");
    Cue cue{.task = text_member(event, "task"), .data = event.at("data")};
    cue.attempt = cue.task.empty() ? 0 : cue.data.value("number", 0);
    if (type == "model.called") {
      read_model_call(seq, cue);
    } else if (type == "tool.started") {
      m_tool_starts[{cue.task, cue.attempt}] = seq;
    } else if (type == "tool.called") {
      read_tool_call(seq, cue);
    } else if (type == "message.added") {
      read_message(seq, std::move(cue));
    } else if (type == "note.delivered") {
      attempt_of(cue).steps.push_back({.beat = Beat::notes, .notes = cue.data.at("notes")});
      add(seq, CueKind::note, std::move(cue));
    } else if (type == "attempt.ended") {
      read_ending(seq, cue);
    } else if (type == engine::k_act_event) {
      read_act(seq, cue);
    } else if (type == "search.made") {
      cue.data = m_script.original.searches.at(m_searches++);
      add(seq, CueKind::search, std::move(cue));
    } else if (plain.contains(type)) {
      add(seq, plain.at(type), std::move(cue));
    }
  }

  using Place = std::pair<std::int64_t, int>; ///< At an event, or just after it.
  using AttemptName = std::pair<std::string, int>;

  const fs::path m_bundle;
  Script m_script;
  std::multimap<Place, Cue> m_cues;
  std::map<std::int64_t, const core::Message*> m_messages;
  std::map<AttemptName, std::int64_t> m_tool_starts;
  std::map<AttemptName, std::string> m_seals;
  std::size_t m_searches = 0;
};

std::vector<Cue>::const_iterator first_start(const Script& script, const std::string& task) {
  Strings started;
  for (auto cue = script.cues.begin(); cue != script.cues.end(); ++cue) {
    if (cue->kind == CueKind::start && cue->task == task) {
      return cue;
    }
    if (cue->kind == CueKind::start) {
      started.push_back(cue->task);
    }
  }
  const bool exists =
      std::ranges::any_of(script.original.tasks, [&](const auto& other) { return other.card.id == task; });
  throw not_found("unknown_task", exists ? fmt::format("{} never started, so there is no point to go on from", task)
                                         : unknown_name("task", task, started));
}

/// A note that was read comes as a step of its attempt. The others matter only to a task that goes on live.
std::vector<Cue> cues_up_to(const Script& script, const std::string& from) {
  const auto cut = from.empty() ? script.cues.end() : first_start(script, from);
  std::vector<Cue> cues;
  std::set<std::string> under_way;
  std::map<std::string, Strings> unread;
  for (auto cue = script.cues.begin(); cue != script.cues.end(); ++cue) {
    if (cue >= cut && !under_way.contains(cue->task)) {
      continue;
    }
    if (cue->kind == CueKind::note && cue->data.contains("notes")) {
      unread.erase(cue->task);
    } else if (cue->kind == CueKind::note) {
      unread[cue->task].push_back(cue->data.at("text"));
    } else {
      cues.push_back(*cue);
    }
    if (cue->kind == CueKind::start) {
      under_way.insert(cue->task);
    } else if (cue->kind == CueKind::end) {
      under_way.erase(cue->task);
    }
  }
  for (const auto& [task, notes] : from.empty() ? std::map<std::string, Strings>() : unread) {
    cues.push_back({.kind = CueKind::note, .task = task, .data = notes});
  }
  return cues;
}

} // namespace

void require_replayable(const core::Run& run) {
  if (run.in_checkout()) {
    throw not_replayable(run.id,
                         "its agents shared your checkout, and what they did there is not recorded attempt by attempt");
  }

  if (run.imported) {
    throw not_replayable(run.id, "it was imported, and has no recording");
  }

  if (!run.has_ended() || (run.replay && run.replay->status == core::ReplayStatus::replaying)) {
    throw not_replayable(run.id, "it has not ended; wait for it, or cancel it");
  }
}

void require_dependencies(const std::vector<core::Card>& cards, const core::TaskGraph& earlier) {
  std::set<std::string> ids;
  std::ranges::transform(cards, std::inserter(ids, ids.end()), &core::Card::id);
  for (const core::Card& card : cards) {
    for (const std::string& id : card.dependencies) {
      if (!ids.contains(id) && !earlier.find(id)) {
        throw unusable(fmt::format("{} depends on \"{}\", which is no task", card.id, head(id, 80)));
      }
    }
  }
}

Script read_script(const fs::path& bundle, const std::string& from) {
  try {
    Script script = ScriptReader(bundle).read();
    script.cues = cues_up_to(script, from);
    return script;
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    if (error.kind() == ErrorKind::internal || error.code() == "invalid_json") {
      throw unusable(head(error.what(), 300));
    }
    throw;
  }
}

void require_readable_sizes(const fs::path& bundle) {
  for (const fs::path& file : {bundle / "state.final.json", bundle / "events.jsonl", bundle / trace::k_attempts_file,
                               bundle / "run" / engine::k_opening_file}) {
    if (std::error_code absent; fs::file_size(file, absent) > k_largest_file && !absent) {
      throw Error(ErrorKind::too_large, "too_large",
                  fmt::format("{} is larger than {} bytes", file.string(), k_largest_file));
    }
  }
}

} // namespace agentd::replay
