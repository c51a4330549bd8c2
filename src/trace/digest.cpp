#include "agentd/trace/digest.hpp"

#include "agentd/util/error.hpp"

#include <sodium.h>

#include <array>
#include <fstream>

namespace agentd::trace {

struct Digest::State {
  crypto_generichash_state hash;
  std::uint64_t bytes = 0;
};

Digest::Digest() : m_state(std::make_unique<State>()) {
  if (sodium_init() < 0) { // It also picks the code that suits the processor.
    throw Error(ErrorKind::internal, "internal", "libsodium cannot start");
  }
  crypto_generichash_init(&m_state->hash, nullptr, 0, crypto_generichash_BYTES_MAX);
}

Digest::~Digest() = default;

void Digest::add(std::string_view bytes) {
  crypto_generichash_update(&m_state->hash, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  m_state->bytes += bytes.size();
}

Json Digest::finish() {
  std::array<unsigned char, crypto_generichash_BYTES_MAX> digest{};
  std::array<char, sizeof(digest) * 2 + 1> hex{};
  crypto_generichash_final(&m_state->hash, digest.data(), digest.size());
  return {{"bytes", m_state->bytes},
          {"blake2b", std::string(sodium_bin2hex(hex.data(), hex.size(), digest.data(), digest.size()))}};
}

Json Digest::of_file(const fs::path& file) {
  Digest digest;
  read_in_blocks(file, [&](std::string_view block) { digest.add(block); });
  return digest.finish();
}

void read_in_blocks(const fs::path& file, const std::function<void(std::string_view)>& on_block) {
  std::ifstream in(file, std::ios::binary);
  std::array<char, 1U << 16U> block;
  while (in.read(block.data(), block.size()).gcount() > 0) {
    on_block({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  if (!in.eof()) {
    throw platform::system_failure("cannot read " + file.string());
  }
}

} // namespace agentd::trace
