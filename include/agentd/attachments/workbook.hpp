#pragma once

#include "agentd/attachments/cell_format.hpp"
#include "agentd/attachments/rows.hpp"
#include "agentd/attachments/xml_archive.hpp"

namespace agentd::attachments {

/// An xlsx file, read for its values.
class Workbook {
public:
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };

  /// `attachment` must outlive it.
  explicit Workbook(const Attachment& attachment);

  /// At least one.
  const std::vector<Sheet>& sheets() const { return m_sheets; }

  void read(const Sheet& sheet, const RowSink& sink) const;

private:
  struct Cell;

  void read_shared_strings(const std::string& part);
  void read_styles(const std::string& part);
  void put(const Cell& cell, Row& row) const;

  const Attachment& m_attachment;
  XmlArchive m_archive;
  std::vector<Sheet> m_sheets;
  std::string m_shared_text;                      ///< The shared strings, end to end.
  std::vector<std::size_t> m_shared_starts = {0}; ///< And where the last one ends.
  std::vector<NumberUse> m_uses;                  ///< By style.
  Epoch m_epoch = Epoch::year_1900;
};

} // namespace agentd::attachments
