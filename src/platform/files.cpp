#include "agentd/platform/files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace agentd::platform {
namespace {

Descriptor open_file(const fs::path& file, int flags, mode_t mode = 0666) {
  Descriptor descriptor(::open(file.c_str(), flags | O_CLOEXEC, mode));
  const bool absent = (flags & O_CREAT) == 0 && (errno == ENOENT || errno == ENOTDIR);
  if (!descriptor.is_open() && !absent) {
    throw system_failure("cannot open " + file.string());
  }
  return descriptor;
}

std::string read_up_to(const Descriptor& descriptor, std::size_t size, const fs::path& file) {
  std::string content;
  std::array<char, 16384> buffer{};
  while (content.size() < size) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::read(descriptor.number(), buffer.data(), std::min(buffer.size(), size - content.size())));
    if (count < 0) {
      throw system_failure("cannot read " + file.string());
    }
    if (count == 0) {
      break;
    }
    content.append(buffer.data(), count);
  }
  return content;
}

/// Leaves errno as it is.
std::string name_of_descriptor(int number) {
  const int failure = errno;
  std::error_code unknown;
  std::string name = fs::read_symlink(fmt::format("/proc/self/fd/{}", number), unknown);
  errno = failure;
  return name;
}

void make_writable(const fs::path& folder) {
  std::error_code ignored;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (fs::is_directory(entry.symlink_status(ignored))) {
      make_writable(entry.path());
    }
  }
}

} // namespace

Error system_failure(const std::string& action) {
  return {ErrorKind::unavailable, "system_error", action + ": " + std::generic_category().message(errno)};
}

void Descriptor::close() {
  if (is_open()) {
    ::close(std::exchange(m_number, -1));
  }
}

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(m_number, bytes.data(), bytes.size()));
    if (count < 0) {
      throw system_failure("cannot write " + name_of_descriptor(m_number));
    }
    bytes.remove_prefix(count);
  }
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw system_failure("cannot make a pipe");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::optional<std::string> read_file(const fs::path& file, std::size_t limit) {
  const Descriptor descriptor = open_file(file, O_RDONLY);
  if (!descriptor.is_open()) {
    return std::nullopt;
  }
  struct stat status{};
  const bool may_fit = fstat(descriptor.number(), &status) != 0 || std::cmp_less_equal(status.st_size, limit);
  std::string content = may_fit ? read_up_to(descriptor, limit + 1, file) : ""; // A pipe or a device has no size.
  if (!may_fit || content.size() > limit) {
    throw Error(ErrorKind::too_large, "too_large", fmt::format("{} is larger than {} bytes", file.string(), limit));
  }
  return content;
}

std::string read_range(const fs::path& file, std::uint64_t offset, std::size_t size) {
  const Descriptor descriptor = open_file(file, O_RDONLY | O_NONBLOCK); // A named pipe would wait for a writer.
  if (!descriptor.is_open() || lseek(descriptor.number(), static_cast<off_t>(offset), SEEK_SET) < 0) {
    return "";
  }
  return read_up_to(descriptor, size, file);
}

void write_file(const fs::path& file, std::string_view content) {
  fs::create_directories(file.parent_path());
  open_file(file, O_WRONLY | O_CREAT | O_TRUNC).write(content);
}

void replace_file(const fs::path& file, std::string_view content, fs::perms permissions) {
  const fs::path draft = fmt::format("{}.{}.tmp", file.string(), gettid());
  const Descriptor descriptor = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC, static_cast<mode_t>(permissions));
  descriptor.write(content);
  if (fsync(descriptor.number()) != 0) {
    throw system_failure("cannot write " + file.string());
  }
  fs::rename(draft, file);
}

Descriptor open_for_append(const fs::path& file) {
  fs::create_directories(file.parent_path());
  return open_file(file, O_WRONLY | O_CREAT | O_APPEND);
}

bool remove_tree(const fs::path& folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (error) {
    make_writable(folder);
    fs::remove_all(folder, error);
  }
  return !error;
}

std::string fingerprint(const fs::path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) {
    return "";
  }
  // The change time, unlike the modification time, cannot be set back.
  return fmt::format("{}:{}:{}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

std::int64_t change_time(const fs::path& file) {
  struct stat status{};
  return lstat(file.c_str(), &status) == 0 ? status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec : 0;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  fs::create_directories(parent);
  std::string name = parent / "tmp-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw system_failure("cannot make a folder in " + parent.string());
  }
  m_path = name;
}

std::optional<Descriptor> try_lock(const fs::path& file) {
  Descriptor descriptor = open_file(file, O_RDWR | O_CREAT);
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  if (fcntl(descriptor.number(), F_SETLK, &whole_file) == 0) {
    return descriptor;
  }
  if (errno != EAGAIN && errno != EACCES) {
    throw system_failure("cannot lock " + file.string());
  }
  return std::nullopt;
}

std::optional<int> lock_holder(const fs::path& file) {
  const Descriptor descriptor = open_file(file, O_RDONLY);
  struct flock whole_file{};
  whole_file.l_type = F_WRLCK;
  if (!descriptor.is_open() || fcntl(descriptor.number(), F_GETLK, &whole_file) != 0 || whole_file.l_type == F_UNLCK) {
    return std::nullopt;
  }
  return whole_file.l_pid;
}

} // namespace agentd::platform
