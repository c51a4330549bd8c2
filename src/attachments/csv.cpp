#include "agentd/attachments/csv.hpp"

#include "agentd/attachments/text.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include <csv.h>

namespace agentd::attachments {
namespace {

constexpr std::size_t k_sample_bytes = 65536;

/// As a separator or a quote it turns those off, since decoded text never holds it.
constexpr char k_none = '\r';

/// Whether each quote opens a field, closes one or is doubled.
bool is_well_quoted(std::string_view row, char separator) {
  csv_parser strict{};
  csv_init(&strict, CSV_STRICT);
  csv_set_delim(&strict, separator);
  csv_set_blk_size(&strict, row.size());
  const bool whole = csv_parse(&strict, row.data(), row.size(), nullptr, nullptr, nullptr) == row.size();
  csv_free(&strict);
  return whole;
}

class Parser {
public:
  using Sink = std::function<void(Row, std::size_t fields)>;

  Parser(char separator, char quote, Sink sink) : m_sink(std::move(sink)), m_separator(separator) {
    csv_init(&m_parser, CSV_REPALL_NL); // Empty rows count, so that rows are numbered as in a spreadsheet.
    csv_set_delim(&m_parser, separator);
    csv_set_quote(&m_parser, quote);
    csv_set_blk_size(&m_parser, k_sample_bytes);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&m_parser); }

  /// False if the text ends inside quotes.
  bool parse(std::string_view text) {
    std::size_t row_start = 0;
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find('\n', start), text.size() - 1) + 1;
      const std::string_view line = text.substr(start, end - start);
      const std::size_t number = m_row.number;
      if (csv_parse(&m_parser, line.data(), line.size(), on_field, on_row, this) != line.size()) {
        throw std::bad_alloc();
      }
      if (m_row.number != number || end == text.size()) {
        if (row_start < start && m_merged_row == 0 && looks_merged(text.substr(row_start, end - row_start))) {
          m_merged_row = number;
        }
        row_start = end;
      }
      start = end;
    }
    csv_set_opts(&m_parser, CSV_STRICT | CSV_STRICT_FINI); // Only now, as a quote in the middle of a field is harmless.
    return csv_fini(&m_parser, on_field, on_row, this) == 0;
  }

  std::size_t row_number() const { return m_row.number; }

  /// The first row in which a stray quote seems to have swallowed others, or 0.
  std::size_t merged_row() const { return m_merged_row; }

private:
  /// For a row of several lines. Two stray quotes can be a valid pair, but then each line is as long as a row.
  bool looks_merged(std::string_view row) const {
    const Strings lines = split(trim(row), '\n');
    const auto is_as_long = [&](const std::string& line) {
      return std::cmp_equal(std::ranges::count(line, m_separator) + 1, m_most_fields);
    };
    const bool could_be_rows = m_most_fields > 1 && lines.size() > 1;
    return !is_well_quoted(row, m_separator) || (could_be_rows && std::ranges::all_of(lines, is_as_long));
  }

  static void on_field(void* text, std::size_t size, void* data) {
    auto& self = *static_cast<Parser*>(data);
    self.m_row.set(self.m_fields++, {static_cast<const char*>(text), size});
  }

  static void on_row(int /*terminator*/, void* data) {
    auto& self = *static_cast<Parser*>(data);
    Row row = std::exchange(self.m_row, Row{self.m_row.number + 1});
    if (const std::size_t fields = std::exchange(self.m_fields, 0); row.width > 0) {
      self.m_most_fields = std::max(self.m_most_fields, fields);
      self.m_sink(std::move(row), fields);
    }
  }

  csv_parser m_parser{};
  Sink m_sink;
  char m_separator;
  Row m_row{1};
  std::size_t m_fields = 0;
  std::size_t m_most_fields = 0;
  std::size_t m_merged_row = 0;
};

/// Commas come late, since they are also found in titles and decimal numbers.
char likeliest_separator(std::string_view text, char quote) {
  char best = ',';
  std::size_t most_rows = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    std::map<std::size_t, std::size_t> rows_by_length;
    Parser(separator, quote, [&](const Row& /*row*/, std::size_t fields) {
      if (fields > 1 && ++rows_by_length[fields] > most_rows) {
        most_rows = rows_by_length[fields];
        best = separator;
      }
    }).parse(text.substr(0, k_sample_bytes));
  }
  return best;
}

/// One heading, and below it only numbers, of which some have a comma.
bool is_column_of_numbers(std::string_view text) {
  static const RE2 k_column(R"(\s*[^,;|\t\n]+(\n *([-+]?[\d.]+(,\d+)?( ?[%€$£])?)? *)+)");
  return text.find(',') != std::string_view::npos && RE2::FullMatch(text, k_column);
}

/// 0 if none is given.
char given_separator(const std::string& name) {
  if (lower(name) == "tab" || name == "\\t") {
    return '\t';
  }
  if (lower(name) == "none") {
    return k_none;
  }
  if (name.size() > 1 || name == "\"" || name == "\n") {
    throw bad_input("invalid_argument", R"(`separator` must be one character, "tab" or "none")");
  }
  return name.empty() ? '\0' : name.front();
}

} // namespace

CsvReading read_csv(const Attachment& attachment, const TableQuery& query, const RowSink& sink) {
  char separator = given_separator(query.separator);
  const char quote = query.literal_quotes ? k_none : '"';
  const std::string whole = read_text(attachment, query.encoding);
  std::string_view text = whole;
  constexpr std::string_view k_hint = "sep=";
  if (lower(text.substr(0, k_hint.size())) == k_hint && text.find('\n') == k_hint.size() + 1) {
    separator = separator != 0 ? separator : text[k_hint.size()];
    text.remove_prefix(k_hint.size() + 2);
  }
  Strings doubts;
  const bool is_guessed = separator == 0;
  if (is_guessed && is_column_of_numbers(text)) {
    separator = k_none;
    doubts.emplace_back(
        R"(the commas were taken as part of one column's numbers; if they divide columns, give `separator: ","`)");
  } else if (is_guessed) {
    separator = likeliest_separator(text, quote);
  }
  std::size_t first_fields = 0;
  bool is_divided = false;
  Parser parser(separator, quote, [&](Row row, std::size_t fields) {
    first_fields = first_fields == 0 ? fields : first_fields;
    is_divided = is_divided || fields > 1;
    sink(std::move(row));
  });
  if (!parser.parse(text)) {
    throw attachment.corrupt(
        fmt::format("a quote in row {} is never closed; if it is part of the text, give `literal_quotes: true`",
                    parser.row_number()));
  }
  if (is_guessed && first_fields == 1 && is_divided) {
    doubts.push_back(fmt::format(
        R"(later rows were divided at "{}", which the first row lacks; if the file has one column, give `separator: "none"`)",
        separator));
  }
  if (parser.merged_row() != 0) {
    doubts.push_back(fmt::format(
        "a quote in row {} seems to be stray, and joins the next lines to that row; if so, give `literal_quotes: true`",
        parser.merged_row()));
  }
  return {separator == k_none ? "none" : std::string{separator}, doubts};
}

} // namespace agentd::attachments
