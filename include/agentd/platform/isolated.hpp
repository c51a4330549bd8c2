#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

namespace agentd::platform {

/// Computes a text in a copy of this process, for a parser that hostile input may crash or keep busy. Nothing if it
/// throws, crashes, uses up its processor time or is stopped. The copy has no other thread, so `work` must take no
/// lock, not even to initialise a static variable.
std::optional<std::string> compute_isolated(const std::function<std::string()>& work, std::chrono::seconds processor,
                                            const std::stop_token& stop);

} // namespace agentd::platform
