#include "agentd/attachments/attachment.hpp"

#include "agentd/attachments/limits.hpp"
#include "agentd/attachments/text.hpp"

#include <algorithm>

namespace agentd::attachments {
namespace {

constexpr std::size_t k_judged_bytes = 1024;

std::string image_type(std::string_view start) {
  if (start.starts_with("\x89PNG\r\n\x1a\n")) {
    return "image/png";
  }
  if (start.starts_with("\xFF\xD8\xFF")) {
    return "image/jpeg";
  }
  if (start.starts_with("GIF87a") || start.starts_with("GIF89a")) {
    return "image/gif";
  }
  return start.starts_with("RIFF") && start.find("WEBP") == 8 ? "image/webp" : "";
}

bool has_nul(const fs::path& file) {
  constexpr std::size_t k_part_bytes = 65536;
  for (std::size_t offset = 0;; offset += k_part_bytes) {
    const std::string part = platform::read_range(file, offset, k_part_bytes);
    if (part.empty() || part.find('\0') != std::string::npos) {
      return !part.empty();
    }
  }
}

/// A file that is not what its name says keeps that kind, so that its reader can tell what is wrong.
Kind kind_of(const fs::path& file) {
  const std::string extension = lower(file.extension().string());
  const std::string start = platform::read_range(file, 0, k_judged_bytes);
  const bool named_as_table = contains({".csv", ".tsv"}, extension);
  if (!image_type(start).empty()) {
    return Kind::image;
  }
  if (start.starts_with("%PDF-") || extension == ".pdf") {
    return Kind::pdf;
  }
  if (contains({".xlsx", ".xlsm"}, extension) || (named_as_table && start.starts_with("PK\x03\x04"))) {
    return Kind::xlsx;
  }
  if (contains({".png", ".jpg", ".jpeg", ".gif", ".webp"}, extension)) {
    return Kind::image;
  }
  if (named_as_table) {
    return Kind::csv;
  }
  if (contains({".txt", ".md"}, extension) || !marked_encoding(start).empty()) {
    return Kind::text;
  }
  return has_nul(file) ? Kind::other : Kind::text;
}

} // namespace

Attachment::Attachment(fs::path stored)
    : file(std::move(stored)), name(file.filename()), size(fs::file_size(file)), kind(kind_of(file)) {}

std::string Attachment::bytes() const {
  return platform::read_file(file, k_max_bytes).value_or("");
}

std::string Attachment::media_type() const {
  switch (kind) {
  case Kind::text:
    return "text/plain";
  case Kind::csv:
    return "text/csv";
  case Kind::pdf:
    return "application/pdf";
  case Kind::image:
    return image_type(platform::read_range(file, 0, k_judged_bytes));
  default:
    return "";
  }
}

void Attachment::require_kind(std::initializer_list<Kind> kinds) const {
  if (std::ranges::count(kinds, kind) == 0) {
    throw bad_input("wrong_kind",
                    kind == Kind::other
                        ? fmt::format("no tool reads {}; open {} with a program of your own", name, file.string())
                        : fmt::format("{} is of the kind {}; use {}", name, name_of(kind), tool_for(kind)));
  }
}

Error Attachment::corrupt(std::string_view why) const {
  return bad_input("attachment_corrupt", fmt::format("{} is corrupt or misnamed: {}", name, why));
}

Error Attachment::encrypted() const {
  return bad_input("attachment_encrypted", name + " is encrypted; save a copy without a password and attach that");
}

Error too_large(std::string_view what) {
  return {ErrorKind::too_large, "too_large",
          fmt::format("{} is larger than {} MiB, the limit for an attachment", what, k_max_bytes >> 20U)};
}

std::string tool_for(Kind kind) {
  constexpr std::array k_tools = {"read_attachment",  "preview_table",  "preview_table",
                                  "extract_pdf_text", "image_metadata", ""};
  return k_tools.at(static_cast<std::size_t>(kind));
}

} // namespace agentd::attachments
