#include "agentd/core/words.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::core {
namespace {

Strings words_as_written(std::string_view text) {
  static const std::string unspaced = R"(\p{Han}\p{Hiragana}\p{Katakana}\p{Thai})";
  static const std::string letter = R"([^\p{P}\p{S}\p{Z}\p{C})" + unspaced + "]";
  static const std::string number = R"(\d+(?:[.,]\d+)*)";
  static const RE2 word(
      fmt::format(R"(([{0}%<>=+\p{{Sc}}]|(?:\B-{2}|{2}|{1})(?:{2}|'?{1})*))", unspaced, letter, number));
  const std::string plain = replace_all(replace_all(text, "’", "'"), "−", "-");
  re2::StringPiece rest(plain);
  Strings words;
  for (std::string found; RE2::FindAndConsume(&rest, word, &found);) {
    words.push_back(found);
  }
  return words;
}

} // namespace

Strings words_in(std::string_view text) {
  return words_as_written(lower(text));
}

Strings keywords_in(std::string_view text) {
  static const Strings fillers =
      split("a about an and are as at be between by can do does for from how in is it its of "
            "on or that the their this to vs was what when which who why with % < > = + $",
            ' ');
  Strings keywords;
  append_new(keywords, words_as_written(text));
  std::erase_if(keywords, [](const std::string& word) { return contains(fillers, lower(word)); });
  return keywords;
}

std::string single_spaced(std::string text) {
  static const RE2 space(R"([\s\p{Z}\p{Cc}]+)");
  RE2::GlobalReplace(&text, space, " ");
  return std::string(trim(text));
}

} // namespace agentd::core
