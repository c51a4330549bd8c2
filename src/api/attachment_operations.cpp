#include "agentd/api/attachment_tools.hpp"
#include "agentd/api/tool_support.hpp"
#include "agentd/attachments/image.hpp"
#include "agentd/attachments/pdf.hpp"
#include "agentd/attachments/table.hpp"
#include "agentd/attachments/text.hpp"
#include "agentd/attachments/uploads.hpp"
#include "agentd/engine/run_site.hpp"

#include <algorithm>

namespace agentd::api {
namespace {

using attachments::Attachment;
using attachments::Kind;

constexpr std::int64_t k_default_rows = 20;
constexpr std::int64_t k_most_rows = 1000;

Json attachment_view(const Attachment& attachment) {
  return {{"name", attachment.name}, {"kind", attachment.kind}, {"size", attachment.size}};
}

core::Run run_in(const Call& call) {
  return call.read(
      [&](store::Reader& reader) { return reader.run(call.has("run") ? call.text("run") : run_of(call, reader)); });
}

Attachment stored(const Call& call, const core::Run& run, const std::string& name) {
  const fs::path file = engine::attachments_folder(call.engine.repository(), run.id) / name;
  if (!fs::exists(file)) {
    throw not_found("unknown_attachment", fmt::format("{} has been removed from the state folder", name));
  }
  return Attachment(file);
}

/// By its name or by its whole path, as prompts give both; or by its number, as two names that look alike may differ in
/// their bytes.
Attachment named_attachment(const Call& call) {
  const core::Run run = run_in(call);
  const fs::path folder = engine::attachments_folder(call.engine.repository(), run.id);
  for (const std::string& name : run.attachments) {
    if (call.text("name") == name || call.text("name") == (folder / name).string()) {
      return stored(call, run, name);
    }
  }
  Strings numbered;
  for (const std::string& name : run.attachments) {
    const std::string number = std::to_string(numbered.size() + 1);
    if (call.text("name") == number) {
      return stored(call, run, name);
    }
    numbered.push_back(fmt::format(R"({} "{}")", number, name));
  }
  throw not_found(
      "unknown_attachment",
      fmt::format(
          "{} has no attachment \"{}\"; it has {}", run.id, head(call.text("name"), 300),
          numbered.empty()
              ? "none"
              : join(numbered) +
                    ". A name may hold accents or spaces that only look like yours, so give the number as `name`"));
}

std::optional<std::size_t> number_if_any(const Call& call, std::string_view name) {
  return call.argument(name).get<std::optional<std::size_t>>();
}

Json upload_attachment(Call& call) {
  const attachments::Upload upload =
      attachments::store_upload(call.engine.repository().state_folder(), call.text("name"), call.request.body,
                                call.environment(), call.request.stop);
  Json view = attachment_view(upload.attachment);
  view["id"] = upload.id;
  return view;
}

Json list_run_attachments(Call& call) {
  const core::Run run = run_in(call);
  Json items = Json::array();
  for (const std::string& name : run.attachments) {
    items.push_back(attachment_view(stored(call, run, name)));
  }
  return whole_list(std::move(items));
}

Json download_attachment(Call& call) {
  const Attachment attachment = named_attachment(call);
  return {{"name", attachment.name}, {"type", attachment.media_type()}, {"bytes", attachment.bytes()}};
}

Json list_attachments(Call& call) {
  return {{"ok", true},
          {"folder", engine::attachments_folder(call.engine.repository(), run_of(call)).string()},
          {"attachments", list_run_attachments(call)["items"]}};
}

Json succeeded(Json view) {
  view["ok"] = true;
  return view;
}

Json read_attachment(Call& call) {
  const Attachment attachment = named_attachment(call);
  attachment.require_kind({Kind::text, Kind::csv});
  const std::string text = attachments::read_text(attachment, call.text("encoding"));
  const std::size_t offset = call.integer("offset", 0);
  const std::string_view page = attachments::page_of(text, offset);
  const std::size_t next = offset + page.size();
  return succeeded({{"text", page},
                    {"first_line", std::ranges::count(std::string_view(text).substr(0, offset), '\n') + 1},
                    {"total_lines", std::ranges::count(text, '\n') + (text.empty() || text.ends_with('\n') ? 0 : 1)},
                    {"next_offset", next < text.size() ? Json(next) : Json()}});
}

Json preview_table(Call& call) {
  const std::size_t limit = std::clamp<std::int64_t>(call.integer("limit", k_default_rows), 1, k_most_rows);
  return succeeded(
      attachments::preview_table(named_attachment(call), {.sheet = call.text("sheet"),
                                                          .encoding = call.text("encoding"),
                                                          .separator = call.text("separator"),
                                                          .literal_quotes = call.flag("literal_quotes"),
                                                          .header_row = number_if_any(call, "header_row"),
                                                          .offset = number_if_any(call, "offset").value_or(0),
                                                          .limit = limit}));
}

Json extract_pdf_text(Call& call) {
  const Attachment attachment = named_attachment(call);
  const attachments::Pdf pdf(attachment, call.engine.environments().for_run(run_in(call)), call.request.stop);
  return succeeded(
      pdf.extract(call.integer("first_page", 1), number_if_any(call, "last_page"), call.integer("offset", 0)));
}

Json image_metadata(Call& call) {
  return succeeded(attachments::image_metadata(named_attachment(call)));
}

Operation reading_tool(std::string name, std::string summary, std::vector<Parameter> parameters, Job handler) {
  return {.name = std::move(name),
          .summary = std::move(summary),
          .callers = {Principal::launched_agent},
          .parameters = std::move(parameters),
          .read_only = true,
          .handler = handler};
}

const std::vector<Operation>& attachment_tools() {
  static const std::vector<Operation> tools = [] {
    const Parameter name = {"name", Type::text, "The attachment's name, or its number in the list, from 1.", true};
    const Parameter offset = {"offset", Type::integer, "The last next_offset."};
    const Parameter encoding = {"encoding", Type::text, "Only for text that is not Unicode, such as windows-1252."};
    return as_tools({
        reading_tool("list_attachments",
                     "List the files that the user attached, and the folder where programs can read them.", {},
                     list_attachments),
        reading_tool("read_attachment", "Read an attached text or CSV file, a page at a time.",
                     {name, offset, encoding}, read_attachment),
        reading_tool(
            "preview_table",
            "Show the header and some rows of an attached CSV or xlsx file. Empty rows are left out. CSV cells "
            "are as typed; xlsx dates are in ISO 8601.",
            {name,
             {"sheet", Type::text, "Its name; by default the first with data."},
             {"offset", Type::integer, "How many rows of data to pass over."},
             {"limit", Type::integer, "How many rows; 20 by default."},
             {"header_row", Type::integer, "Its number, if the wrong row was taken; 0 for no header."},
             {"separator", Type::text, "If the wrong one was taken: a character, tab, or none for one column."},
             {"literal_quotes", Type::boolean, "Take a CSV file's quotes as text."},
             encoding},
            preview_table),
        reading_tool(
            "extract_pdf_text", "Give the text of an attached PDF's pages. Go on with next_page as first_page.",
            {name, {"first_page", Type::integer, "From 1."}, {"last_page", Type::integer}, offset}, extract_pdf_text),
        reading_tool("image_metadata",
                     "Give an attached image's format, its width and height, and a photo's EXIF data.", {name},
                     image_metadata),
    });
  }();
  return tools;
}

} // namespace

bool needs_attachments(const Operation& tool) {
  return std::ranges::count(attachment_tools(), tool.name, &Operation::name) > 0;
}

std::vector<Operation> attachment_operations() {
  const Parameter name = {"name", Type::text, "The file's name, without a folder.", true};
  std::vector<Operation> all = {
      {.name = "upload_attachment",
       .summary = "Store a file of up to 50 MiB for a day, so that a new run can have it as an attachment.",
       .route = "POST /attachments",
       .parameters = {name},
       .reply = "Attachment",
       .takes_file = true,
       .status = 201,
       .handler = upload_attachment},
      {.name = "list_run_attachments",
       .summary = "A run's attachments.",
       .route = "GET /runs/{run}/attachments",
       .parameters = {run_parameter()},
       .reply = "Attachment[]",
       .handler = list_run_attachments},
      {.name = "download_attachment",
       .summary = "One of a run's attachments, as it was uploaded.",
       .route = "GET /runs/{run}/attachments/{name}",
       .parameters = {run_parameter(), name},
       .gives_file = true,
       .handler = download_attachment},
  };
  all.insert(all.end(), attachment_tools().begin(), attachment_tools().end());
  return all;
}

} // namespace agentd::api
