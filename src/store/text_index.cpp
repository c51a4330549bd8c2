// Chinese has no spaces, and most of its words are too short for trigrams. So each character is indexed as a word, and
// a query looks for its neighbouring pairs as phrases.
#include "agentd/store/text_index.hpp"

#include "agentd/store/database.hpp"

#include <algorithm>
#include <cctype>

namespace agentd::store {
namespace {

constexpr std::size_t k_most_terms = 128;
constexpr std::size_t k_longest_query = 2000;

struct Character {
  char32_t code;
  std::string_view bytes;
};

Character take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const std::size_t size = lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  Character character{size == 1 ? lead : lead & (0x7FU >> size), text.substr(0, size)};
  for (const char byte : character.bytes.substr(1)) {
    character.code = character.code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

/// Han, kana and Hangul.
bool stands_alone(char32_t code) {
  return (code >= 0x3040 && code <= 0x9FFF) || (code >= 0xAC00 && code <= 0xD7AF) ||
         (code >= 0xF900 && code <= 0xFAFF) || (code >= 0x20000 && code <= 0x3FFFF);
}

/// Chinese keyboards also type wide forms of ASCII.
char32_t narrowed(char32_t code) {
  return code >= 0xFF01 && code <= 0xFF5E ? code - 0xFEE0 : code;
}

bool parts_words(char32_t code) {
  return code < 0x80 ? std::isalnum(static_cast<int>(code)) == 0
                     : code < 0xC0 || (code >= 0x2000 && code <= 0x303F) || code >= 0x1F000;
}

/// With a space on each side of a character that is a word, and one in place of punctuation.
std::string spaced(std::string_view text) {
  std::string words;
  while (!text.empty()) {
    const auto [written, bytes] = take_character(text);
    if (const char32_t code = narrowed(written); stands_alone(code)) {
      words.append(" ").append(bytes).append(" ");
    } else if (parts_words(code)) {
      words += ' ';
    } else if (code < 0x80) {
      words += static_cast<char>(code);
    } else {
      words += bytes;
    }
  }
  return words;
}

/// The words that questions are made of, which say nothing of their subject.
bool is_filler(const std::string& word) {
  static const Strings fillers =
      split("a about an and are as at be by can did do does for from had has have how i in is it me my of on or our s "
            "should t that the their this to was we were what when where which who why will with you your "
            "的 了 吗 呢 吧 啊 是 在 有 和 我 你 他 她 它 们 这 那 哪 什 么 怎 谁 个 请 嗎 們 這 麼 誰 個 請",
            ' ');
  return contains(fillers, word);
}

struct Terms {
  Strings telling;
  Strings fillers;

  void add(const std::string& term, bool says_nothing) { append_new(says_nothing ? fillers : telling, {term}); }

  /// In a sentence, which its fillers give away, any one character may be a word.
  void add_run(const Strings& run) {
    const bool is_sentence = run.size() > 2 && std::ranges::any_of(run, is_filler);
    for (std::size_t at = 0; at < run.size(); ++at) {
      if (at + 1 < run.size()) {
        add(run[at] + " " + run[at + 1], is_filler(run[at]) && is_filler(run[at + 1]));
      }
      if (is_sentence || run.size() == 1) {
        add(run[at], is_filler(run[at]));
      }
    }
  }
};

/// Quotes make each term a plain phrase.
std::string expression_for(std::string_view query) {
  Terms terms;
  Strings run;
  std::string others;
  for (query = query.substr(0, k_longest_query); !query.empty();) {
    if (const auto [code, bytes] = take_character(query); stands_alone(code)) {
      run.emplace_back(bytes);
      others += ' ';
    } else {
      terms.add_run(std::exchange(run, {}));
      others += bytes;
    }
  }
  terms.add_run(run);
  for (const std::string& word : split(lower(spaced(others)), ' ')) {
    terms.add(word, is_filler(word));
  }
  Strings& chosen = terms.telling.empty() ? terms.fillers : terms.telling;
  chosen.resize(std::min(chosen.size(), k_most_terms));
  for (std::string& term : chosen) {
    std::erase_if(term, [](char c) { return c == '"' || c == '\0'; }); // A malformed character can hide one.
  }
  return '"' + join(chosen, R"(" OR ")") + '"';
}

} // namespace

TextIndex::TextIndex() : m_database(std::make_unique<Database>(":memory:", Access::read_write)) {
  // The transaction is never ended: FTS5 writes a segment for each one.
  m_database->run_script("CREATE VIRTUAL TABLE texts USING fts5(words, content='', "
                         "tokenize='porter unicode61 remove_diacritics 2'); BEGIN");
}

TextIndex::~TextIndex() = default;

void TextIndex::add(std::string_view text) {
  m_database->execute("INSERT INTO texts (rowid, words) VALUES (?, ?)", {m_size++, spaced(text)});
}

std::vector<std::size_t> TextIndex::search(std::string_view query, std::size_t most) {
  const std::string expression = expression_for(query);
  Rows rows = m_database->query("SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY bm25(texts), rowid LIMIT ?",
                                {expression, static_cast<std::int64_t>(most)});
  std::vector<std::size_t> numbers;
  while (rows.next()) {
    numbers.push_back(rows.integer(0));
  }
  return numbers;
}

} // namespace agentd::store
