#include "agentd/attachments/table.hpp"

#include "agentd/attachments/csv.hpp"
#include "agentd/attachments/limits.hpp"
#include "agentd/attachments/workbook.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::attachments {
namespace {

constexpr std::size_t k_sampled_rows = 50;
constexpr std::size_t k_longest_title = 300;

/// A workbook often opens with a cover, which has one row or one column.
enum class Substance { nothing, notes, table };

std::size_t median(std::vector<std::size_t> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

bool has_number(const Row& row) {
  return std::ranges::any_of(row.cells, [](const auto& cell) {
    return cell.second.find_first_not_of("0123456789+-.,:/% ") == std::string::npos;
  });
}

/// Such as "Exported:" and "today".
bool is_labelled_value(const Row& row) {
  return row.cells.size() == 2 && row.cells.begin()->second.ends_with(':') &&
         !row.cells.rbegin()->second.ends_with(':');
}

struct Header {
  std::size_t row = 0;
  std::size_t rival = 0; ///< Another row that could be it, or 0.
};

/// Among rows that are about as wide as the table, the first may be a long title, or a header that lacks its last name.
Header choose_header(const std::vector<const Row*>& wide, std::size_t width) {
  const Row& first = *wide.front();
  const auto full =
      std::ranges::find_if(wide, [&](const Row* row) { return row->width >= std::max(width, first.width + 1); });
  if (full == wide.end()) {
    return {first.number};
  }
  const Row& other = **full;
  if (first.width >= width) { // The table's last column may be mostly empty.
    const bool is_title = full == wide.begin() + 1 && has_number(first) && !has_number(other);
    return is_title ? Header{other.number, first.number} : Header{first.number};
  }
  return has_number(other) && !has_number(first) ? Header{first.number, other.number}
                                                 : Header{other.number, first.number};
}

/// The first row that is as wide as the table. A title is narrower.
Header find_header(const std::vector<Row>& sample) {
  std::vector<std::size_t> counts;
  std::vector<std::size_t> widths;
  for (const Row& row : sample) {
    if (row.cells.size() > 1) {
      counts.push_back(row.cells.size());
      widths.push_back(row.width);
    }
  }
  if (counts.size() >= 2 && counts.size() * 4 >= sample.size()) {
    const std::size_t count = median(counts);
    const std::size_t width = median(widths);
    std::vector<const Row*> wide;
    std::size_t labelled = 0;
    for (const Row& row : sample) {
      const std::size_t filled = row.cells.size();
      // A header may leave a column unnamed, most often the first.
      if (filled * 4 < count * 3 && (row.width < width || filled + 1 < count)) {
        continue;
      }
      if (!is_labelled_value(row)) {
        wide.push_back(&row);
      } else if (wide.empty()) {
        labelled = row.number;
      }
    }
    if (!wide.empty()) {
      const Header header = choose_header(wide, width);
      return {header.row, header.rival != 0 ? header.rival : labelled};
    }
  }
  return {sample.empty() ? 0 : sample.front().number};
}

/// Takes all the rows of a table, and keeps only those that it will show.
class Window {
public:
  explicit Window(const TableQuery& query) : m_query(query), m_header_row(query.header_row) {}

  RowSink sink() {
    return [this](Row row) {
      if (m_header_row) {
        place(std::move(row));
        return;
      }
      m_sample.push_back(std::move(row));
      if (m_sample.size() == k_sampled_rows) {
        settle_header();
      }
    };
  }

  /// Once it is finished.
  Substance substance() const {
    if (m_total > 0 && m_width > m_first_column + 1) {
      return Substance::table;
    }
    return m_width > 0 ? Substance::notes : Substance::nothing;
  }

  Json finish(Strings notes = {}) {
    if (!m_header_row) {
      settle_header();
    }
    Json rows = Json::array();
    std::size_t bytes = 0;
    for (const Row& row : m_shown) {
      Json cells = cells_of(row);
      bytes += dump_json(cells).size();
      if (bytes > k_page_bytes && !rows.empty()) {
        break;
      }
      rows.push_back(std::move(cells));
    }
    const std::size_t next = m_query.offset + rows.size();
    Json view = {{"above_header", m_titles},
                 {"header_row", m_header_row},
                 {"columns", m_header_row == 0U ? Json::array() : cells_of(m_header)},
                 {"rows", std::move(rows)},
                 {"total_rows", m_total},
                 {"next_offset", next < m_total ? Json(next) : Json()}};
    if (m_width > Row::k_most_columns) {
      notes.push_back(fmt::format("only the first {} of {} columns are shown", Row::k_most_columns, m_width));
    }
    if (m_rival_row != 0) {
      notes.push_back(fmt::format(
          "row {0} is about as wide as the table too; if it is the header, give `header_row: {0}`", m_rival_row));
    }
    if (!notes.empty()) {
      view["note"] = join(notes, ". Also, ");
    }
    return view;
  }

private:
  void settle_header() {
    const Header header = find_header(m_sample);
    m_header_row = header.row;
    m_rival_row = header.rival;
    for (Row& row : m_sample) {
      place(std::move(row));
    }
  }

  void place(Row row) {
    if (row.number < m_header_row) {
      add_title(row);
      return;
    }
    m_width = std::max(m_width, row.width);
    m_first_column = row.cells.empty() ? m_first_column : std::min(m_first_column, row.cells.begin()->first);
    if (row.number == m_header_row) {
      m_header = std::move(row);
    } else if (m_total++ >= m_query.offset && m_shown.size() < m_query.limit && m_kept_bytes <= k_page_bytes) {
      for (const auto& [column, text] : row.cells) {
        m_kept_bytes += text.size();
      }
      m_shown.push_back(std::move(row));
    }
  }

  void add_title(const Row& row) {
    if (m_titles.size() < k_sampled_rows) {
      Strings texts;
      for (const auto& [column, text] : row.cells) {
        texts.push_back(text);
      }
      m_titles.push_back(head(join(texts, " | "), k_longest_title));
    }
  }

  Json cells_of(const Row& row) const {
    Json cells = Json::array();
    for (std::size_t column = m_first_column; column < std::min(m_width, Row::k_most_columns); ++column) {
      cells.push_back(row.cells.contains(column) ? row.cells.at(column) : "");
    }
    return cells;
  }

  const TableQuery& m_query;
  std::optional<std::size_t> m_header_row;
  std::size_t m_rival_row = 0;
  std::vector<Row> m_sample;
  Strings m_titles;
  Row m_header;
  std::vector<Row> m_shown;
  std::size_t m_kept_bytes = 0;
  std::size_t m_total = 0;
  std::size_t m_first_column = Row::k_most_columns;
  std::size_t m_width = 0;
};

/// The sheets to try, in order, until one holds a table.
std::vector<Workbook::Sheet> candidates(std::vector<Workbook::Sheet> sheets, const std::string& wanted,
                                        const Strings& names) {
  if (wanted.empty()) {
    std::ranges::stable_sort(sheets, {}, &Workbook::Sheet::hidden);
    return sheets;
  }
  for (const Workbook::Sheet& sheet : sheets) {
    if (lower(trim(sheet.name)) == lower(trim(wanted))) {
      return {sheet};
    }
  }
  for (std::size_t at = 0; at < sheets.size(); ++at) {
    if (std::to_string(at + 1) == wanted) {
      return {sheets[at]};
    }
  }
  throw not_found("unknown_sheet",
                  fmt::format("there is no sheet \"{}\"; there are: {}", head(wanted, 100), join_some(names, 50)));
}

Json preview_workbook(const Attachment& attachment, const TableQuery& query) {
  const Workbook workbook(attachment);
  Strings names;
  for (const Workbook::Sheet& sheet : workbook.sheets()) {
    names.push_back(sheet.name);
  }
  Json view;
  std::optional<Substance> best;
  for (const Workbook::Sheet& sheet : candidates(workbook.sheets(), query.sheet, names)) {
    Window window(query);
    workbook.read(sheet, window.sink());
    Json candidate = window.finish();
    if (!best || (window.substance() > *best && (!sheet.hidden || best == Substance::nothing))) {
      best = window.substance();
      view = std::move(candidate);
      view["sheet"] = sheet.name;
    }
    if (best == Substance::table) {
      break;
    }
  }
  view["sheets"] = names;
  return view;
}

} // namespace

Json preview_table(const Attachment& attachment, const TableQuery& query) {
  attachment.require_kind({Kind::csv, Kind::xlsx, Kind::text});
  if (attachment.kind == Kind::xlsx) {
    return preview_workbook(attachment, query);
  }
  Window window(query);
  const CsvReading reading = read_csv(attachment, query, window.sink());
  Json view = window.finish(reading.doubts);
  view["separator"] = reading.separator;
  return view;
}

} // namespace agentd::attachments
