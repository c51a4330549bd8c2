// What a studio keeps of a run.
#include "agentd/config/key_file.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/engine/studios.hpp"
#include "agentd/memory/screening.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/store/studios.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>
#include <set>

namespace agentd::engine {
namespace {

constexpr std::size_t k_most_capabilities = 20;
constexpr std::size_t k_most_topics = 10;
constexpr std::size_t k_most_facts = 30;
constexpr std::size_t k_most_lessons = 20;
constexpr std::size_t k_most_from_one_run = 5; ///< For each list, so that one run cannot push out all the rest.
constexpr std::size_t k_longest_note = 500;

/// What the task's last attempt decided, or null.
Json last_decision_of(store::Reader& reader, const std::string& run_id, const core::Task& task) {
  if (task.status != core::TaskStatus::completed || task.attempts == 0) {
    return {};
  }
  const std::string decision = reader.attempt(run_id, task.id, task.attempts).decision;
  return decision.empty() ? Json() : parse_json(decision);
}

struct Outcome {
  Json final_answer;
  std::set<std::string> accepted; ///< The members with any work that was accepted, in lower case.
};

Outcome outcome_of(RunEdit& edit) {
  Outcome outcome{.accepted = {core::k_leader}};
  std::set<std::string> accepted_tasks;
  const std::vector<store::TaskRecord> records = edit.transaction.tasks(edit.run.id);
  for (const store::TaskRecord& record : records) {
    const core::Task& task = record.task;
    if (task.role == core::Role::leader && task.reviews.empty()) {
      outcome.final_answer = last_decision_of(edit.transaction, edit.run.id, task);
    } else if (task.role == core::Role::leader &&
               lower(text_member(last_decision_of(edit.transaction, edit.run.id, task), "verdict")) == "accept") {
      accepted_tasks.insert(task.reviews);
    }
  }
  for (const store::TaskRecord& record : records) {
    const core::Task& task = record.task;
    const bool accepted = task.status == core::TaskStatus::completed &&
                          (task.role != core::Role::worker || accepted_tasks.contains(task.id));
    if (accepted) {
      outcome.accepted.insert(lower(record.card.member));
    }
  }
  return outcome;
}

class Learner {
public:
  Learner(std::string run_id, Secrets secrets) : m_run_id(std::move(run_id)), m_secrets(std::move(secrets)) {}

  /// `taught` is a text or a list of them. One that holds a secret, or reads like a planted order, is withheld.
  void learn(core::StudioNotes& notes, const Json& taught, std::size_t most) {
    const Json items = taught.is_array() ? taught : Json::array({taught});
    for (std::size_t at = std::min(items.size(), k_most_from_one_run); at-- > 0;) {
      const std::string text = items[at].is_string() ? items[at].get<std::string>() : "";
      const std::string line = core::note_text(text);
      if (is_unfit(text) || is_unfit(line)) {
        ++m_withheld;
      } else if (!line.empty()) {
        core::remember(notes, {head(line, k_longest_note), m_run_id}, most);
        ++m_kept;
      }
    }
  }

  int kept() const { return m_kept; }
  int withheld() const { return m_withheld; }

private:
  bool is_unfit(const std::string& text) const {
    return memory::line_with_secret(text, m_secrets) != 0 || memory::looks_injected(text);
  }

  std::string m_run_id;
  Secrets m_secrets;
  int m_kept = 0;
  int m_withheld = 0;
};

std::optional<Secrets> secrets_of(Engine& engine, core::Run& run) {
  try {
    return known_secrets(*config::user_config_in_force(run.place.user_config),
                         config::with_key_file(engine.environments().for_run(run), run.place.user_config));
  } catch (const Error& error) {
    append_new(run.warnings,
               {fmt::format("the studio learned nothing, as notes could not be screened for keys: {}", error.what())});
    return std::nullopt;
  }
}

} // namespace

void learn_from_run(Engine& engine, RunEdit& edit) {
  std::optional<core::Studio> studio = store::stored_studio(edit.transaction, edit.run.studio);
  const std::optional<Secrets> secrets = studio ? secrets_of(engine, edit.run) : std::nullopt;
  if (!studio || !secrets) {
    return;
  }
  const Outcome outcome = outcome_of(edit);
  studio->forget(edit.run.id);
  Learner learner(edit.run.id, *secrets);
  learner.learn(studio->recent_topics, edit.run.title, k_most_topics);
  learner.learn(studio->capabilities, member(outcome.final_answer, "capabilities"), k_most_capabilities);
  learner.learn(studio->user_facts, member(outcome.final_answer, "user_facts"), k_most_facts);
  for (const auto& lesson : member(outcome.final_answer, "lessons").items()) {
    if (core::Member* pupil = studio->find_member(lesson.key());
        pupil != nullptr && outcome.accepted.contains(lower(pupil->name))) {
      learner.learn(pupil->lessons, lesson.value(), k_most_lessons);
    }
  }
  studio->active_at = platform::timestamp();
  edit.emit("studio.learned", "", {{"name", studio->name}, {"kept", learner.kept()}, {"withheld", learner.withheld()}});
  save_studio(edit.transaction, std::move(*studio));
}

} // namespace agentd::engine
