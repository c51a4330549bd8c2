#pragma once

#include "agentd/config/field.hpp"
#include "agentd/evals/result.hpp"

#include <memory>

namespace agentd::models {
struct Script;
}

namespace agentd::evals {

class Trial;

/// Contents by relative path.
using Files = std::map<std::string, std::string>;

/// One case of any kind. `load_case` fills in the common members, and leaves a name that its kind has set.
class Case {
public:
  virtual ~Case() = default;

  /// Starts its runs, waits for them and grades them. What it throws makes the case an error.
  virtual Grade run(Trial& trial) const = 0;

  std::string id;
  std::string kind;
  std::string name;
  std::string category;
  std::string priority;
  std::string file;
  std::shared_ptr<const models::Script> script; ///< Null if it has none.
  Metrics thresholds;                           ///< Maximums for costs, else minimums. The runner checks them.
};

struct Kind {
  std::string name;
  std::string marker; ///< A top-level key that only its files have.
  Strings keys;       ///< Its top-level keys besides the common ones.
  Strings metrics;    ///< Those that its grades can have.
  std::unique_ptr<Case> (*load)(const config::Field& root) = nullptr;
};

Kind agent_kind();
Kind research_kind();
Kind coding_kind();

/// A path below a case's folder, without "." and repeated slashes. Throws `invalid_path` for any other.
std::string read_path(const config::Field& field);

/// A list of `{path, content}`.
Files read_files(const config::Field& field);

/// A bound for each of some of the `known` metrics.
Metrics read_thresholds(const config::Field& field, const Strings& known);

/// A bare number, or a duration such as "5s".
double read_milliseconds(const config::Field& field);

} // namespace agentd::evals
