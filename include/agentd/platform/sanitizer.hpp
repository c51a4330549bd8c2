#pragma once

namespace agentd::platform {

/// The file to which every process of a sanitized build adds its reports, whatever has become of its environment and
/// its standard error. Empty in other builds.
const char* sanitizer_log();

/// For a process that ends without running exit handlers, where LeakSanitizer would otherwise look.
void report_leaks();

} // namespace agentd::platform
