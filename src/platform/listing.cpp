#include "agentd/platform/listing.hpp"

#include <array>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace agentd::platform {
namespace {

/// Some file systems do not say in a listing.
int type_of_entry(const Descriptor& folder, const dirent64& entry) {
  struct stat status{};
  return entry.d_type == DT_UNKNOWN && fstatat(folder.number(), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0
             ? static_cast<int>(IFTODT(status.st_mode))
             : entry.d_type;
}

void list_below(const Descriptor& folder, const std::string& prefix, int depth,
                const std::function<void(const std::string&)>& visit) {
  alignas(dirent64) std::array<char, 8192> block;
  for (ssize_t size = 0; (size = getdents64(folder.number(), block.data(), block.size())) > 0;) {
    for (const char* next = block.data(); next < block.data() + size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(next);
      const std::string_view name = entry.d_name;
      next += entry.d_reclen;
      if (name == "." || name == ".." || type_of_entry(folder, entry) != (depth == 0 ? DT_REG : DT_DIR)) {
        continue;
      }
      if (depth == 0) {
        visit(prefix + entry.d_name);
      } else {
        list_below(Descriptor(openat(folder.number(), entry.d_name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)),
                   prefix + entry.d_name + "/", depth - 1, visit);
      }
    }
  }
}

} // namespace

void for_each_file_at_depth(const fs::path& root, int depth, const std::function<void(const std::string&)>& visit) {
  list_below(Descriptor(open(root.c_str(), O_DIRECTORY | O_CLOEXEC)), "", depth, visit);
}

} // namespace agentd::platform
