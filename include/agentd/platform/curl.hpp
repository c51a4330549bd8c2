#pragma once

#include "agentd/platform/files.hpp"

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include <curl/curl.h>

namespace agentd::platform {

/// The functions of libcurl, which is loaded on first use. Throws `tool_missing`.
struct Curl {
  static const Curl& get();

  template <typename Function>
  static Function* find(const char* name) {
    return reinterpret_cast<Function*>(symbol(name));
  }
  static void* symbol(const char* name);

#define AGENTD_CURL(name) decltype(&curl_##name) name = find<decltype(curl_##name)>("curl_" #name)
  AGENTD_CURL(global_init);
  AGENTD_CURL(version);
  AGENTD_CURL(free);
  AGENTD_CURL(url);
  AGENTD_CURL(url_set);
  AGENTD_CURL(url_get);
  AGENTD_CURL(url_cleanup);
  AGENTD_CURL(slist_append);
  AGENTD_CURL(slist_free_all);
  AGENTD_CURL(easy_init);
  AGENTD_CURL(easy_setopt);
  AGENTD_CURL(easy_getinfo);
  AGENTD_CURL(easy_pause);
  AGENTD_CURL(easy_strerror);
  AGENTD_CURL(easy_cleanup);
  AGENTD_CURL(multi_init);
  AGENTD_CURL(multi_setopt);
  AGENTD_CURL(multi_add_handle);
  AGENTD_CURL(multi_remove_handle);
  AGENTD_CURL(multi_socket_action);
  AGENTD_CURL(multi_info_read);
#undef AGENTD_CURL
};

/// The one thread that moves all transfers, so that they share connections and the parsed certificate store. It sleeps
/// while there are none, and ends with the process.
class CurlThread {
public:
  using OnEnd = std::function<void(CURLcode)>;

  static CurlThread& get();

  /// `on_end` is called once, on that thread, which then no longer uses the handle.
  void start(CURL* handle, OnEnd on_end);

  // These do nothing to a transfer that has ended.
  void resume(CURL* handle);
  void abort(CURL* handle);

private:
  using Clock = std::chrono::steady_clock;

  CurlThread();
  static int watch_socket(CURL* handle, curl_socket_t socket, int what, CurlThread* self, void* unused);
  static int set_timer(CURLM* multi, long milliseconds, CurlThread* self);
  void post(std::function<void()> work);
  void run_posted();
  void serve_once();
  void end(CURL* handle, CURLcode result);

  const Curl& m_curl = Curl::get();
  Descriptor m_poller;
  Descriptor m_wakeup;
  CURLM* m_multi = m_curl.multi_init();
  std::optional<Clock::time_point> m_timer;
  std::map<CURL*, OnEnd> m_running;
  std::mutex m_mutex; ///< For what is posted. All else belongs to the thread.
  std::vector<std::function<void()>> m_posted;
};

} // namespace agentd::platform
