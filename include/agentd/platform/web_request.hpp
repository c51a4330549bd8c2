#pragma once

#include "agentd/platform/environment.hpp"
#include "agentd/util/duration.hpp"
#include "agentd/util/text.hpp"

#include <functional>
#include <stop_token>

namespace agentd::platform {

struct WebResponse {
  int status = 0;
  std::map<std::string, std::string> headers; ///< Names are in lower case.
  std::string body;                           ///< Empty if `on_body` took it.
  bool cut = false;                           ///< There was more than `max_bytes`, or `on_body` wanted no more.

  /// "" if it is absent.
  std::string header(const std::string& name) const;
};

/// An HTTP or HTTPS request. Redirects are not followed.
struct WebRequest {
  std::string method = "GET";
  std::string url;
  std::map<std::string, std::string> headers;
  std::string body;
  Environment environment; ///< Only this decides proxies and certificate files. Loopback never goes through a proxy.
  Strings addresses;       ///< If not empty, the host is not looked up: only these are tried.
  Millis connect_timeout{10'000};
  Millis silence_timeout{600'000};
  std::optional<Millis> timeout;
  std::size_t max_bytes = 16U << 20U; ///< After decompression.
  std::stop_token stop;

  /// Gets the body as it comes, on the caller's thread, with the status and headers. Returning false ends the transfer.
  std::function<bool(const WebResponse&, std::string_view piece)> on_body;
};

/// Blocks until the response is complete, whatever its status. Throws `network_error`, `timeout`, `stopped`,
/// `invalid_url`, or `tool_missing` without libcurl. No message holds a header or the URL's query.
WebResponse send(const WebRequest& request);

/// Such as "libcurl/7.88.1 OpenSSL/3.0.19". Throws `tool_missing`.
std::string web_library_version();

} // namespace agentd::platform
