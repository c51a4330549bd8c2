#include "agentd/engine/recall.hpp"

#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"

namespace agentd::engine {
namespace {

using core::Speaker;

constexpr std::int64_t k_most_summary_words = 1200;
constexpr std::int64_t k_smallest_part = 512;

std::string summarise_parts(const Strings& parts, std::int64_t words, const memory::Ask& ask) {
  const std::string instructions =
      fill_template(find_embedded("templates/prompts/compaction.md").value_or(""), {{"words", std::to_string(words)}});
  std::string summary;
  for (const std::string& part : parts) {
    summary = trim(ask(k_compaction_purpose, instructions,
                       summary.empty() ? part : fmt::format("[summary so far] {}\n\n{}", summary, part)));
    if (summary.empty()) {
      throw conflict("empty_reply", "the model's summary was empty");
    }
  }
  return summary;
}

/// If the true window is smaller than the one assumed, smaller parts are tried: else the history could never shrink.
std::string summarise(const core::Messages& older, std::int64_t window, const memory::Ask& ask) {
  for (std::int64_t tokens = window / 2;;) {
    const Strings parts = core::transcript_parts(older, tokens);
    try {
      return summarise_parts(parts, std::min(tokens / 8, k_most_summary_words), ask);
    } catch (const Error& error) {
      tokens = std::min(tokens, core::estimate_tokens(join(parts))) / 2;
      if (error.code() != name_of(models::Trouble::too_long) || tokens < k_smallest_part) {
        throw;
      }
    }
  }
}

/// The turns to learn from, as "r1/t1", if it is time.
Strings count_turn(OngoingAttempt& attempt, const config::AgentProfile& profile) {
  const std::string setting = "unlearned_turns/" + profile.name;
  Strings turns;
  attempt.engine.store().write([&](store::Transaction& transaction) {
    turns = split(transaction.setting(setting), ',');
    append_new(turns, {attempt.key.run_id + "/" + attempt.key.task_id});
    const bool is_due = std::cmp_greater_equal(turns.size(), profile.builtin->remember_every);
    transaction.save_setting(setting, is_due ? "" : join(turns, ","));
    turns.resize(is_due ? turns.size() : 0);
  });
  return turns;
}

} // namespace

void compact(const core::Compaction& plan, const std::function<std::int64_t()>& window, const memory::Ask& ask,
             Boundary& boundary) {
  core::Message mark{.role = Speaker::trim, .covers = plan.covers};
  try {
    if (!plan.trimming_is_enough) {
      mark.text = summarise(plan.older, window(), ask);
      mark.role = Speaker::summary;
    }
  } catch (const Error& error) {
    if (!boundary.is_open()) {
      return;
    }
    boundary.notify(fmt::format("the earlier conversation could not be summarised: {}", error.what()));
  }
  boundary.add(mark);
}

void learn_from_turn(OngoingAttempt& attempt, const config::AgentProfile& profile, const memory::Ask& ask,
                     Boundary& boundary) {
  // The count is shared by all of an agent's conversations, so an eval's turns would end up in the user's memory.
  const bool learns = profile.builtin->remember_every > 0 && attempt.site.run.eval.empty();
  const Strings turns = learns && boundary.is_open() ? count_turn(attempt, profile) : Strings();
  if (turns.empty()) {
    return;
  }
  core::Messages messages;
  attempt.engine.store().read([&](store::Reader& reader) {
    for (const std::string& turn : turns) {
      const Strings parts = split(turn, '/');
      std::ranges::move(reader.messages(parts.at(0), parts.at(1), 0, store::k_no_limit), std::back_inserter(messages));
    }
  });
  std::erase_if(messages,
                [](const core::Message& message) { return message.role > Speaker::assistant || message.text.empty(); });
  try {
    const fs::path folder = config::agent_folder(attempt.site.run.place.user_config, profile.name);
    const int entries = memory::learn(folder, messages, join(turns), boundary.secrets(), ask);
    attempt.engine.store().write([&](store::Transaction& transaction) {
      transaction.emit("memory.learned", attempt.key.run_id, attempt.key.task_id,
                       {{"agent", profile.name}, {"entries", entries}});
    });
  } catch (const std::exception& error) {
    boundary.notify(fmt::format("its memory could not be brought up to date: {}", error.what()));
  }
}

} // namespace agentd::engine
