#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

#include <cstdio>
#include <optional>

// Writing for people. Control characters in what is written are made visible, except by `write_raw`.
namespace agentd::cli {

void write_raw(std::FILE* stream, std::string_view bytes);
void write_text(std::FILE* stream, std::string_view text);

/// A line on standard error.
void tell(std::string_view line);

bool is_terminal(std::FILE* stream);

/// All of it, or nothing if it has more bytes than that.
std::optional<std::string> read_standard_input(std::size_t limit);

/// The longest start of a text that takes at most that many columns, whatever the locale.
std::string fit_width(std::string_view text, std::size_t columns);

/// Rows in aligned columns, each cell on one line.
std::string table(const std::vector<Strings>& rows, std::string_view indent = "");

/// The command to type for this verb, with the -C that was given.
std::string command_hint(const std::string& folder, std::string_view arguments);

} // namespace agentd::cli
