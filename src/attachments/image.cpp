#include "agentd/attachments/image.hpp"

#include "agentd/util/json.hpp"

#include <memory>
#include <tuple>

#include <libexif/exif-data.h>
#include <stb/stb_image.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <zlib.h>

namespace agentd::attachments {
namespace {

const unsigned char* data_of(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::size_t big_endian(std::string_view bytes) {
  std::size_t number = 0;
  for (const unsigned char byte : bytes) {
    number = number << 8U | byte;
  }
  return number;
}

/// A chunk is its length, its type, its data, and a checksum of the last two.
bool is_whole_png(std::string_view bytes) {
  constexpr std::size_t k_frame = 12;
  for (bytes.remove_prefix(8); bytes.size() >= k_frame;) {
    const std::size_t length = big_endian(bytes.substr(0, 4));
    if (length > bytes.size() - k_frame ||
        crc32(0, data_of(bytes.substr(4)), length + 4) != big_endian(bytes.substr(length + 8, 4))) {
      return false;
    }
    if (bytes.substr(4, 4) == "IEND") {
      return true;
    }
    bytes.remove_prefix(length + k_frame);
  }
  return false;
}

/// The segments before the picture are passed over, as a thumbnail there has an end marker of its own.
bool is_whole_jpeg(std::string_view bytes) {
  std::size_t at = 2;
  while (at + 4 <= bytes.size() && bytes[at] == '\xFF' && bytes[at + 1] != '\xDA' && bytes[at + 1] != '\xFF') {
    at += 2 + big_endian(bytes.substr(at + 2, 2));
  }
  return bytes.find("\xFF\xD9", at) != std::string_view::npos;
}

bool is_whole(std::string_view bytes, const std::string& type) {
  if (type == "image/webp") {
    const WebPData data{data_of(bytes), bytes.size()};
    return std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)>(WebPDemux(&data), WebPDemuxDelete) != nullptr;
  }
  if (type == "image/gif") {
    return bytes[bytes.find_last_not_of(std::string_view("\0\r\n", 3))] == ';';
  }
  return type == "image/png" ? is_whole_png(bytes) : is_whole_jpeg(bytes);
}

void add_exif(Json& view, std::string_view bytes) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(exif_data_new_from_data(data_of(bytes), bytes.size()),
                                                            exif_data_unref);
  if (!exif) {
    return;
  }
  for (const auto& [key, directory, tag] : {std::tuple{"orientation", EXIF_IFD_0, EXIF_TAG_ORIENTATION},
                                            {"make", EXIF_IFD_0, EXIF_TAG_MAKE},
                                            {"model", EXIF_IFD_0, EXIF_TAG_MODEL},
                                            {"taken_at", EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL}}) {
    if (ExifEntry* entry = exif_content_get_entry(exif->ifd[directory], tag)) {
      std::array<char, 256> text{};
      view["exif"][key] = trim(exif_entry_get_value(entry, text.data(), text.size()));
    }
  }
}

} // namespace

Json image_metadata(const Attachment& attachment) {
  attachment.require_kind({Kind::image});
  const std::string type = attachment.media_type();
  if (type.empty()) {
    throw attachment.corrupt("it is not a PNG, JPEG, GIF or WebP image");
  }
  const std::string bytes = attachment.bytes();
  int width = 0;
  int height = 0;
  const bool has_header = type == "image/webp" ? WebPGetInfo(data_of(bytes), bytes.size(), &width, &height) != 0
                                               : stbi_info_from_memory(data_of(bytes), static_cast<int>(bytes.size()),
                                                                       &width, &height, nullptr) != 0;
  if (!has_header || !is_whole(bytes, type)) {
    throw attachment.corrupt("the image is damaged or cut short");
  }
  Json view = {{"type", type}, {"width", width}, {"height", height}, {"size", attachment.size}};
  if (type == "image/jpeg") {
    add_exif(view, bytes);
  }
  return view;
}

} // namespace agentd::attachments
