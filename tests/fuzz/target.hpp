#pragma once

#include "agentd/util/error.hpp"
#include "agentd/util/text.hpp"

#include <functional>
#include <source_location>

namespace agentd::fuzz {

/// Gives an input to a parser. An Error is the parser's refusal; any other exception is a defect.
using Target = void (*)(std::string_view input);

/// By name, which is also that of the target's folder in inputs/.
using Targets = std::map<std::string, Target>;

Targets rule_targets();
Targets stream_targets();
Targets file_targets();
Targets importer_targets();
const Targets& all_targets();

/// False if the parser refused the input.
bool accepts(Target target, std::string_view input);

/// Throws std::logic_error, naming the line, unless a property holds.
void expect(bool holds, std::source_location where = std::source_location::current());

/// The same for steps that must not be refused.
void expect_accepted(const std::function<void()>& steps, std::source_location where = std::source_location::current());

/// Takes the next of an input's parts, which are divided by a line of "====".
std::string take_part(std::string_view& input);

/// Hands over a text in pieces of `size` bytes.
void in_pieces(std::string_view text, std::size_t size, const std::function<void(std::string_view)>& read);

} // namespace agentd::fuzz
