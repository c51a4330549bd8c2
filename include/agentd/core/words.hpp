#pragma once

#include "agentd/util/text.hpp"

namespace agentd::core {

/// Without the punctuation between them, and with ASCII letters in lower case. "can't", "-3.5" and "%" are one each,
/// and so is every character of a script that is written without spaces.
Strings words_in(std::string_view text);

/// The distinct words that are worth searching for, in the case in which they were written.
Strings keywords_in(std::string_view text);

/// With one space for each run of white space, and none at the ends.
std::string single_spaced(std::string text);

} // namespace agentd::core
