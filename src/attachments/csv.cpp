#include "agentd/attachments/csv.hpp"

#include "agentd/attachments/text.hpp"

#include <algorithm>

#include <csv.h>

namespace agentd::attachments {
namespace {

constexpr std::size_t k_sample_bytes = 65536;

class Parser {
public:
  using Sink = std::function<void(Row, std::size_t fields)>;

  Parser(char separator, Sink sink) : m_sink(std::move(sink)) {
    csv_init(&m_parser, CSV_REPALL_NL); // Empty rows count, so that rows are numbered as in a spreadsheet.
    csv_set_delim(&m_parser, separator);
    csv_set_blk_size(&m_parser, k_sample_bytes);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&m_parser); }

  /// False if the text ends inside quotes.
  bool parse(std::string_view text) {
    if (csv_parse(&m_parser, text.data(), text.size(), on_field, on_row, this) != text.size()) {
      throw std::bad_alloc();
    }
    csv_set_opts(&m_parser, CSV_STRICT | CSV_STRICT_FINI); // Only now, as a quote in the middle of a field is harmless.
    return csv_fini(&m_parser, on_field, on_row, this) == 0;
  }

  std::size_t row_number() const { return m_row.number; }

private:
  static void on_field(void* text, std::size_t size, void* data) {
    auto& self = *static_cast<Parser*>(data);
    self.m_row.set(self.m_fields++, {static_cast<const char*>(text), size});
  }

  static void on_row(int /*terminator*/, void* data) {
    auto& self = *static_cast<Parser*>(data);
    Row row = std::exchange(self.m_row, Row{self.m_row.number + 1});
    if (const std::size_t fields = std::exchange(self.m_fields, 0); row.width > 0) {
      self.m_sink(std::move(row), fields);
    }
  }

  csv_parser m_parser{};
  Sink m_sink;
  Row m_row{1};
  std::size_t m_fields = 0;
};

/// Commas come late, since they are also found in titles and decimal numbers.
char likeliest_separator(std::string_view text) {
  char best = ',';
  std::size_t most_rows = 0;
  for (const char separator : {'\t', ';', ',', '|'}) {
    std::map<std::size_t, std::size_t> rows_by_length;
    Parser(separator, [&](const Row& /*row*/, std::size_t fields) {
      if (fields > 1 && ++rows_by_length[fields] > most_rows) {
        most_rows = rows_by_length[fields];
        best = separator;
      }
    }).parse(text.substr(0, k_sample_bytes));
  }
  return best;
}

} // namespace

std::string read_csv(const Attachment& attachment, const std::string& encoding, const std::string& separator,
                     const RowSink& sink) {
  const std::string given = lower(separator) == "tab" || separator == "\\t" ? "\t" : separator;
  if (given.size() > 1 || given == "\"" || given == "\n") {
    throw bad_input("invalid_argument", "`separator` must be one character, or \"tab\"");
  }
  const std::string whole = read_text(attachment, encoding);
  std::string_view text = whole;
  constexpr std::string_view k_hint = "sep=";
  char used = 0;
  if (lower(text.substr(0, k_hint.size())) == k_hint && text.find('\n') == k_hint.size() + 1) {
    used = text[k_hint.size()];
    text.remove_prefix(k_hint.size() + 2);
  }
  used = !given.empty() ? given.front() : used != 0 ? used : likeliest_separator(text);
  Parser parser(used, [&](Row row, std::size_t /*fields*/) { sink(std::move(row)); });
  if (!parser.parse(text)) {
    throw attachment.corrupt(
        fmt::format("a quote in row {} is never closed; read_attachment shows it as text", parser.row_number()));
  }
  return {used};
}

} // namespace agentd::attachments
