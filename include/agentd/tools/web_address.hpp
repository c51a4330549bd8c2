#pragma once

#include "agentd/util/text.hpp"

#include <functional>
#include <optional>

namespace agentd::tools {

/// An http or https URL, spelled so that every parser reads the same host in it.
struct WebAddress {
  std::string url;
  std::string host; ///< In lower case; an IPv6 address has its brackets.
  int port = 0;
};

/// Reads a URL, which may be relative to `base`. Nothing for another scheme, or with a user or a password.
std::optional<WebAddress> read_web_address(std::string_view text, const std::string& base = "");

using HostResolver = std::function<Strings(const std::string& host)>;

/// The addresses to which a connection must be pinned, so that a second look-up cannot give another answer. Empty for
/// a host that `allow_private` names. Throws `network_target_forbidden` unless all of them are public.
Strings judged_addresses(const WebAddress& address, const Strings& allow_private, const HostResolver& resolve);

/// For a value in a query.
std::string url_encoded(std::string_view text);

} // namespace agentd::tools
