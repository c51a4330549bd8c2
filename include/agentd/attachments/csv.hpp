#pragma once

#include "agentd/attachments/rows.hpp"
#include "agentd/attachments/table.hpp"
#include "agentd/util/text.hpp"

namespace agentd::attachments {

struct CsvReading {
  /// The one given, else that of a first line "sep=;", else whichever of tab, semicolon, comma and bar gives the most
  /// rows of one length. "none" for one column.
  std::string separator;
  Strings doubts; ///< What may have been misread, each with the argument that settles it.
};

CsvReading read_csv(const Attachment& attachment, const TableQuery& query, const RowSink& sink);

} // namespace agentd::attachments
