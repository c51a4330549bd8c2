#include "agentd/runtimes/driver.hpp"

#include "agentd/runtimes/diagnosis.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::runtimes {
namespace {

constexpr std::size_t k_longest_title = 200;
constexpr std::size_t k_longest_detail = 4000;
constexpr int k_most_steps = 10'000;
constexpr std::chrono::seconds k_short_wait{10};
constexpr std::chrono::seconds k_longest_lingering{30}; // Claude Code would wait for a server that it has started.

} // namespace

Strings Driver::command_line(Strings options, const std::string& model_option) const {
  options.insert(options.begin(), m_profile.program);
  if (!m_profile.model.empty()) {
    options.insert(options.end(), {model_option, m_profile.model});
  }
  options.insert(options.end(), m_profile.args.begin(), m_profile.args.end());
  return options;
}

std::string Driver::short_path(const std::string& path) const {
  const std::string folder = m_turn.command.directory.string() + "/";
  return path.starts_with(folder) ? path.substr(folder.size()) : path;
}

void Driver::set_session(const std::string& id) {
  // It will be an argument of the next turn, and part of a file's name.
  static const RE2 plain(R"(\w[\w.:-]{0,199})");
  if (m_conclusion.session_id.empty() && RE2::FullMatch(id, plain)) {
    m_conclusion.session_id = id;
    m_turn.on_progress(m_conclusion);
  }
}

void Driver::set_usage(const core::Usage& usage) {
  m_has_worked = m_has_worked || usage.input_tokens > 0;
  if (m_conclusion.usage != usage) {
    m_conclusion.usage = usage;
    m_turn.on_progress(m_conclusion);
  }
}

core::Usage Driver::less_earlier_turns(const core::Usage& total) const {
  if (!m_turn.resume || m_turn.resume->session_id != m_conclusion.session_id) {
    return total;
  }
  const core::Usage& used = m_turn.resume->used;
  const auto less = []<typename Amount>(Amount all, Amount earlier) { return std::max(Amount(0), all - earlier); };
  return {less(total.input_tokens, used.input_tokens), less(total.cached_input_tokens, used.cached_input_tokens),
          less(total.output_tokens, used.output_tokens),
          total.cost_usd && used.cost_usd ? std::optional(less(*total.cost_usd, *used.cost_usd)) : std::nullopt};
}

void Driver::tell(core::Step step) {
  if (step.kind != core::StepKind::notice) {
    m_has_worked = true;
    m_retries = 0;
    m_refusals = 0;
  }
  if (m_steps > k_most_steps) {
    return;
  }
  if (m_steps++ == k_most_steps) {
    step = {core::StepKind::notice, "Further steps are only in the log"};
  }
  const std::string title = head(first_line(step.title), k_longest_title);
  if (step.detail.empty() && title != trim(step.title)) {
    step.detail = head(trim(step.title), k_longest_detail);
  } else {
    step.detail = tail(trim(step.detail), k_longest_detail);
  }
  step.title = title;
  m_turn.on_step(step);
}

void Driver::tell_text(core::StepKind kind, std::string_view text) {
  if (!trim(text).empty()) {
    tell({kind, std::string(text)});
  }
}

void Driver::tell_message(std::string_view text) {
  if (!trim(text).empty()) {
    m_conclusion.final_message = text;
    tell({core::StepKind::message, std::string(text)});
  }
}

void Driver::finish() {
  m_conclusion.failure.clear();
  m_stated_code.clear();
  m_has_stated_failure = false;
  end_within(k_longest_lingering);
}

void Driver::reopen() {
  if (has_finished() && !is_spent()) {
    m_conclusion.failure = k_unfinished;
    m_deadline.reset();
  }
}

void Driver::fail(std::string_view failure, std::string code) {
  // Once agentd is ending it, the CLI would only tell of being interrupted.
  if (!is_spent()) {
    m_conclusion.failure = head(trim(failure), k_longest_detail);
    m_has_stated_failure = true;
    m_stated_code = std::move(code);
  }
}

void Driver::end_within(Millis patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  m_deadline = std::min(deadline, m_deadline.value_or(deadline));
}

void Driver::give_up(std::string_view failure) {
  fail(failure);
  end_within(Millis(0));
}

void Driver::weigh_retry(const std::string& cause, std::optional<Millis> delay) {
  ++m_retries;
  tell({.kind = core::StepKind::notice, .title = cause, .failed = true});
  const Diagnosis diagnosis = diagnose(cause);
  if (diagnosis.remedy == Remedy::retry) {
    return;
  }
  ++m_refusals;
  delay = delay ? delay : diagnosis.resets_in;
  if (diagnosis.remedy == Remedy::wait && (!delay || *delay > k_short_wait)) {
    set_wait(delay);
    give_up(cause);
  } else if (m_refusals >= (diagnosis.remedy == Remedy::stop ? 2 : 3)) {
    give_up(cause); // The first refusal of a login may only make the CLI renew its token.
  }
}

std::string hook_command() {
  return shell_quote(platform::executable_path().string()) + " hook";
}

std::int64_t count_in(const Json& object, std::string_view key) {
  constexpr std::uint64_t k_largest = 1'000'000'000'000; // Sums of these do not overflow.
  const Json& value = member(object, key);
  return value.is_number_unsigned() && value.get<std::uint64_t>() <= k_largest ? value.get<std::int64_t>() : 0;
}

std::optional<double> amount_in(const Json& object, std::string_view key) {
  constexpr double k_largest = 1e9;
  const Json& value = member(object, key);
  const double amount = value.is_number() ? value.get<double>() : -1;
  return amount >= 0 && amount <= k_largest ? std::optional(amount) : std::nullopt;
}

std::string text_of(const Json& content) {
  if (!content.is_array()) {
    return content.is_string() ? content.get<std::string>() : text_member(content, "text");
  }
  std::string text;
  for (const Json& block : content) {
    const std::string part = text_of(block.contains("content") ? member(block, "content") : block);
    text += text.empty() || part.empty() ? part : "\n" + part;
  }
  return text;
}

} // namespace agentd::runtimes
