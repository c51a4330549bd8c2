#pragma once

#include "agentd/artefacts/result.hpp"
#include "agentd/engine/checks.hpp"
#include "agentd/engine/gc.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace agentd::artefacts {

/// A scratch checkout of a result, which the owner's commands and previews share. Nothing in it goes back to the run.
class Copy {
public:
  explicit Copy(fs::path home) : m_home(std::move(home)) {}

  fs::path folder() const { return engine::tree_in(m_home); }

  /// Does nothing if it is there already, unless `fresh`.
  void check_out(const Result& result, bool fresh, const std::stop_token& stop);

  /// Runs the run's `setup` unless it has passed here, and returns its checks.
  std::vector<core::Check> set_up(const engine::RunSite& site, const platform::Command& how, engine::OutputLog& log);

private:
  fs::path m_home;
  std::mutex m_checking_out;
  std::timed_mutex m_setting_up;
};

class Copies {
public:
  /// It is in use while the pointer lives. `fresh` drops what commands wrote, and throws `copy_in_use` if one runs.
  std::shared_ptr<Copy> take(const Result& result, bool fresh, const std::stop_token& stop);

  /// Removes those that have not been taken for this long, and adds them all to the report.
  void collect_garbage(engine::Engine& engine, Millis age, bool dry_run, engine::GcReport& report);

private:
  std::mutex m_mutex;
  std::map<fs::path, std::weak_ptr<Copy>> m_in_use;
};

} // namespace agentd::artefacts
