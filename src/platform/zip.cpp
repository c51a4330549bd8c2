#include "agentd/platform/zip.hpp"

#include <array>
#include <ctime>

#include <minizip/unzip.h>
#include <minizip/zip.h>

namespace agentd::platform {
namespace {

void require_written(bool written) {
  if (!written) {
    throw system_failure("cannot write the zip file");
  }
}

void require_read(bool read) {
  if (!read) {
    throw bad_input("damaged_zip", "it is cut short, damaged, or no zip file");
  }
}

} // namespace

ZipWriter::ZipWriter(const fs::path& file)
    : m_zip(zipOpen64(file.c_str(), APPEND_STATUS_CREATE), [](void* zip) { return zipClose(zip, nullptr); }) {
  require_written(m_zip != nullptr);
}

void ZipWriter::add(const std::string& name, const std::function<void(const BlockSink&)>& produce) {
  const std::time_t now = std::time(nullptr);
  std::tm time{};
  localtime_r(&now, &time);
  zip_fileinfo info{};
  info.tmz_date.tm_mday = time.tm_mday;
  info.tmz_date.tm_mon = time.tm_mon;
  info.tmz_date.tm_year = time.tm_year;
  info.external_fa = 0100600UL << 16U;
  constexpr unsigned long k_made_on_unix = 3U << 8U;
  constexpr unsigned long k_utf8_name = 1U << 11U;
  require_written(zipOpenNewFileInZip4_64(m_zip.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED,
                                          Z_BEST_SPEED, 0, -MAX_WBITS, DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0,
                                          k_made_on_unix, k_utf8_name, 1) == ZIP_OK);
  produce([&](std::string_view block) {
    require_written(zipWriteInFileInZip(m_zip.get(), block.data(), block.size()) == ZIP_OK);
  });
  require_written(zipCloseFileInZip(m_zip.get()) == ZIP_OK);
}

void ZipWriter::finish() {
  require_written(zipClose(m_zip.release(), nullptr) == ZIP_OK);
}

ZipReader::ZipReader(const fs::path& file) : m_zip(unzOpen64(file.c_str()), unzClose) {
  unz_global_info64 whole{};
  require_read(m_zip && unzGetGlobalInfo64(m_zip.get(), &whole) == UNZ_OK);
  m_entries = whole.number_entry;
}

std::optional<std::string> ZipReader::next() {
  // Past 65,535 entries a small file's count stays there, and only the end of its directory tells.
  constexpr std::uint64_t k_saturated = 0xFFFF;
  const int status = m_visited == 0 ? unzGoToFirstFile(m_zip.get()) : unzGoToNextFile(m_zip.get());
  if (status != UNZ_OK && (m_visited == m_entries || (m_entries == k_saturated && m_visited > m_entries))) {
    return std::nullopt;
  }
  ++m_visited;
  unz_file_info64 info{};
  std::string name(4096, '\0');
  require_read(status == UNZ_OK &&
               unzGetCurrentFileInfo64(m_zip.get(), &info, name.data(), name.size(), nullptr, 0, nullptr, 0) ==
                   UNZ_OK &&
               info.size_filename < name.size());
  m_size = info.uncompressed_size;
  return name.substr(0, info.size_filename);
}

void ZipReader::read(std::uint64_t limit, const BlockSink& sink) {
  if (m_size > limit) {
    throw bad_input("damaged_zip", "a file in it has more than " + std::to_string(limit) + " bytes once unzipped");
  }
  require_read(unzOpenCurrentFile(m_zip.get()) == UNZ_OK);
  std::array<char, 1U << 16U> block;
  for (std::uint64_t left = m_size; left > 0;) {
    const int count = unzReadCurrentFile(m_zip.get(), block.data(), block.size());
    require_read(count > 0);
    sink({block.data(), static_cast<std::size_t>(count)});
    left -= count;
  }
  require_read(unzCloseCurrentFile(m_zip.get()) == UNZ_OK);
}

} // namespace agentd::platform
