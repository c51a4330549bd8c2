#include "agentd/git/seal.hpp"

namespace agentd::git {
namespace {

fs::path seal_file(const Shadow& shadow) {
  return shadow.folder() / "sealed";
}

} // namespace

void seal(const Shadow& shadow, const std::vector<fs::path>& hidden) {
  platform::replace_file(seal_file(shadow), nul_separated({hidden.begin(), hidden.end()}),
                         fs::perms::owner_read | fs::perms::owner_write);
}

std::optional<std::vector<fs::path>> hidden_by_seal(const Shadow& shadow) {
  const auto text = platform::read_file(seal_file(shadow));
  if (!text) {
    return std::nullopt;
  }
  const Strings paths = split(*text, '\0');
  return std::vector<fs::path>(paths.begin(), paths.end());
}

std::vector<fs::path> places_of(const Repository& repository, const platform::Environment& environment) {
  constexpr std::string_view k_prefix = "worktree ";
  std::vector<fs::path> places = {repository.common_dir, repository.root, repository.checkout};
  for (const std::string& line :
       Git::quiet(repository.root, environment).records({"worktree", "list", "--porcelain", "-z"})) {
    if (line.starts_with(k_prefix)) {
      places.emplace_back(line.substr(k_prefix.size()));
    }
  }
  return places;
}

} // namespace agentd::git
