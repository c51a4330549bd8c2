#pragma once

#include "agentd/util/text.hpp"

#include <memory>

namespace agentd::store {

class Database;

/// A full-text index in memory, for English and Chinese. It does not keep the texts. For one thread at a time.
class TextIndex {
public:
  TextIndex();
  ~TextIndex();

  /// Texts are numbered from 0 as they are added.
  void add(std::string_view text);

  /// The numbers of the texts that share words with `query`, best first. No character in it has a special meaning.
  std::vector<std::size_t> search(std::string_view query, std::size_t most);

private:
  std::unique_ptr<Database> m_database;
  std::int64_t m_size = 0;
};

} // namespace agentd::store
