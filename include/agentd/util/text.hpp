#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace agentd {

using Strings = std::vector<std::string>;

constexpr std::string_view k_byte_order_mark = "\xEF\xBB\xBF";

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Whether a byte of UTF-8 is not the first of its character.
bool continues_character(char byte);
std::size_t count_characters(std::string_view text);

/// The non-empty pieces between separators.
Strings split(std::string_view text, char separator);
std::string join(const Strings& items, std::string_view separator = ", ");

/// "a, b, c and 7 more": a list that stays short in a message.
std::string join_some(const Strings& items, std::size_t most = 5);

/// "1 file", "2 files".
std::string count_of(std::size_t count, std::string_view noun);

/// The start or the end of a text in about `bytes` bytes, cut between characters and marked where cut.
std::string head(std::string_view text, std::size_t bytes);
std::string tail(std::string_view text, std::size_t bytes);
std::string first_line(std::string_view text);

/// Makes control characters visible, so that a text cannot drive a terminal. Keeps newlines and tabs.
std::string printable(std::string_view text);

/// The same on one line.
std::string printable_line(std::string_view text);

/// Marks every line with "> ", so that a text cannot end its own quotation.
std::string quoted_lines(std::string_view text);

/// One word for `sh`.
std::string shell_quote(std::string_view word);

/// `unknown WHAT "NAME"; did you mean "NEAREST"?`
std::string unknown_name(std::string_view what, std::string_view name, const Strings& known);

/// Replaces each `{{name}}` in one pass, so that a value is never read as a template.
std::string fill_template(std::string_view pattern, const std::map<std::string, std::string>& values);

bool contains(const Strings& items, std::string_view item);

/// Appends those of `more` that are not there yet.
void append_new(Strings& items, const Strings& more);

} // namespace agentd
