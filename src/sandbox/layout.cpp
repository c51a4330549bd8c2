#include "agentd/sandbox/layout.hpp"

namespace agentd::sandbox {
namespace {

/// Empty if there is no such file.
fs::path resolved(const fs::path& path) {
  std::error_code absent;
  return path.is_absolute() ? fs::canonical(path, absent) : fs::path();
}

/// "/tmp/a" for "/tmp/a/b/c": a program there needs the files beside it. Any other path is left as it is.
fs::path widened(const fs::path& real) {
  const Strings parts = split(real.string(), '/');
  return parts.size() > 2 && parts[0] == "tmp" ? "/tmp" / fs::path(parts[1]) : real;
}

} // namespace

void Layout::set(const fs::path& path, Kind kind) {
  if (const fs::path real = resolved(path); !real.empty()) {
    m_mounts[real] = {kind, real};
  }
}

void Layout::allow_writes(const fs::path& path) {
  set(path, Kind::writable);
}

void Layout::allow_reads(const fs::path& path) {
  set(path, Kind::readable);
}

void Layout::hide(const fs::path& path) {
  set(path, Kind::hidden);
}

void Layout::make_scratch(const fs::path& folder) {
  if (fs::is_directory(resolved(folder))) {
    set(folder, Kind::scratch);
  }
}

void Layout::substitute(const fs::path& folder, const fs::path& replacement) {
  std::error_code unwritable;
  fs::create_directories(folder, unwritable);
  fs::create_directories(replacement, unwritable);
  if (!resolved(folder).empty() && !resolved(replacement).empty()) {
    m_mounts[resolved(folder)] = {Kind::substituted, resolved(replacement)};
  }
}

void Layout::protect(const fs::path& path) {
  if (const fs::path real = resolved(path); !real.empty() && kind_at(real) == Kind::writable) {
    m_mounts.try_emplace(real, Mount{Kind::readable, real});
  }
}

void Layout::keep(const fs::path& path) {
  const fs::path real = resolved(path);
  if (real.empty() || kind_at(real) == Kind::hidden) {
    return;
  }
  // A link on the way is made anew: mounted, it would show its target a second time, with nothing hidden.
  fs::path reached;
  for (const fs::path& part : path) {
    const fs::path next = reached / part;
    reached = resolved(next);
    if (fs::is_symlink(next) && kind_at(next) == Kind::scratch) {
      m_mounts[next] = {Kind::link, reached};
    } else if (fs::is_symlink(next)) {
      keep_resolved(next.parent_path());
    }
  }
  keep_resolved(real);
}

void Layout::keep_resolved(const fs::path& real) {
  for (const fs::path& wanted : {widened(real), real}) {
    if (!shows(wanted) && kind_at(wanted) != Kind::hidden) {
      m_mounts.try_emplace(wanted, Mount{Kind::readable, wanted});
    }
  }
}

void Layout::reveal(const fs::path& path) {
  // A writable /tmp is needed by too much to be given up for reading.
  if (const fs::path real = resolved(path); !real.empty() && real != "/tmp" && !shows(real)) {
    keep(path);
    if (!shows(real)) {
      allow_reads(real);
    }
  }
}

bool Layout::is_writable(const fs::path& path) const {
  std::error_code unreadable;
  return kind_at(fs::weakly_canonical(path, unreadable)) == Kind::writable;
}

Layout::Kind Layout::kind_at(fs::path real) const {
  while (!m_mounts.contains(real) && real.has_relative_path()) {
    real = real.parent_path();
  }
  const auto found = m_mounts.find(real);
  return found == m_mounts.end() ? Kind::readable : found->second.kind;
}

bool Layout::shows(const fs::path& real) const {
  const Kind kind = kind_at(real);
  return kind == Kind::readable || kind == Kind::writable;
}

Strings Layout::arguments() const {
  Strings arguments = {
      kind_at("/") == Kind::writable ? "--bind" : "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"};
  const auto add = [&](const Strings& more) { arguments.insert(arguments.end(), more.begin(), more.end()); };
  Strings last;
  for (const auto& [path, mount] : m_mounts) {
    if (!path.has_relative_path()) {
      continue;
    }
    if (mount.kind == Kind::readable) {
      add({"--ro-bind-try", path, path});
    } else if (mount.kind == Kind::writable || mount.kind == Kind::substituted) {
      add({path.string().starts_with("/dev/") ? "--dev-bind" : "--bind", mount.source, path});
    } else if (mount.kind == Kind::link) {
      add(kind_at(path.parent_path()) == Kind::scratch ? Strings{"--symlink", mount.source, path} : Strings());
    } else if (mount.kind == Kind::scratch) {
      add({"--tmpfs", path});
    } else if (shows(path.parent_path()) && fs::is_directory(path)) {
      add({"--tmpfs", path});
      last.insert(last.end(), {"--remount-ro", path}); // Only once the mount points in it have been made.
    } else if (shows(path.parent_path())) {
      add({"--ro-bind", "/dev/null", path});
    }
  }
  add(last);
  return arguments;
}

} // namespace agentd::sandbox
