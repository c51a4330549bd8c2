#include "agentd/skills/sources.hpp"

#include "agentd/git/git.hpp"

#include <array>
#include <memory>

#include <minizip/unzip.h>
#include <sys/stat.h>

namespace agentd::skills {
namespace {

Error bad_source(const std::string& message) {
  return bad_input("invalid_source", message);
}

/// A skill at the top of a source takes this name if it has none.
fs::path folder_named_after(const std::string& source, const fs::path& scratch) {
  const Strings parts = split(replace_all(source, ":", "/"), '/');
  const std::string stem = parts.empty() ? "" : fs::path(parts.back()).stem().string();
  return scratch / (stem.empty() || stem.starts_with('.') ? "skill" : stem);
}

class Zip {
public:
  explicit Zip(const fs::path& file) : m_zip(unzOpen64(file.c_str()), unzClose) {
    if (!m_zip) {
      throw bad_source(fmt::format("{} is not a zip file; give a skill's folder, a zip file or a git URL",
                                   file.filename().string()));
    }
  }

  void unpack_into(const fs::path& folder) {
    unz_global_info64 whole{};
    unzGetGlobalInfo64(m_zip.get(), &whole);
    if (whole.number_entry > k_most_added_files) {
      throw too_much_to_add();
    }
    fs::create_directories(folder);
    for (std::size_t index = 0; index < whole.number_entry; ++index) {
      require(index == 0 ? unzGoToFirstFile(m_zip.get()) : unzGoToNextFile(m_zip.get()));
      unpack_entry(folder);
    }
  }

private:
  static void require(int status) {
    if (status != UNZ_OK) {
      throw bad_source("the zip file is damaged, or compressed in a way other than deflate");
    }
  }

  void unpack_entry(const fs::path& folder) {
    unz_file_info64 info{};
    std::string stored(1024, '\0');
    require(unzGetCurrentFileInfo64(m_zip.get(), &info, stored.data(), stored.size(), nullptr, 0, nullptr, 0));
    const bool name_fits = info.size_filename < stored.size();
    stored.resize(std::min<std::size_t>(info.size_filename, stored.size()));
    const std::string name = replace_all(stored, "\\", "/"); // As some Windows programs write it.
    const auto refuse = [&](std::string_view why) {
      return bad_source(fmt::format(R"(the zip file's "{}" {})", printable_line(head(name, 200)), why));
    };
    const auto mode = static_cast<mode_t>(info.external_fa >> 16U);
    if (!name_fits || name.starts_with('/') || name.find('\0') != std::string::npos ||
        contains(split(name, '/'), "..")) {
      throw refuse("leads out of its folder");
    }
    if ((mode & S_IFMT) != 0 && !S_ISREG(mode) && !S_ISDIR(mode)) {
      throw refuse("is a link or a device, which a skill may not hold");
    }
    if ((info.flag & 1U) != 0) {
      throw refuse("is encrypted; unpack it yourself, and add the folder");
    }
    if (name.ends_with('/') || S_ISDIR(mode)) {
      return;
    }
    if (std::error_code error;
        fs::exists(folder / name, error) || (fs::create_directories((folder / name).parent_path(), error), error)) {
      throw refuse("clashes with another of its files");
    }
    if ((m_bytes += std::min<std::uint64_t>(info.uncompressed_size, k_most_added_bytes + 1)) > k_most_added_bytes) {
      throw too_much_to_add();
    }
    write_entry(folder / name, info.uncompressed_size);
    fs::permissions(folder / name, static_cast<fs::perms>(mode & S_IXUSR), fs::perm_options::add);
  }

  /// minizip gives no more than the size that an entry states, and checks the sum once it has given that.
  void write_entry(const fs::path& file, std::uint64_t size) {
    require(unzOpenCurrentFile(m_zip.get()));
    const platform::Descriptor output = platform::open_for_append(file);
    std::array<char, 65536> buffer{};
    while (size > 0) {
      const int count = unzReadCurrentFile(m_zip.get(), buffer.data(), std::min<std::uint64_t>(buffer.size(), size));
      require(count > 0 ? UNZ_OK : UNZ_BADZIPFILE);
      output.write({buffer.data(), static_cast<std::size_t>(count)});
      size -= count;
    }
    require(unzCloseCurrentFile(m_zip.get()));
  }

  std::unique_ptr<void, int (*)(unzFile)> m_zip;
  std::uint64_t m_bytes = 0;
};

bool is_scp_form(const std::string& source) {
  const std::size_t colon = source.find(':');
  return colon != std::string::npos && source.find('@') < colon && source.find('/') > colon;
}

/// "URL#NAME" names a branch or a tag.
fs::path clone(const std::string& source, const fs::path& scratch, const platform::Environment& environment,
               const std::stop_token& stop) {
  const std::string url = source.substr(0, source.find('#'));
  const bool is_safe = url.starts_with("https://") || url.starts_with("ssh://") || url.starts_with("file://") ||
                       (is_scp_form(url) && url.find("::") == std::string::npos);
  if (!is_safe || url.starts_with('-')) {
    throw bad_source("a git URL must start with https://, ssh://, file:// or USER@HOST:");
  }
  const fs::path folder = folder_named_after(url, scratch);
  Strings arguments = {"clone", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--template="};
  if (url.size() + 1 < source.size()) {
    arguments.push_back("--branch=" + source.substr(url.size() + 1));
  }
  arguments.insert(arguments.end(), {"--", url, folder});
  const platform::ProcessResult result = git::Git::quiet(scratch, environment)
                                             .with_variable("GIT_ALLOW_PROTOCOL", "https:ssh:file")
                                             .with_variable("GIT_LFS_SKIP_SMUDGE", "1")
                                             .stopped_by(stop)
                                             .attempt(arguments);
  if (!result.succeeded()) {
    throw bad_source(fmt::format("git clone {}: {}", result.describe(), tail(trim(result.err), 1000)));
  }
  return folder;
}

} // namespace

Error too_much_to_add() {
  return {
      ErrorKind::too_large, "too_large",
      fmt::format("at most {} files and {} MiB can be added at once", k_most_added_files, k_most_added_bytes >> 20U)};
}

bool is_git_url(const std::string& source) {
  return source.find("://") != std::string::npos || is_scp_form(source);
}

fs::path fetch_source(const std::string& source, const fs::path& scratch, const platform::Environment& environment,
                      const std::stop_token& stop) {
  if (source.find('\0') != std::string::npos) {
    throw bad_source("the source has a NUL in it");
  }
  if (is_git_url(source)) {
    return clone(source, scratch, environment, stop);
  }
  std::error_code absent;
  if (fs::is_directory(source, absent)) {
    return source;
  }
  if (!fs::is_regular_file(source, absent)) {
    throw bad_source(fmt::format("there is no folder or zip file {}", head(source, 500)));
  }
  const fs::path folder = folder_named_after(source, scratch);
  Zip(source).unpack_into(folder);
  return folder;
}

} // namespace agentd::skills
