#include "agentd/cli/terminal.hpp"

#include "agentd/platform/system.hpp"
#include "agentd/util/error.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cwchar>
#include <system_error>

namespace agentd::cli {
namespace {

/// The bytes and columns of the longest start of a text that fits.
std::pair<std::size_t, std::size_t> measure(std::string_view text, std::size_t most_columns) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  std::size_t bytes = 0;
  std::size_t columns = 0;
  while (bytes < text.size()) {
    wchar_t character = L'?';
    std::mbstate_t state{};
    const std::size_t size = std::mbrtowc(&character, text.data() + bytes, text.size() - bytes, &state);
    const std::size_t width = std::max(wcwidth(character), 0);
    if (columns + width > most_columns) {
      break;
    }
    columns += width;
    bytes += size == 0 || size > text.size() ? 1 : size;
  }
  uselocale(before);
  return {bytes, columns};
}

std::size_t display_width(std::string_view text) {
  return measure(text, std::string::npos).second;
}

} // namespace

void write_raw(std::FILE* stream, std::string_view bytes) {
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0;
  const std::error_code cause(errno, std::generic_category());
  // A reader such as `head` may leave early. While another failure is being reported, nothing is left to catch this
  // one.
  if (!written && stream == stdout && cause != std::errc::broken_pipe && std::uncaught_exceptions() == 0 &&
      !std::current_exception()) {
    throw Error(ErrorKind::unavailable, "output_failed", "cannot write to standard output: " + cause.message());
  }
}

void write_text(std::FILE* stream, std::string_view text) {
  write_raw(stream, printable(text));
}
void tell(std::string_view line) {
  write_text(stderr, std::string(line) + "\n");
}
bool is_terminal(std::FILE* stream) {
  return platform::terminal_size(fileno(stream)).columns > 0;
}

std::optional<std::string> read_standard_input(std::size_t limit) {
  std::string text;
  std::array<char, 16384> chunk{};
  // Opening /dev/stdin would fail where a parent gives a socket.
  while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), stdin)) {
    if (text.append(chunk.data(), size).size() > limit) {
      return std::nullopt;
    }
  }
  if (std::ferror(stdin) != 0) {
    throw bad_input("invalid_input", "standard input cannot be read");
  }
  return text;
}

std::string fit_width(std::string_view text, std::size_t columns) {
  return std::string(text.substr(0, measure(text, columns).first));
}

std::string table(const std::vector<Strings>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(printable_line(row[column])));
    }
  }
  std::string text;
  for (const Strings& row : rows) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable_line(row[column]);
      line += cell + std::string(widths[column] - display_width(cell) + 2, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string command_hint(const std::string& folder, std::string_view arguments) {
  return fmt::format("agentd {}{}", folder.empty() ? "" : "-C " + shell_quote(folder) + " ", arguments);
}

} // namespace agentd::cli
