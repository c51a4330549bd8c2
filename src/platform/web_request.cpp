#include "agentd/platform/web_request.hpp"

#include "agentd/platform/curl.hpp"
#include "agentd/util/version.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>

#include <arpa/inet.h>

namespace agentd::platform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t k_max_waiting_bytes = 64U << 10U;
constexpr std::size_t k_max_header_bytes = 256U << 10U;

struct Target {
  std::string scheme;
  std::string host;

  bool is_loopback() const {
    in_addr address{};
    return host == "localhost" || host.ends_with(".localhost") || host == "[::1]" ||
           (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
  }
};

Target target_of(const std::string& url) {
  const Curl& curl = Curl::get();
  const std::unique_ptr<CURLU, decltype(curl.url_cleanup)> parsed(curl.url(), curl.url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl.url_get(parsed.get(), which, &text, 0);
    const std::unique_ptr<char, decltype(curl.free)> owned(text, curl.free);
    return lower(text != nullptr ? text : "");
  };
  if (url.find('\0') != std::string::npos || curl.url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      !contains({"http", "https"}, part(CURLUPART_SCHEME))) {
    throw bad_input("invalid_url", "the address must be a URL that starts with http:// or https://");
  }
  return {part(CURLUPART_SCHEME), part(CURLUPART_HOST)};
}

std::string first_set(const Environment& environment, const Strings& names) {
  for (const std::string& name : names) {
    if (std::string value = environment.get(name); !value.empty()) {
      return value;
    }
  }
  return "";
}

std::string proxy_for(const Target& target, const Environment& environment) {
  const std::string capitals = target.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  return target.is_loopback() ? "" : first_set(environment, {lower(capitals), capitals, "all_proxy", "ALL_PROXY"});
}

std::string header_line(const std::string& name, const std::string& value) {
  if (name.empty() || name.find_first_of(": ") != std::string::npos ||
      (name + value).find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
    throw bad_input("invalid_header", "a header has a line break in it, or an invalid name");
  }
  return value.empty() ? name + ";" : name + ": " + value;
}

/// One try at a request. libcurl's callbacks run on its thread, and all else on the caller's.
class Transfer {
public:
  Transfer(const WebRequest& request, const Target& target, const std::string& address)
      : m_request(request), m_target(target) {
    set_message();
    set_route(address);
    set(CURLOPT_ERRORBUFFER, m_explanation.data());
    set(CURLOPT_HEADERFUNCTION, &take_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &take_body);
    set(CURLOPT_WRITEDATA, this);
    m_thread.start(m_handle.get(), [this](CURLcode result) {
      const std::lock_guard lock(m_mutex);
      m_result = result;
      m_changed.notify_one();
    });
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  ~Transfer() {
    std::unique_lock lock(m_mutex);
    if (!m_result) {
      m_thread.abort(m_handle.get());
      m_changed.wait(lock, [this] { return m_result.has_value(); });
    }
  }

  /// Nothing after a failure.
  std::optional<WebResponse> receive(Clock::time_point deadline) {
    const std::stop_callback wake(m_request.stop, [this] {
      const std::lock_guard lock(m_mutex);
      m_changed.notify_one();
    });
    WebResponse response;
    for (std::unique_lock lock(m_mutex);; lock.lock()) {
      wait_for_news(lock, deadline);
      if (response.status == 0) {
        response = m_head;
      }
      std::string piece = std::exchange(m_waiting, {});
      const std::optional<CURLcode> result = m_result;
      response.cut = m_is_cut;
      if (std::exchange(m_is_paused, false)) {
        m_thread.resume(m_handle.get());
      }
      lock.unlock();
      if (!m_request.on_body) {
        response.body = std::move(piece);
      } else if (!piece.empty() && !m_request.on_body(response, piece)) {
        response.cut = true;
      }
      if (response.cut || result) {
        return response.cut || result == CURLE_OK ? std::optional(std::move(response)) : std::nullopt;
      }
    }
  }

  bool never_connected() const { return m_result == CURLE_COULDNT_CONNECT || m_result == CURLE_OPERATION_TIMEDOUT; }

  Error failure() const {
    // A few explanations quote a URL, which may hold a password.
    const std::string_view explanation = m_explanation.data();
    const bool is_plain = !explanation.empty() && explanation.find_first_of("@?") == std::string_view::npos;
    const char* advice = m_result == CURLE_PEER_FAILED_VERIFICATION
                             ? "; to trust a private authority, name its certificate in SSL_CERT_FILE"
                             : "";
    return {ErrorKind::unavailable, m_result == CURLE_OPERATION_TIMEDOUT ? "timeout" : "network_error",
            fmt::format("the connection to {} failed: {}{}", m_target.host,
                        is_plain ? explanation : m_curl.easy_strerror(*m_result), advice)};
  }

private:
  using List = std::unique_ptr<curl_slist, decltype(Curl::slist_free_all)>;

  template <typename Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode result = (m_curl.easy_setopt)(m_handle.get(), option, value); result != CURLE_OK) {
      throw Error(ErrorKind::unavailable, "network_error",
                  fmt::format("libcurl refused option {}: {}", static_cast<int>(option), m_curl.easy_strerror(result)));
    }
  }

