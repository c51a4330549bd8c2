#include "agentd/platform/time_zone.hpp"

#include "agentd/platform/environment.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/text.hpp"

#include <chrono>

namespace agentd::platform {
namespace {

std::string plain(std::string_view name) {
  return replace_all(lower(trim(name)), " ", "_");
}

/// By their plain spelling. Abseil would open any path that it is given, so only these reach it.
const std::map<std::string, std::string>& zone_names() {
  static const auto names = [] {
    const std::string chosen = Environment::current().get("TZDIR");
    const fs::path folder = chosen.empty() ? "/usr/share/zoneinfo" : chosen;
    std::map<std::string, std::string> found = {{"utc", "UTC"}};
    std::error_code no_database;
    for (const auto& entry : fs::recursive_directory_iterator(folder, no_database)) {
      // Tables, and the copies below posix/ and right/, are the entries that start in lower case.
      if (const std::string name = entry.path().lexically_relative(folder); name[0] >= 'A' && name[0] <= 'Z') {
        found.emplace(plain(name), name);
      }
    }
    return found;
  }();
  return names;
}

} // namespace

absl::TimeZone find_time_zone(const std::string& name) {
  absl::TimeZone zone;
  if (const auto found = zone_names().find(plain(name));
      found != zone_names().end() && absl::LoadTimeZone(found->second, &zone)) {
    return zone;
  }
  std::string example = "Europe/Berlin";
  for (const auto& [spelling, known] : zone_names()) {
    // Etc/GMT+8 is eight hours behind, the opposite of what anyone means by GMT+8.
    const bool is_meant =
        spelling.ends_with("/" + plain(name.substr(name.rfind('/') + 1))) && !known.starts_with("Etc/");
    example = is_meant ? known : example;
  }
  throw bad_input("unknown_timezone",
                  fmt::format(R"(unknown time zone "{}"; {})", head(name, 80),
                              zone_names().size() > 1 ? "give an IANA name such as " + example : "install tzdata"));
}

std::string local_time_zone() {
  std::error_code no_link;
  for (std::string name : {Environment::current().get("TZ"), fs::read_symlink("/etc/localtime", no_link).string(),
                           read_file("/etc/timezone").value_or("")}) {
    constexpr std::string_view k_folder = "zoneinfo/";
    const std::size_t folder = name.rfind(k_folder);
    name.erase(0, folder != std::string::npos ? folder + k_folder.size() : name.starts_with(':') ? 1 : 0);
    if (const auto found = zone_names().find(plain(name)); found != zone_names().end()) {
      return found->second;
    }
  }
  return "UTC";
}

absl::Time now() {
  return absl::FromChrono(std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

} // namespace agentd::platform
