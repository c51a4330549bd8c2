#include "agentd/platform/curl.hpp"

#include <array>
#include <span>
#include <thread>

#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

namespace agentd::platform {
namespace {

constexpr long k_idle_connections = 16;

} // namespace

void* Curl::symbol(const char* name) {
  void* library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
  void* found = library != nullptr ? dlsym(library, name) : nullptr;
  if (found == nullptr) {
    throw Error(ErrorKind::unavailable, "tool_missing",
                std::string("web requests need libcurl; install the package libcurl4 or libcurl: ") + dlerror());
  }
  return found;
}

const Curl& Curl::get() {
  static const Curl curl = [] {
    const Curl loaded;
    loaded.global_init(CURL_GLOBAL_DEFAULT);
    return loaded;
  }();
  return curl;
}

CurlThread& CurlThread::get() {
  // Never destroyed, since the thread is never joined.
  static auto* const thread = new CurlThread;
  return *thread;
}

// With epoll, a token costs the same however many streams are open; curl_multi_perform would visit them all.
CurlThread::CurlThread() : m_poller(epoll_create1(EPOLL_CLOEXEC)), m_wakeup(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!m_poller.is_open() || !m_wakeup.is_open() || m_multi == nullptr) {
    throw system_failure("cannot prepare for web requests");
  }
  watch_socket(nullptr, m_wakeup.number(), CURL_POLL_IN, this, nullptr);
  (m_curl.multi_setopt)(m_multi, CURLMOPT_SOCKETFUNCTION, &watch_socket);
  (m_curl.multi_setopt)(m_multi, CURLMOPT_SOCKETDATA, this);
  (m_curl.multi_setopt)(m_multi, CURLMOPT_TIMERFUNCTION, &set_timer);
  (m_curl.multi_setopt)(m_multi, CURLMOPT_TIMERDATA, this);
  (m_curl.multi_setopt)(m_multi, CURLMOPT_MAXCONNECTS, k_idle_connections);
  std::thread([this] {
    for (;;) {
      serve_once();
    }
  }).detach();
}

void CurlThread::start(CURL* handle, OnEnd on_end) {
  post([this, handle, on_end = std::move(on_end)] {
    m_running[handle] = on_end;
    if (m_curl.multi_add_handle(m_multi, handle) != CURLM_OK) {
      end(handle, CURLE_FAILED_INIT);
    }
  });
}

void CurlThread::resume(CURL* handle) {
  post([this, handle] {
    const CURLcode result = m_running.contains(handle) ? m_curl.easy_pause(handle, CURLPAUSE_CONT) : CURLE_OK;
    if (result != CURLE_OK) {
      end(handle, result);
    }
  });
}

void CurlThread::abort(CURL* handle) {
  post([this, handle] { end(handle, CURLE_ABORTED_BY_CALLBACK); });
}

int CurlThread::watch_socket(CURL* /*handle*/, curl_socket_t socket, int what, CurlThread* self, void* /*unused*/) {
  epoll_event event{.events =
                        ((what & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) | ((what & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
                    .data = {.fd = socket}};
  epoll_ctl(self->m_poller.number(), EPOLL_CTL_DEL, socket, nullptr);
  if (event.events != 0) {
    epoll_ctl(self->m_poller.number(), EPOLL_CTL_ADD, socket, &event);
  }
  return 0;
}

int CurlThread::set_timer(CURLM* /*multi*/, long milliseconds, CurlThread* self) {
  self->m_timer =
      milliseconds < 0 ? std::nullopt : std::optional(Clock::now() + std::chrono::milliseconds(milliseconds));
  return 0;
}

void CurlThread::post(std::function<void()> work) {
  const std::lock_guard lock(m_mutex);
  m_posted.push_back(std::move(work));
  eventfd_write(m_wakeup.number(), 1);
}

void CurlThread::run_posted() {
  std::unique_lock lock(m_mutex);
  eventfd_t count = 0;
  eventfd_read(m_wakeup.number(), &count);
  const auto posted = std::exchange(m_posted, {});
  lock.unlock();
  for (const auto& work : posted) {
    work();
  }
}

void CurlThread::serve_once() {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(m_timer.value_or(Clock::now()) - Clock::now());
  std::array<epoll_event, 64> events{};
  const int ready = epoll_wait(m_poller.number(), events.data(), events.size(),
                               m_timer ? std::max(0, static_cast<int>(left.count())) : -1);
  int count = 0;
  for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(ready, 0)))) {
    if (event.data.fd == m_wakeup.number()) {
      run_posted();
    } else {
      m_curl.multi_socket_action(m_multi, event.data.fd, 0, &count);
    }
  }
  if (m_timer && *m_timer <= Clock::now()) {
    m_timer.reset();
    m_curl.multi_socket_action(m_multi, CURL_SOCKET_TIMEOUT, 0, &count);
  }
  while (const CURLMsg* message = m_curl.multi_info_read(m_multi, &count)) {
    end(message->easy_handle, message->data.result);
  }
}

void CurlThread::end(CURL* handle, CURLcode result) {
  if (const auto running = m_running.extract(handle)) {
    m_curl.multi_remove_handle(m_multi, handle);
    running.mapped()(result);
  }
}

} // namespace agentd::platform
