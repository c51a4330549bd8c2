#pragma once

#include "agentd/core/json.hpp"

// The JSON forms of the records that nearly every request reads or writes, straight to and from text.
namespace agentd::core {

std::string to_text(const Run& run);
std::string to_full_text(const Card& card);

/// These leave out what is empty, false or zero, which is the default and makes up most of each.
std::string to_text(const Card& card);
std::string to_text(const Message& message);
std::string to_text(const Task& task);

void from_text(std::string_view text, Card& card);
void from_text(std::string_view text, Run& run);
void from_text(std::string_view text, Task& task);

} // namespace agentd::core
