#include "agentd/trace/masker.hpp"

#include "agentd/config/key_file.hpp"
#include "agentd/config/variables_file.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/keys.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace agentd::trace {
namespace {

constexpr std::string_view k_hidden = "[hidden]";
constexpr std::string_view k_cut_mark = "...";
constexpr std::size_t k_shortest_piece = 16; // Longer than the prefixes that all of a provider's keys share.
constexpr int k_deepest_escaping = 3;        // A tool's JSON, in a call's arguments, in an event.

/// Several times quicker than `find` on long texts.
bool holds(std::string_view text, std::string_view part) {
  return text.size() >= part.size() && memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

std::string escaped(const std::string& text, bool only_ascii) {
  const std::string quoted = Json(text).dump(-1, ' ', only_ascii, Json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

/// A wider guess than the engine's: what an agent reads must stay usable, whereas a trace is handed to others.
void add_guesses(const platform::Environment& environment, Secrets& secrets) {
  static const RE2 secret_name("(?i)(.*_)?(secrets?|passw(or)?d|pass(phrase)?|credentials?|token|(api|private)_?key)"
                               "(_(key|base|value|json|b64|base64|\\d+))*|.*password");
  static const RE2 password_in_url("://[^/@:\\s]*:([^/@\\s]+)@");
  for (const std::string& entry : split(environment.to_block(), '\0')) {
    const std::string name = entry.substr(0, entry.find('='));
    const std::string value(trim(environment.get(name)));
    if (RE2::FullMatch(name, secret_name) && !value.starts_with('/')) {
      secrets.add(value);
    }
    if (std::string password; RE2::PartialMatch(value, password_in_url, &password)) {
      secrets.add(password);
    }
  }
}

/// Those of the `.env` files that the run copies into its worktrees, since commands print what they are given.
/// Only folders that `copy` spells out are looked in: walking the checkout would slow every trace.
std::vector<platform::Environment> copied_variables(const core::Run& run) {
  const fs::path checkout = run.place.checkout;
  const core::PathSet copied(run.settings.copy);
  std::set<fs::path> folders;
  for (const fs::path pattern : run.settings.copy) {
    folders.insert({checkout, checkout / pattern, checkout / pattern.parent_path()});
  }
  std::vector<platform::Environment> found;
  for (const fs::path& folder : folders) {
    std::error_code absent;
    for (const auto& file : fs::directory_iterator(folder, absent)) {
      const std::string name = file.path().filename();
      if ((name.starts_with(".env") || name.ends_with(".env")) && file.is_regular_file(absent) &&
          copied.contains(file.path().lexically_relative(checkout).string())) {
        try {
          found.push_back(config::variables_in(file));
        } catch (const Error&) {
          continue; // It is encrypted or the like, and so holds no value that a command would print.
        }
      }
    }
  }
  return found;
}

} // namespace

Masker::Masker(const Strings& secrets) {
  for (const std::string& secret : secrets) {
    append_new(m_spellings, {secret});
    // As agentd, Python and PHP write JSON.
    for (std::string spelling :
         {escaped(secret, false), escaped(secret, true), replace_all(escaped(secret, true), "/", "\\/")}) {
      for (int depth = 0; depth < k_deepest_escaping; ++depth, spelling = escaped(spelling, false)) {
        append_new(m_spellings, {spelling});
      }
    }
  }
  std::ranges::sort(m_spellings, std::greater(), &std::string::size);
}

Masker Masker::for_run(engine::Engine& engine, const core::Run& run, const platform::Environment& caller) {
  const auto user = config::user_config_in_force(run.place.user_config);
  Secrets secrets;
  secrets.add(std::string(trim(platform::read_file(engine.repository().state_folder() / "token").value_or(""))));
  // The empty one brings out the key file's values that a variable overrides.
  std::vector<platform::Environment> sources = copied_variables(run);
  sources.insert(sources.end(), {engine.environments().for_run(run), caller, platform::Environment::current(),
                                 platform::Environment()});
  for (const platform::Environment& source : sources) {
    const platform::Environment environment = config::with_key_file(source, run.place.user_config);
    const Secrets known = engine::known_secrets(*user, environment);
    for (const std::string& value : known.values()) {
      secrets.add(value);
    }
    add_guesses(environment, secrets);
  }
  for (const config::AgentProfile& agent : user->agents) {
    add_guesses(agent.env, secrets);
  }
  return Masker(secrets.values());
}

/// How many bytes before and after the "..." at `mark` are the start and the end of a secret.
std::pair<std::size_t, std::size_t> Masker::cut_secret_around(std::string_view text, std::size_t mark) const {
  const std::string_view before = text.substr(0, mark);
  const std::string_view after = text.substr(mark + k_cut_mark.size());
  std::size_t start = 0;
  std::size_t end = 0;
  for (const std::string_view secret : m_spellings) {
    for (std::size_t size = k_shortest_piece; size < secret.size(); ++size) {
      if (size > start && size <= before.size() && before[mark - size] == secret.front() &&
          before.ends_with(secret.substr(0, size))) {
        start = size;
      }
      if (size > end && size <= after.size() && after[size - 1] == secret.back() &&
          after.starts_with(secret.substr(secret.size() - size))) {
        end = size;
      }
    }
  }
  return {start, end};
}

bool Masker::may_hold_secret(std::string_view text) const {
  return std::ranges::any_of(m_spellings, [&](std::string_view secret) {
    return holds(text, secret.substr(0, k_shortest_piece)) ||
           (secret.size() > k_shortest_piece && holds(text, secret.substr(secret.size() - k_shortest_piece)));
  });
}

bool Masker::hide_whole(std::string& text) const {
  bool changed = false;
  for (const std::string& secret : m_spellings) {
    if (holds(text, secret)) {
      text = replace_all(text, secret, k_hidden);
      changed = true;
    }
  }
  return changed;
}

bool Masker::hide_cut(std::string& text) const {
  bool changed = false;
  for (std::size_t mark = text.find(k_cut_mark); mark != std::string::npos; mark = text.find(k_cut_mark, mark + 1)) {
    const auto [start, end] = cut_secret_around(text, mark);
    if (end > 0) {
      text.replace(mark + k_cut_mark.size(), end, k_hidden);
    }
    if (start > 0) {
      text.replace(mark - start, start, k_hidden);
      mark = mark - start + k_hidden.size();
    }
    changed = changed || start > 0 || end > 0;
  }
  return changed;
}

bool Masker::mask_text(std::string& text) const {
  if (!may_hold_secret(text)) {
    return false;
  }
  const bool had_whole = hide_whole(text);
  return hide_cut(text) || had_whole;
}

bool Masker::mask_json(std::string& json) const {
  if (!may_hold_secret(json)) {
    return false;
  }
  std::string masked;
  std::size_t copied = 0;
  for (std::size_t open = json.find('"'); open != std::string::npos;) {
    std::size_t close = open + 1;
    while (close < json.size() && json[close] != '"' && json[close] != '\n') {
      close += json[close] == '\\' ? 2 : 1;
    }
    const std::string_view literal = std::string_view(json).substr(open, close + 1 - open);
    if (may_hold_secret(literal)) {
      // A crash can leave half a line, which is masked as it stands.
      const Json parsed = Json::parse(literal, nullptr, false);
      std::string text = parsed.is_string() ? parsed.get<std::string>() : std::string(literal);
      if (mask_text(text)) {
        masked.append(json, copied, open - copied).append(parsed.is_string() ? dump_json(text) : text);
        copied = open + literal.size();
      }
    }
    open = json.find('"', close + 1);
  }
  if (copied == 0) {
    return false;
  }
  json = std::move(masked.append(json, copied));
  return true;
}

} // namespace agentd::trace