  void append(List& list, const std::string& item) const {
    list.reset(m_curl.slist_append(list.release(), item.c_str()));
  }

  void set_message() {
    set(CURLOPT_URL, m_request.url.c_str());
    if (!m_request.body.empty() || m_request.method == "POST") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(m_request.body.size()));
      set(CURLOPT_POSTFIELDS, m_request.body.data());
    }
    set(CURLOPT_CUSTOMREQUEST, m_request.method.c_str());
    set(CURLOPT_USERAGENT, fmt::format("agentd/{}", version()).c_str());
    set(CURLOPT_ACCEPT_ENCODING, "gzip");
    append(m_headers, "Expect:");
    for (const auto& [name, value] : m_request.headers) {
      append(m_headers, header_line(name, value));
    }
    set(CURLOPT_HTTPHEADER, m_headers.get());
    // libcurl sends a request again if a kept connection dies before the answer. This is for those that must not be.
    if (m_request.headers.contains("connection") && m_request.headers.at("connection") == "close") {
      set(CURLOPT_FRESH_CONNECT, 1L);
      set(CURLOPT_FORBID_REUSE, 1L);
    }
  }

  void set_route(const std::string& address) {
    const Environment& environment = m_request.environment;
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    // A paused HTTP/2 stream would go on filling memory.
    set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    const auto tries = static_cast<long>(std::clamp<std::size_t>(m_request.addresses.size(), 1, 3));
    set(CURLOPT_CONNECTTIMEOUT_MS, m_request.connect_timeout.count() / tries);
    // Ending a transfer must not wait for a name to resolve. Before 7.87, libcurl refuses this, and waits.
    (m_curl.easy_setopt)(m_handle.get(), CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_PROXY, proxy_for(m_target, environment).c_str());
    set(CURLOPT_NOPROXY, first_set(environment, {"no_proxy", "NO_PROXY"}).c_str());
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (const std::string file = first_set(environment, {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}); !file.empty()) {
      set(CURLOPT_CAINFO, file.c_str());
      set(CURLOPT_PROXY_CAINFO, file.c_str());
    }
    // Only without a folder does libcurl keep the parsed certificates for the next connection.
    const std::string folder = environment.get("SSL_CERT_DIR");
    set(CURLOPT_CAPATH, folder.empty() ? nullptr : folder.c_str());
    if (!address.empty()) {
      // Unlike CURLOPT_RESOLVE, this leaves the shared DNS cache alone, and counts when a connection is reused.
      const bool needs_brackets = address.find(':') != std::string::npos && !address.starts_with('[');
      append(m_pin, needs_brackets ? "::[" + address + "]:" : "::" + address + ":");
      set(CURLOPT_CONNECT_TO, m_pin.get());
    }
  }

  void wait_for_news(std::unique_lock<std::mutex>& lock, Clock::time_point deadline) {
    for (m_heard_at = Clock::now();;
         m_changed.wait_until(lock, std::min(deadline, m_heard_at + m_request.silence_timeout))) {
      if (m_request.stop.stop_requested()) {
        throw conflict("stopped", "the request was stopped");
      }
      if (Clock::now() >= deadline) {
        throw Error(ErrorKind::unavailable, "timeout",
                    fmt::format("{} took longer than {}", m_target.host, format_duration(*m_request.timeout)));
      }
      if (m_result || (m_request.on_body && !m_waiting.empty())) {
        return;
      }
      if (Clock::now() >= m_heard_at + m_request.silence_timeout) {
        throw Error(ErrorKind::unavailable, "timeout",
                    fmt::format("{} sent nothing for {}", m_target.host, format_duration(m_request.silence_timeout)));
      }
    }
  }

  static std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    const std::lock_guard lock(self->m_mutex);
    const std::string_view line(data, size);
    if (const std::size_t colon = line.find(':'); line.starts_with("HTTP/")) {
      long status = 0;
      (self->m_curl.easy_getinfo)(self->m_handle.get(), CURLINFO_RESPONSE_CODE, &status);
      self->m_head = {.status = static_cast<int>(status)};
    } else if (colon != std::string_view::npos) {
      self->m_head.headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    self->m_header_bytes += size;
    return self->m_header_bytes > k_max_header_bytes ? 0 : size;
  }

  static std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    std::unique_lock lock(self->m_mutex);
    if (self->m_request.on_body && self->m_waiting.size() >= k_max_waiting_bytes) {
      self->m_is_paused = true;
      return CURL_WRITEFUNC_PAUSE;
    }
    const std::size_t taken = std::min(size, self->m_request.max_bytes - self->m_body_bytes);
    self->m_waiting.append(data, taken);
    self->m_body_bytes += taken;
    self->m_is_cut = self->m_is_cut || taken < size;
    self->m_heard_at = Clock::now();
    lock.unlock();
    self->m_changed.notify_one();
    return taken;
  }

  const WebRequest& m_request;
  const Target& m_target;
  const Curl& m_curl = Curl::get();
  CurlThread& m_thread = CurlThread::get();
  List m_headers{nullptr, m_curl.slist_free_all};
  List m_pin{nullptr, m_curl.slist_free_all};
  std::array<char, CURL_ERROR_SIZE> m_explanation{};
  std::unique_ptr<CURL, decltype(Curl::easy_cleanup)> m_handle{m_curl.easy_init(), m_curl.easy_cleanup};

  std::mutex m_mutex; ///< For what follows.
  std::condition_variable m_changed;
  WebResponse m_head;
  std::string m_waiting;
  std::size_t m_header_bytes = 0;
  std::size_t m_body_bytes = 0;
  Clock::time_point m_heard_at;
  bool m_is_paused = false;
  bool m_is_cut = false;
  std::optional<CURLcode> m_result;
};

} // namespace

std::string WebResponse::header(const std::string& name) const {
  const auto found = headers.find(lower(name));
  return found == headers.end() ? "" : found->second;
}

std::string web_library_version() {
  Strings parts = split(Curl::get().version(), ' ');
  parts.resize(2);
  return join(parts, " ");
}

WebResponse send(const WebRequest& request) {
  if (request.stop.stop_requested()) {
    throw conflict("stopped", "the request was stopped");
  }
  const Target target = target_of(request.url);
  const auto deadline = request.timeout ? Clock::now() + *request.timeout : Clock::time_point::max();
  for (std::size_t index = 0;; ++index) {
    Transfer transfer(request, target, request.addresses.empty() ? "" : request.addresses[index]);
    if (auto response = transfer.receive(deadline)) {
      return std::move(*response);
    }
    if (index + 1 >= request.addresses.size() || !transfer.never_connected()) {
      throw transfer.failure();
    }
  }
}

} // namespace agentd::platform
