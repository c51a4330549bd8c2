#pragma once

#include "agentd/attachments/attachment.hpp"
#include "agentd/util/json_fwd.hpp"

namespace agentd::attachments {

struct TableQuery {
  std::string sheet; ///< A name, or a number from 1. By default the first that is shown and holds a table.
  std::string encoding;
  std::string separator;
  bool literal_quotes = false;
  std::optional<std::size_t> header_row; ///< 0 for none. By default it is looked for.
  std::size_t offset = 0;                ///< In rows of data.
  std::size_t limit = 0;
};

/// The header, what stands above it, and a window of the rows below it that are not empty. Every cell is a text.
Json preview_table(const Attachment& attachment, const TableQuery& query);

} // namespace agentd::attachments
