#include "agentd/attachments/pdf.hpp"

#include "agentd/attachments/limits.hpp"
#include "agentd/attachments/text.hpp"
#include "agentd/platform/process.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::attachments {
namespace {

constexpr std::chrono::seconds k_time_limit{20};
constexpr std::size_t k_memory_limit_kib = 1U << 20U;
constexpr std::size_t k_most_output_bytes = 8U << 20U;
constexpr std::size_t k_most_pages_at_once = 20;

} // namespace

Pdf::Pdf(const Attachment& attachment, const platform::Environment& environment, std::stop_token stop)
    : m_attachment(attachment), m_stop(std::move(stop)) {
  attachment.require_kind({Kind::pdf});
  m_environment.set("PATH", environment.search_path());
  constexpr std::string_view k_label = "\nPages:";
  const std::string info = "\n" + run("pdfinfo", {attachment.file});
  // The last, since the title comes before it and may hold any text.
  if (const auto at = info.rfind(k_label); at != std::string::npos) {
    m_pages = std::strtoul(&info[at + k_label.size()], nullptr, 10);
  }
  if (m_pages == 0) {
    throw attachment.corrupt("it has no pages");
  }
}

std::string Pdf::run(const std::string& program, const Strings& arguments) const {
  if (!m_environment.find_program(program)) {
    throw Error(
        ErrorKind::unavailable, "tool_missing",
        fmt::format("reading {} needs {}, which is not in PATH; install poppler-utils", m_attachment.name, program));
  }
  std::string output;
  std::string complaints;
  platform::Command command{
      .arguments = {"/bin/sh", "-c", fmt::format(R"(ulimit -v {}; exec "$0" "$@")", k_memory_limit_kib), program},
      .directory = "/",
      .environment = m_environment,
      .timeout = k_time_limit,
      .stop = m_stop,
      .on_stdout = [&](std::string_view more) { output += output.size() > k_most_output_bytes ? "" : more; },
      .on_stderr = [&](std::string_view more) { complaints = tail(complaints.append(more), 1000); }};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  const platform::ProcessResult result = platform::run_process(command);
  if (output.size() > k_most_output_bytes) {
    throw Error(ErrorKind::too_large, "too_large",
                "these pages hold more text than can be read at once; ask for fewer");
  }
  if (result.succeeded()) {
    return output;
  }
  if (complaints.find("Incorrect password") != std::string::npos ||
      complaints.find("security handler") != std::string::npos) {
    throw m_attachment.encrypted();
  }
  const Strings lines = split(complaints, '\n');
  throw m_attachment.corrupt(fmt::format("{} {}{}", program, result.describe(),
                                         lines.empty() ? "" : " (" + printable_line(lines.back()) + ")"));
}

Json Pdf::extract(std::size_t first_page, std::optional<std::size_t> last_page, std::size_t offset) const {
  const std::size_t last = std::min(last_page.value_or(m_pages), m_pages);
  if (first_page < 1 || first_page > last) {
    throw bad_input(
        "invalid_argument",
        fmt::format("{} has the pages 1 to {}, and first_page may not be after last_page", m_attachment.name, m_pages));
  }
  const std::size_t last_now = std::min(last, first_page + k_most_pages_at_once - 1);
  const std::string output = run("pdftotext", {"-layout", "-enc", "UTF-8", "-f", std::to_string(first_page), "-l",
                                               std::to_string(last_now), m_attachment.file, "-"});
  Json view = {{"total_pages", m_pages}, {"pages", Json::array()}, {"next_offset", nullptr}};
  std::string_view rest = output;
  std::size_t number = first_page;
  for (std::size_t bytes = 0; number <= last_now; ++number, offset = 0) {
    const std::string_view whole = rest.substr(0, rest.find('\f'));
    rest.remove_prefix(std::min(whole.size() + 1, rest.size()));
    if (number > first_page && bytes + whole.size() > k_page_bytes) {
      break;
    }
    const std::string_view shown = page_of(whole, offset);
    bytes += shown.size();
    view["pages"].push_back({{"page", number}, {"text", shown}});
    if (trim(whole).empty()) {
      view["note"] = "a page without text is blank or a picture, such as a scan; this tool does no OCR";
    }
    if (offset + shown.size() < whole.size()) {
      view["next_offset"] = offset + shown.size();
      break;
    }
  }
  view["next_page"] = number <= last ? Json(number) : Json();
  return view;
}

} // namespace agentd::attachments
