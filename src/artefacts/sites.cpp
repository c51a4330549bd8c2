#include "agentd/artefacts/sites.hpp"

#include "agentd/git/snapshots.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/platform/rooted_folder.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/util/crypto.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <tuple>

namespace agentd::artefacts {
namespace {

constexpr std::size_t k_largest_file = 100U << 20U;

bool is_hidden(const std::string& path) {
  return path.starts_with('.') || path.find("/.") != std::string::npos;
}

bool is_page(const std::string& path) {
  return contains({".html", ".htm"}, lower(fs::path(path).extension().native())) && !is_hidden(path);
}

/// The lowest comes first. A bundler's source page does not work unbuilt, so what a build made beats it.
auto rank_of(const std::string& page) {
  static const Strings built = {"dist", "build", "out", "output", "_site"};
  const fs::path path = page;
  const bool is_built = contains(built, path.parent_path().filename().native());
  return std::tuple(lower(path.stem().native()) != "index", std::ranges::count(page, '/') - (is_built ? 1 : 0),
                    !is_built, page);
}

std::string front_page_below(const fs::path& copy, const std::string& folder) {
  Strings paths;
  platform::walk(copy / folder, [&](const std::string& path, const platform::FileStatus& status) {
    if (status.is_plain) {
      paths.push_back(path);
    }
    return status.is_folder && !is_hidden(path) && !git::is_skipped_folder(path);
  });
  const std::string page = front_page(paths);
  return page.empty() ? "" : (fs::path(folder) / page).native();
}

/// Whether a page has a link whose ".." lead above `top`.
bool links_above(const platform::RootedFolder& root, const std::string& page, const fs::path& top) {
  const auto depth = std::ranges::count(fs::path(page).lexically_relative(top).native(), '/');
  const RE2 link(fmt::format(R"((?i)(href|src)\s*=\s*["']?(\./)?(\.\./){{{}}})", depth + 1), RE2::Latin1);
  return RE2::PartialMatch(root.read(page, k_largest_file), link);
}

} // namespace

std::string front_page(const Strings& paths) {
  Strings pages;
  std::ranges::copy_if(paths, std::back_inserter(pages), is_page);
  return pages.empty() ? "" : std::ranges::min(pages, {}, rank_of);
}

std::optional<std::string> Site::locate(const std::string& name) const {
  const platform::RootedFolder root(copy);
  for (const std::string& top : tops) {
    const auto path = name.find('\0') == std::string::npos ? root.locate(fs::path(top) / name) : std::nullopt;
    if (!path || secrets.contains(*path) || root.status(*path).kind != platform::FileKind::plain) {
      continue;
    }
    const auto below = top.empty() ? path : platform::path_below(copy / *path, copy / top);
    if (below && !is_hidden(*below)) {
      return *path;
    }
  }
  return std::nullopt;
}

std::string Site::read(const std::string& path) const {
  const platform::RootedFolder root(copy);
  if (root.status(path).size > k_largest_file) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("a preview serves no file of more than {} MiB", k_largest_file >> 20U));
  }
  return root.read(path, k_largest_file);
}

ShownPage Sites::show(const fs::path& copy, const std::string& path, const core::PathSet& secrets, Reach reach) {
  const platform::RootedFolder root(copy);
  const auto named = root.locate(path);
  const platform::FileKind kind = named ? root.status(*named).kind : platform::FileKind::absent;
  const std::string page =
      kind == platform::FileKind::folder ? front_page_below(copy, named.value_or("")) : named.value_or("");
  // A page starts its absolute links at the nearest folder with an index, or else at its own.
  fs::path top = fs::path(page).parent_path();
  for (fs::path above = page; kind == platform::FileKind::plain && !above.empty();) {
    above = above.parent_path();
    if (root.status(above / "index.html").kind == platform::FileKind::plain) {
      top = above;
      break;
    }
  }
  Site site{copy, {top}, secrets};
  if (!site.locate(fs::path(page).lexically_relative(top))) {
    throw not_found("no_page", path.empty()
                                   ? "there is no HTML page among the files; build one with `agentd exec`, or start a "
                                     "dev server with `agentd preview --command`"
                                   : fmt::format(R"(there is no page to show at "{}")", head(path, 200)));
  }
  if (reach == Reach::all_files || (kind == platform::FileKind::folder && !path.empty())) {
    // A browser drops the ".." that lead above a site, so what they meant is looked for in the folders above.
    const fs::path widest = reach == Reach::all_files ? "" : named.value_or("");
    for (fs::path above = top; above != widest && !above.empty();) {
      above = above.parent_path();
      site.tops.push_back(above);
    }
    // Only at its whole path can a page tell "../a.css" from "a.css", but an app's routes need it to be at "/".
    if (!is_hidden(page) && links_above(root, page, top)) {
      std::rotate(site.tops.begin(), site.tops.end() - 1, site.tops.end());
    }
  }
  const std::lock_guard lock(m_mutex);
  const auto same = std::ranges::find_if(
      m_sites, [&](const auto& shown) { return shown.second.copy == copy && shown.second.tops == site.tops; });
  const auto entry =
      same != m_sites.end() ? same : m_sites.emplace(random_token().substr(0, k_secret_length), site).first;
  return {entry->first, page, fs::path(page).lexically_relative(site.tops.front())};
}

std::optional<Site> Sites::find(const std::string& secret) const {
  const std::lock_guard lock(m_mutex);
  const auto found = std::ranges::find_if(m_sites, [&](const auto& shown) { return same_secret(shown.first, secret); });
  return found == m_sites.end() ? std::nullopt : std::optional(found->second);
}

} // namespace agentd::artefacts
