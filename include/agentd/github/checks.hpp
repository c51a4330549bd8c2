#pragma once

#include "agentd/github/client.hpp"
#include "agentd/util/names.hpp"

#include <array>
#include <cstdint>

// What CI says about a commit.
namespace agentd::github {

/// From best to worst. One that is `stalled` has no verdict until somebody approves or reruns it.
enum class Verdict { skipped, passed, stalled, failed, pending };
constexpr auto enum_names(Verdict /*unused*/) {
  return std::array{"skipped", "passed", "stalled", "failed", "pending"};
}

struct Check {
  std::string name;
  Verdict verdict = Verdict::pending;
  std::string summary;
  std::int64_t id = 0; ///< Of a check run; a commit status has none.
  bool has_log = false;
  bool has_annotations = false;
};

/// Check runs, commit statuses, and workflows whose jobs do not tell all. Of several with one name, the worst.
std::vector<Check> checks_on(const Client& client, const std::string& commit);

/// The check's summary, its failure annotations, and its log up to the last error, in about `bytes` bytes.
std::string account_of_failure(const Client& client, const Check& check, std::size_t bytes);

} // namespace agentd::github
