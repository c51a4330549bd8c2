#include "agentd/artefacts/sites.hpp"

#include "agentd/git/snapshots.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/platform/rooted_folder.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/util/crypto.hpp"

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

} // namespace

std::string front_page(const Strings& paths) {
  Strings pages;
  std::ranges::copy_if(paths, std::back_inserter(pages), is_page);
  return pages.empty() ? "" : std::ranges::min(pages, {}, rank_of);
}

std::optional<std::string> Site::locate(const std::string& name) const {
  const platform::RootedFolder root(copy);
  const auto path = name.find('\0') == std::string::npos ? root.locate(fs::path(top) / name) : std::nullopt;
  if (!path || secrets.contains(*path) || root.status(*path).kind != platform::FileKind::plain) {
    return std::nullopt;
  }
  const auto below = top.empty() ? path : platform::path_below(copy / *path, copy / top);
  return below && !is_hidden(*below) ? below : std::nullopt;
}

std::string Site::read(const std::string& path) const {
  const platform::RootedFolder root(copy);
  const fs::path file = fs::path(top) / path;
  if (root.status(file).size > k_largest_file) {
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("a preview serves no file of more than {} MiB", k_largest_file >> 20U));
  }
  return root.read(file, k_largest_file);
}

ShownPage Sites::show(const fs::path& copy, const std::string& path, const core::PathSet& secrets) {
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
  const Site site{copy, top, secrets};
  const auto name = site.locate(fs::path(page).lexically_relative(top));
  if (!name) {
    throw not_found("no_page", path.empty()
                                   ? "there is no HTML page among the files; build one with `agentd exec`, or start a "
                                     "dev server with `agentd preview --command`"
                                   : fmt::format(R"(there is no page to show at "{}")", head(path, 200)));
  }
  const std::lock_guard lock(m_mutex);
  const auto same = std::ranges::find_if(
      m_sites, [&](const auto& shown) { return shown.second.copy == copy && shown.second.top == site.top; });
  const auto entry =
      same != m_sites.end() ? same : m_sites.emplace(random_token().substr(0, k_secret_length), site).first;
  return {entry->first, page, *name};
}

std::optional<Site> Sites::find(const std::string& secret) const {
  const std::lock_guard lock(m_mutex);
  const auto found = std::ranges::find_if(m_sites, [&](const auto& shown) { return same_secret(shown.first, secret); });
  return found == m_sites.end() ? std::nullopt : std::optional(found->second);
}

} // namespace agentd::artefacts
