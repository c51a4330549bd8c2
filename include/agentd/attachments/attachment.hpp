#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/names.hpp"

#include <array>

namespace agentd::attachments {

enum class Kind { text, csv, xlsx, pdf, image, other };
constexpr auto enum_names(Kind /*unused*/) {
  return std::array{"text", "csv", "xlsx", "pdf", "image", "other"};
}

/// A stored file. Its first bytes decide its kind, and its name where they say nothing.
struct Attachment {
  explicit Attachment(fs::path stored);

  std::string bytes() const;

  /// Its media type, or "" if that is not known.
  std::string media_type() const;

  /// Throws `wrong_kind`, which names the tool for its kind, unless it is one of these.
  void require_kind(std::initializer_list<Kind> kinds) const;

  Error corrupt(std::string_view why) const;
  Error encrypted() const;

  fs::path file;
  std::string name;
  std::uint64_t size = 0;
  Kind kind = Kind::other;
};

/// `what` starts the sentence.
Error too_large(std::string_view what);

/// The tool that reads such files, or "".
std::string tool_for(Kind kind);

} // namespace agentd::attachments
