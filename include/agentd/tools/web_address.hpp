#pragma once

#include "agentd/util/text.hpp"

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

/// Whether `web.allow_private` names it.
bool is_exempt(const WebAddress& address, const Strings& allow_private);

/// Whether its spelling alone rules a host out: a private address, a name for this machine, or a number that is not
/// written as four decimals, which resolvers read in different ways.
bool is_private_by_name(const std::string& host);

/// For a value in a query.
std::string url_encoded(std::string_view text);

} // namespace agentd::tools
