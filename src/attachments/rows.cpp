#include "agentd/attachments/rows.hpp"

#include "agentd/util/text.hpp"

#include <algorithm>

namespace agentd::attachments {

void Row::set(std::size_t column, std::string_view text) {
  // Cut first: any number of cells may share one huge string.
  text = trim(text.substr(0, 2 * k_longest_cell));
  if (text.empty()) {
    return;
  }
  width = std::max(width, column + 1);
  if (column < k_most_columns) {
    cells[column] = head(text, k_longest_cell);
  }
}

} // namespace agentd::attachments
