#pragma once

#include "agentd/core/run.hpp"
#include "agentd/platform/environment.hpp"

namespace agentd::engine {
class Engine;
}

namespace agentd::trace {

/// Hides secret values in what leaves the store, also where they are escaped as JSON or were cut short with "...".
class Masker {
public:
  explicit Masker(const Strings& secrets);

  /// Every secret that the daemon, the run's creator and the caller are known to have.
  static Masker for_run(engine::Engine& engine, const core::Run& run, const platform::Environment& caller);

  /// Returns whether it changed anything.
  bool mask_text(std::string& text) const;

  /// For any part of a JSON text that starts and ends outside a string. Only strings change, so it stays valid.
  bool mask_json(std::string& json) const;

private:
  bool hide_whole(std::string& text) const;
  bool hide_cut(std::string& text) const;
  bool may_hold_secret(std::string_view text) const;
  std::pair<std::size_t, std::size_t> cut_secret_around(std::string_view text, std::size_t mark) const;

  Strings m_spellings; ///< The longest first, as one may hold another.
};

} // namespace agentd::trace
