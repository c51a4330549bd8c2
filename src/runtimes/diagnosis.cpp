#include "agentd/runtimes/diagnosis.hpp"

#include "agentd/runtimes/clients.hpp"
#include "agentd/runtimes/environment.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::runtimes {
namespace {

constexpr std::chrono::days k_longest_wait{35};

struct Cause {
  const char* code;
  Remedy remedy;
  RE2 signs; ///< In lower case.
};

/// The first that matches counts. A bare number or "permission denied" could be about anything.
const Cause* cause_of(const std::string& text) {
  static const std::array<Cause, 7> causes = {{
      {"auth_required", Remedy::stop,
       R"((status|code|error)\W{1,4}401\b|401 unauthorized|authentication[ _](required|failed|error)|unauthenticated|)"
       R"(not (authenticated|logged in)|(invalid|incorrect) (x-)?api.key|api key (is missing|not valid)|)"
       R"(login required|(log|sign) in again|token (has )?(expired|been revoked))"},
      {"quota_exhausted", Remedy::stop,
       R"(insufficient[ _](quota|credit|balance|funds)|credit balance|billing_error|check your plan and billing|)"
       R"(out of credits|(status|code|error)\W{1,4}402\b|402 payment required)"},
      {"quota_exhausted", Remedy::wait,
       R"((status|code|error)\W{1,4}429\b|too many requests|(rate|usage)[ _]limit|resource[ _]exhausted|)"
       R"(quota (is )?ex(ceeded|hausted)|exhausted your|hit your .{0,30}limit)"},
      {"network_unavailable", Remedy::retry,
       R"(network (is )?unreachable|waiting for network|connection ?(refused|reset|failed|timed out|error)|)"
       R"((failed|unable) to connect|name or service not known|fetch failed|\be(connrefused|connreset|notfound)\b)"},
      {"sandbox_readonly", Remedy::retry, R"(sandbox.*read-only|read[- ]?only sandbox)"},
      {"tool_missing", Remedy::retry, R"(command not found)"},
      {"timeout", Remedy::retry, R"(timed out|deadline exceeded)"},
  }};
  const auto* found =
      std::ranges::find_if(causes, [&](const Cause& cause) { return RE2::PartialMatch(text, cause.signs); });
  return found == causes.end() ? nullptr : found;
}

/// "try again in 1m30s", "quota will reset after 2 hours 5 minutes"
std::optional<Millis> stated_span(const std::string& text) {
  static const RE2 pattern(R"((?:try again|retry|resets?)[ -](?:in|after):? )"
                           R"(((?:\d+(?:\.\d+)? ?(?:ms|days?|hours?|min(?:ute)?s?|sec(?:ond)?s?|[dhms]) ?)+|\d+))");
  std::string span;
  const auto wait = RE2::PartialMatch(text, pattern, &span) ? parse_duration(span) : std::nullopt;
  return wait && *wait <= k_longest_wait ? wait : std::nullopt;
}

/// "try again at 12:46 pm" is today; another day is written "try again at dec 27th, 2026 11:13 pm".
std::optional<Millis> stated_moment(const std::string& text, std::time_t now) {
  static const RE2 pattern(R"(try again at (?:([a-z]{3} \d\d?)[a-z]*(, \d{4}) )?(\d\d?:\d\d [ap]m))");
  std::string day;
  std::string year;
  std::string clock;
  std::tm parts{};
  localtime_r(&now, &parts);
  if (!RE2::PartialMatch(text, pattern, &day, &year, &clock) ||
      strptime((day + year + " " + clock).c_str(), day.empty() ? " %I:%M %p" : "%b %d, %Y %I:%M %p", &parts) ==
          nullptr) {
    return std::nullopt;
  }
  parts.tm_sec = 60; // The seconds were left out, so only the end of that minute is sure.
  parts.tm_isdst = -1;
  return wait_until(std::mktime(&parts), now);
}

std::string login_advice(const config::AgentProfile& profile, const platform::Environment& environment) {
  const Client& client = client_of(profile);
  for (const std::string& key : client.api_keys) {
    if (!environment.get(key).empty()) {
      return "Check the key in " + key;
    }
  }
  if (profile.auth == config::Auth::api_key) {
    return fmt::format("It has `auth: api_key`, so export a key ({})", join_some(client.api_keys, 2));
  }
  const std::string login =
      client.login.empty() ? "Log in to " + profile.program : fmt::format("Log in by running `{}`", client.login);
  const std::string withheld = environment.get(k_withheld_variable);
  return withheld.empty() ? login
                          : fmt::format("{}, or, to be billed by the exported {} that agentd withheld, set "
                                        "`auth: api_key` for the agent \"{}\" in the user config",
                                        login, withheld, profile.name);
}

} // namespace

Diagnosis diagnose(std::string_view message, std::time_t now) {
  const std::string text = lower(message);
  const Cause* cause = cause_of(text);
  if (cause == nullptr) {
    return {};
  }
  Diagnosis diagnosis{cause->code, cause->remedy};
  if (diagnosis.code == "quota_exhausted") {
    const std::optional<Millis> span = stated_span(text);
    diagnosis.resets_in = span ? span : stated_moment(text, now);
    // Google speaks of billing even when a minute's wait would do.
    diagnosis.remedy = diagnosis.resets_in ? Remedy::wait : diagnosis.remedy;
  }
  return diagnosis;
}

std::optional<Millis> wait_until(std::int64_t moment, std::time_t now) {
  if (moment <= now || std::chrono::seconds(moment - now) > k_longest_wait) {
    return std::nullopt;
  }
  return std::chrono::seconds(moment - now);
}

std::string advice_on(const Diagnosis& diagnosis, const config::AgentProfile& profile,
                      const platform::Environment& environment) {
  const std::string first =
      diagnosis.code == "auth_required" ? login_advice(profile, environment) : "Add credit to its account";
  return first + "; then retry the task.";
}

} // namespace agentd::runtimes
