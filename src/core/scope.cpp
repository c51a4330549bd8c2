#include "agentd/core/scope.hpp"

#include "agentd/core/lockfiles.hpp"

#include <algorithm>

namespace agentd::core {

PathSet::PathSet(const Strings& patterns) : m_globs(patterns.begin(), patterns.end()) {}

PathSet PathSet::at_any_depth(const Strings& patterns) {
  PathSet set;
  for (const std::string& pattern : patterns) {
    const std::string tidy = tidy_pattern(pattern);
    if (!tidy.starts_with("~/")) {
      set.m_globs.emplace_back(tidy.find('/') == std::string::npos && !tidy.empty() ? "**/" + tidy : tidy);
    }
  }
  return set;
}

bool PathSet::contains(std::string_view path) const {
  return std::ranges::any_of(m_globs, [&](const Glob& glob) { return glob.matches(path); });
}

bool PathSet::names(std::string_view path) const {
  return std::ranges::any_of(m_globs, [&](const Glob& glob) { return glob.is_anchored() && glob.matches(path); });
}

bool PathSet::overlaps(const PathSet& other) const {
  return std::ranges::any_of(m_globs, [&](const Glob& mine) {
    return std::ranges::any_of(other.m_globs, [&](const Glob& theirs) { return mine.overlaps(theirs); });
  });
}

const Strings& default_blocked_paths() {
  static const Strings patterns = {".env",
                                   ".env.*",
                                   ".npmrc",
                                   ".pypirc",
                                   ".netrc",
                                   "~/.ssh/**",
                                   "~/.codex/auth.json",
                                   "**/*.pem",
                                   "**/*.key",
                                   "*.p12",
                                   "*.pfx",
                                   "id_rsa",
                                   "id_ed25519",
                                   "**/credentials.json",
                                   "**/secrets/**",
                                   "agentd.yaml",
                                   ".codex-multi-agent"};
  return patterns;
}

Scope::Scope(const Strings& allowed, const Strings& blocked, const Strings& exemptions)
    : m_allowed(with_adjacent_lockfiles(allowed)), m_blocked(PathSet::at_any_depth(blocked)),
      m_exempt(PathSet::at_any_depth(exemptions)) {}

const char* Scope::objection_to(std::string_view path) const {
  if (blocks(path)) {
    return "Matches blocked/secret path";
  }
  // Git's paths are always inside the repository; a reported one need not be.
  return resolve_inside(path) && covers(path) ? nullptr : "Outside allowed_paths";
}

bool Scope::blocks(std::string_view path) const {
  static const PathSet defaults = PathSet::at_any_depth(default_blocked_paths());
  static const Strings samples = {".env.example", ".env.sample", ".env.template"};
  const std::size_t name_start = path.rfind('/') + 1;
  // A sample is harmless by its name, but a blocked folder still covers it.
  const std::string judged =
      contains(samples, path.substr(name_start)) ? std::string(path.substr(0, name_start)) + "_" : std::string(path);
  return m_blocked.contains(path) || (defaults.contains(judged) && !m_exempt.contains(path));
}

} // namespace agentd::core
