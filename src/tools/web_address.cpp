#include "agentd/tools/web_address.hpp"

#include "agentd/platform/addresses.hpp"
#include "agentd/tools/arguments.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/grammar/hexdig_chars.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <boost/url/url.hpp>

#include <algorithm>
#include <charconv>

namespace agentd::tools {
namespace {

namespace urls = boost::urls;

constexpr std::size_t k_max_url_bytes = 8192;
constexpr int k_http_port = 80;
constexpr int k_https_port = 443;

/// Encodes what browsers accept in a link although the standard does not, and drops the fragment.
std::string tidied(std::string_view text) {
  constexpr auto k_kept = urls::unreserved_chars + urls::grammar::lut_chars(":/?@!$&'()*+,;=");
  text = trim(text.substr(0, text.find('#')));
  const auto slashes = text.find("//");
  const bool has_host = slashes != std::string_view::npos && text.find_first_of("/?") == slashes;
  const std::size_t path = has_host ? std::min(text.find_first_of("/?", slashes + 2), text.size()) : 0;
  std::string result(text.substr(0, path));
  const auto is_hex = [&](std::size_t at) { return at < text.size() && urls::grammar::hexdig_chars(text[at]); };
  for (std::size_t at = path; at < text.size(); ++at) {
    const char c = text[at];
    const bool is_kept = c == '%' ? is_hex(at + 1) && is_hex(at + 2) : k_kept(c);
    result += is_kept ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

/// 0 if it is too large, where Boost's `port_number` can wrap around.
int port_in(const std::string& digits) {
  std::uint16_t port = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), port);
  return port;
}

/// Not an address, nor a name for this machine, nor a number such as 0177.1, which resolvers read in different ways.
bool is_for_resolver(const std::string& host) {
  const Strings labels = split(host, '.');
  return !labels.empty() && !host.starts_with('[') && labels.back() != "localhost" &&
         !labels.back().starts_with("0x") && labels.back().find_first_not_of("0123456789") != std::string::npos;
}

} // namespace

std::optional<WebAddress> read_web_address(std::string_view text, const std::string& base) {
  const std::string spelled = tidied(text);
  const auto reference = urls::parse_uri_reference(spelled);
  if (spelled.size() > k_max_url_bytes || !reference) {
    return std::nullopt;
  }
  urls::url url(*reference);
  if (!url.has_scheme() && (base.empty() || !urls::resolve(urls::url_view(base), *reference, url))) {
    return std::nullopt;
  }
  const std::string scheme = lower(std::string(url.scheme()));
  WebAddress address{.host = lower(std::string(url.encoded_host())),
                     .port = !url.port().empty() ? port_in(std::string(url.port()))
                             : scheme == "https" ? k_https_port
                                                 : k_http_port};
  const bool is_plain_host =
      url.host_type() == urls::host_type::ipv6 ||
      address.host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") == std::string::npos;
  if (!contains({"http", "https"}, scheme) || url.has_userinfo() || address.host.empty() || !is_plain_host ||
      address.port == 0) {
    return std::nullopt;
  }
  address.url =
      fmt::format("{}://{}{}{}{}", scheme, address.host, url.port().empty() ? "" : ":" + std::to_string(address.port),
                  url.encoded_path().starts_with('/') ? "" : "/", std::string(url.encoded_target()));
  return address;
}

Strings judged_addresses(const WebAddress& address, const Strings& allow_private, const HostResolver& resolve) {
  const std::string with_port = fmt::format("{}:{}", address.host, address.port);
  if (contains(allow_private, address.host) || contains(allow_private, with_port)) {
    return {};
  }
  const Strings found = is_for_resolver(address.host)
                            ? resolve(address.host)
                            : Strings{replace_all(replace_all(address.host, "[", ""), "]", "")};
  if (found.empty()) {
    throw tool_failure(fmt::format("the host {} was not found", address.host));
  }
  if (!std::ranges::all_of(found, platform::is_public_address)) {
    throw Error(ErrorKind::forbidden, "network_target_forbidden",
                fmt::format("{} is not a public address. The user can allow it by adding \"{}\" to "
                            "`web.allow_private` in agentd's user config.",
                            address.host, with_port));
  }
  return found;
}

std::string url_encoded(std::string_view text) {
  return urls::encode({text.data(), text.size()}, urls::unreserved_chars);
}

} // namespace agentd::tools
