// This file is never instrumented: a sanitizer calls it in the middle of a report.
#include "agentd/platform/sanitizer.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(readability-identifier-naming): the sanitizers chose these names.
extern "C" {

[[gnu::weak]] void __lsan_do_leak_check();

/// It makes bare system calls, because the sanitizers intercept the usual ones.
void __sanitizer_on_print(const char* text) {
  const long log = syscall(SYS_openat, AT_FDCWD, AGENTD_SANITIZER_LOG, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (log >= 0) {
    syscall(SYS_write, log, text, __builtin_strlen(text));
    syscall(SYS_close, log);
  }
}

const char* __asan_default_options() {
  return "handle_abort=1"; // So that a failed assertion or an uncaught exception is reported too.
}

const char* __ubsan_default_options() {
  return "print_stacktrace=1";
}

const char* __tsan_default_options() {
  return "atexit_sleep_ms=0";
}

/// Both synchronise with atomics inside a system library, where TSan cannot see them: the count of an exception's
/// owners, and the guard of a static variable.
const char* __tsan_default_suppressions() {
  return "race:std::__exception_ptr::exception_ptr::_M_release\n"
         "race:TimeZoneMutex\n";
}
}
// NOLINTEND(readability-identifier-naming)

namespace agentd::platform {

const char* sanitizer_log() {
  return AGENTD_SANITIZER_LOG;
}

void report_leaks() {
  if (__lsan_do_leak_check != nullptr) {
    __lsan_do_leak_check();
  }
}

} // namespace agentd::platform
