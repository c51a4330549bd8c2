#pragma once

#include <functional>
#include <map>
#include <string>

namespace agentd::attachments {

/// A row of a CSV file or a sheet, with only the cells that hold something.
struct Row {
  static constexpr std::size_t k_most_columns = 256;
  static constexpr std::size_t k_longest_cell = 1000;

  /// Trims the text and cuts a long one. A column past the most that are kept only adds to `width`.
  void set(std::size_t column, std::string_view text);

  std::size_t number = 0;                   ///< From 1, as a spreadsheet shows it.
  std::size_t width = 0;                    ///< Up to its last cell that holds something.
  std::map<std::size_t, std::string> cells; ///< By column, from 0.
};

/// Gets each row that is not empty, in order.
using RowSink = std::function<void(Row)>;

} // namespace agentd::attachments
