#pragma once

#include "agentd/platform/files.hpp"
#include "agentd/util/json.hpp"

#include <functional>
#include <memory>

namespace agentd::trace {

/// BLAKE2b-512 in hex, as `b2sum` prints it. SHA-256 would take a third of an export's time.
class Digest {
public:
  Digest();
  Digest(const Digest&) = delete;
  Digest& operator=(const Digest&) = delete;
  ~Digest();

  void add(std::string_view bytes);

  /// `{bytes, blake2b}`, for the manifest.
  Json finish();

  static Json of_file(const fs::path& file);

private:
  struct State;
  std::unique_ptr<State> m_state;
};

void read_in_blocks(const fs::path& file, const std::function<void(std::string_view)>& on_block);

} // namespace agentd::trace
