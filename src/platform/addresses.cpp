#include "agentd/platform/addresses.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include <arpa/inet.h>
#include <netdb.h>

namespace agentd::platform {
namespace {

using Bytes = std::array<unsigned char, 16>;

struct Range {
  const char* start;
  unsigned bits;
};

// From IANA's registries of special addresses. The first is Azure's host, which answers inside every machine there.
constexpr Range k_special_v4[] = {{"168.63.129.16", 32}, {"0.0.0.0", 8},      {"10.0.0.0", 8},     {"100.64.0.0", 10},
                                  {"127.0.0.0", 8},      {"169.254.0.0", 16}, {"172.16.0.0", 12},  {"192.0.0.0", 24},
                                  {"192.0.2.0", 24},     {"192.88.99.0", 24}, {"192.168.0.0", 16}, {"198.18.0.0", 15},
                                  {"198.51.100.0", 24},  {"203.0.113.0", 24}, {"224.0.0.0", 3}};
constexpr Range k_global_v6 = {"2000::", 3};
constexpr Range k_special_v6[] = {{"2001::", 23}, {"2001:db8::", 32}, {"3fff::", 20}};

/// Mapped, NAT64 and 6to4: an IPv4 address follows the prefix.
constexpr Range k_carrying_v4[] = {{"::ffff:0:0", 96}, {"64:ff9b::", 96}, {"2002::", 16}};

bool is_in(int family, const unsigned char* address, const Range& range) {
  Bytes start{};
  inet_pton(family, range.start, start.data());
  const unsigned whole = range.bits / 8;
  const unsigned rest = range.bits % 8;
  return std::equal(address, address + whole, start.begin()) &&
         (rest == 0 || (address[whole] ^ start.at(whole)) >> (8 - rest) == 0);
}

bool is_public_v4(const unsigned char* address) {
  return std::ranges::none_of(k_special_v4, [&](const Range& range) { return is_in(AF_INET, address, range); });
}

bool is_public_v6(const unsigned char* address) {
  const auto holds = [&](const Range& range) { return is_in(AF_INET6, address, range); };
  if (const Range* carrier = std::ranges::find_if(k_carrying_v4, holds); carrier != std::end(k_carrying_v4)) {
    return is_public_v4(address + carrier->bits / 8);
  }
  return holds(k_global_v6) && std::ranges::none_of(k_special_v6, holds);
}

Strings look_up(const std::string& host) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &first) != 0) {
    return {};
  }
  Strings addresses;
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      append_new(addresses, {text.data()});
    }
  }
  freeaddrinfo(first);
  return addresses;
}

} // namespace

bool is_public_address(const std::string& address) {
  Bytes bytes{};
  if (inet_pton(AF_INET, address.c_str(), bytes.data()) == 1) {
    return is_public_v4(bytes.data());
  }
  return inet_pton(AF_INET6, address.c_str(), bytes.data()) == 1 && is_public_v6(bytes.data());
}

Strings resolve_host(const std::string& host, const std::stop_token& stop) {
  struct Answer {
    std::mutex mutex;
    std::condition_variable_any arrived;
    std::optional<Strings> addresses;
  };
  const auto answer = std::make_shared<Answer>();
  // A look-up cannot be interrupted, so it is left behind on a stop.
  std::thread([answer, host] {
    Strings addresses = look_up(host);
    const std::scoped_lock lock(answer->mutex);
    answer->addresses = std::move(addresses);
    answer->arrived.notify_all();
  }).detach();
  std::unique_lock lock(answer->mutex);
  answer->arrived.wait(lock, stop, [&] { return answer->addresses.has_value(); });
  return answer->addresses.value_or(Strings());
}

} // namespace agentd::platform
