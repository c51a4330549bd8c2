#pragma once

#include <string>
#include <string_view>

namespace agentd::attachments {

/// What a spreadsheet's number stands for. Only the cell's format tells.
enum class NumberUse { plain, date, time_of_day, elapsed_time };

enum class Epoch { year_1900, year_1904 };

NumberUse use_of_built_in_format(std::size_t id);

/// For a code such as "dd/mm/yyyy".
NumberUse use_of_format(const std::string& code);

/// A date or time in ISO 8601, and any other number with the 15 digits that a spreadsheet shows at most.
std::string spell_number(std::string_view stored, NumberUse use, Epoch epoch);

} // namespace agentd::attachments
