#pragma once

#include "agentd/engine/run_site.hpp"

namespace agentd::delivery {

/// What a landing is about to write.
struct LandingIntent {
  std::string checkout; ///< "" if it only moves a branch.
  std::string from_tree;
  std::string to_tree;
  bool stages = false; ///< Whether it also writes the user's index.
  std::string scratch;
};

/// Git writes the files, then the index, then the branch. A landing that ends in between, by a lock, a full disk or a
/// crash, would leave the run's files looking like the user's uncommitted work. So it is noted first, to be taken back.
class LandingJournal {
public:
  explicit LandingJournal(const engine::RunSite& site);

  /// For the landing's git calls, so that those which outlive a killed daemon can be waited for.
  static platform::Environment marked(platform::Environment environment, const fs::path& run_folder);

  void begin(const LandingIntent& intent) const;
  void end() const;

  /// Takes back what an unfinished landing wrote. It changes nothing if the checkout has got a new commit or begun a
  /// merge since. Nor if that would destroy anything that did not come from the run, and only then it returns false.
  bool take_back(const std::stop_token& stop) const;

private:
  void wait_for_orphans(const std::stop_token& stop) const;
  bool restore(const LandingIntent& intent) const;
  bool is_half_written(const LandingIntent& intent, const core::Change& still_to_do) const;
  git::Git git_in(const fs::path& checkout) const;
  std::string head_of(const std::string& checkout) const;

  const engine::RunSite& m_site;
  fs::path m_file;
};

} // namespace agentd::delivery
