#include "agentd/attachments/xml_archive.hpp"

#include "agentd/attachments/limits.hpp"

#include <minizip/unzip.h>

namespace agentd::attachments {
namespace {

constexpr std::size_t k_most_parts = 10'000;

/// With a password, Office puts the zip file in a container of the kind that old .xls files are.
void refuse_compound_file(const Attachment& attachment) {
  using namespace std::string_view_literals;
  if (platform::read_range(attachment.file, 0, 4) == "\xD0\xCF\x11\xE0") {
    throw attachment.bytes().find("E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e"sv) != std::string::npos
        ? attachment.encrypted()
        : attachment.corrupt("it is in the old .xls format; save it as .xlsx");
  }
}

} // namespace

struct XmlArchive::State {
  struct Part {
    unz64_file_pos position{};
    std::uint64_t size = 0;
  };

  std::unique_ptr<void, int (*)(unzFile)> zip{nullptr, unzClose};
  std::map<std::string, Part> parts;
};

XmlArchive::XmlArchive(const Attachment& attachment) : m_attachment(attachment), m_state(std::make_unique<State>()) {
  refuse_compound_file(attachment);
  m_state->zip.reset(unzOpen64(attachment.file.c_str()));
  unzFile zip = m_state->zip.get();
  unz_global_info64 whole{};
  if (unzGetGlobalInfo64(zip, &whole) != UNZ_OK) {
    throw attachment.corrupt("it is not a whole zip file, as every .xlsx file is");
  }
  if (whole.number_entry > k_most_parts) {
    throw attachment.corrupt(fmt::format("it has more than {} parts", k_most_parts));
  }
  std::uint64_t room = k_max_bytes;
  for (std::size_t index = 0; index < whole.number_entry; ++index) {
    unz_file_info64 info{};
    std::array<char, 1024> name{};
    if ((index == 0 ? unzGoToFirstFile(zip) : unzGoToNextFile(zip)) != UNZ_OK ||
        unzGetCurrentFileInfo64(zip, &info, name.data(), name.size() - 1, nullptr, 0, nullptr, 0) != UNZ_OK) {
      throw attachment.corrupt("the list of its parts is damaged");
    }
    if ((info.flag & 1U) != 0) {
      throw attachment.encrypted();
    }
    if (info.uncompressed_size > room) {
      throw too_large("once unzipped, " + attachment.name);
    }
    room -= info.uncompressed_size;
    State::Part& part = m_state->parts[lower(replace_all(name.data(), "\\", "/"))];
    part.size = info.uncompressed_size;
    unzGetFilePos64(zip, &part.position);
  }
}

XmlArchive::~XmlArchive() = default;

/// minizip gives no more than the size that an entry states, and checks the sum once it has given that.
std::string XmlArchive::unzip(const std::string& part) const {
  const auto found = m_state->parts.find(lower(part));
  if (found == m_state->parts.end()) {
    throw m_attachment.corrupt("it lacks the part " + head(part, 200));
  }
  unzFile zip = m_state->zip.get();
  std::string bytes(found->second.size, '\0');
  if (unzGoToFilePos64(zip, &found->second.position) != UNZ_OK || unzOpenCurrentFile(zip) != UNZ_OK ||
      unzReadCurrentFile(zip, bytes.data(), bytes.size()) != static_cast<int>(bytes.size()) ||
      unzCloseCurrentFile(zip) != UNZ_OK) {
    throw m_attachment.corrupt(fmt::format("its part {} cannot be unzipped", part));
  }
  return bytes;
}

void XmlArchive::parse(const std::string& part, const XmlListener& listener) const {
  if (const std::string problem = parse_xml(unzip(part), listener); !problem.empty()) {
    throw m_attachment.corrupt(fmt::format("its part {} is not valid: {}", part, problem));
  }
}

} // namespace agentd::attachments
