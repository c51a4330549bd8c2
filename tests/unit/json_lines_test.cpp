#include "agentd/runtimes/json_lines.hpp"
#include "agentd/util/json.hpp"
#include "catch.hpp"

#include <random>

using namespace agentd;
using runtimes::JsonLines;

namespace {

std::vector<Json> objects_in(std::string_view output, std::size_t chunk_size = 65536) {
  std::vector<Json> objects;
  JsonLines lines([&](const Json& object) { objects.push_back(object); });
  for (std::size_t at = 0; at < output.size(); at += chunk_size) {
    lines.read(output.substr(at, chunk_size));
  }
  lines.finish_line();
  return objects;
}

std::string repeated(std::string_view piece, std::size_t count) {
  std::string text;
  while (count-- > 0) {
    text += piece;
  }
  return text;
}

} // namespace

TEST_CASE("the objects among other lines are found however the output is cut up", "[json_lines]") {
  std::mt19937 random(7);
  const Strings pieces = {"\\", "\"", "{", "]", ",", "\n", "é", "\x01", "a"};
  const Strings noise = {"", "\n", "plain {\"a\":1}\n", "{\"open\":\"\\\n", "[1]\n", "{}}\n", "\xff{\n"};
  for (int round = 0; round < 100; ++round) {
    std::vector<Json> expected;
    std::string output;
    for (int line = 0; line < 5; ++line) {
      std::string text;
      while (random() % 8 != 0) {
        text += pieces[random() % pieces.size()];
      }
      expected.push_back({{text, {text, line}}});
      output += noise[random() % noise.size()] + dump_json(expected.back()) + (line % 2 == 0 ? "\r\n" : "\n");
    }
    INFO(output);
    CHECK(objects_in(output, 1 + random() % 40) == expected);
  }
}

TEST_CASE("an event with a huge string is read with the start of that string", "[json_lines]") {
  for (const char* piece : {"a", "é", "\\\\", "\\\"", "\\u00e9", "\\ud83d\\ude00"}) {
    for (const char* shift : {"", "x"}) {
      INFO(shift << piece);
      const auto objects = objects_in(
          fmt::format(R"({{"text":"{}{}","id":7}})", shift, repeated(piece, JsonLines::k_longest_string + 9)));
      REQUIRE(objects.size() == 1);
      CHECK(objects[0]["id"] == 7);
      CHECK(text_member(objects[0], "text").ends_with("..."));
    }
  }
}

TEST_CASE("half a character does not cost the event", "[json_lines]") {
  for (const char* half : {"\\ud83d", "\xe2\x80"}) {
    const auto objects = objects_in(fmt::format(R"({{"text":"cut {}","id":7}})", half));
    REQUIRE(objects.size() == 1);
    CHECK(objects[0]["id"] == 7);
  }
}

TEST_CASE("a line that would take too much memory or stack is passed over", "[json_lines]") {
  const std::string long_string = '"' + std::string(JsonLines::k_longest_string, 'a') + "\",";
  for (const std::string& value : {repeated("[", 100) + repeated("]", 100), "[" + repeated("0,", 60'000) + "0]",
                                   "[" + repeated(long_string, 10) + "0]"}) {
    CHECK(objects_in("{\"a\":" + value + "}\n{\"b\":1}") == std::vector<Json>{{{"b", 1}}});
  }
}
