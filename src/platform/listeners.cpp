#include "agentd/platform/listeners.hpp"

#include "agentd/util/text.hpp"

#include <algorithm>
#include <fstream>

#include <netinet/in.h>

namespace agentd::platform {
namespace {

constexpr std::string_view k_listen_state = "0A";
constexpr std::size_t k_word_digits = 8;

/// The kernel prints an address as one or four words, each as it lies in memory.
bool is_loopback(const std::string& digits) {
  in6_addr address{};
  const std::size_t words = digits.size() / k_word_digits;
  for (std::size_t at = 0; at < words; ++at) {
    address.s6_addr32[4 - words + at] = std::stoul(digits.substr(at * k_word_digits, k_word_digits), nullptr, 16);
  }
  return words == 1 || IN6_IS_ADDR_V4MAPPED(&address) ? address.s6_addr[12] == IN_LOOPBACKNET
                                                      : IN6_IS_ADDR_LOOPBACK(&address);
}

} // namespace

Listening listening_on(int port) {
  Listening widest = Listening::nothing;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      const Strings fields = split(line, ' ');
      if (fields.size() > 3 && fields[3] == k_listen_state && fields[1].ends_with(fmt::format(":{:04X}", port))) {
        widest = std::max(widest, is_loopback(split(fields[1], ':').front()) ? Listening::on_loopback
                                                                             : Listening::beyond_loopback);
      }
    }
  }
  return widest;
}

} // namespace agentd::platform
