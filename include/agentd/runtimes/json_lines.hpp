#pragma once

#include "agentd/util/json_fwd.hpp"

#include <functional>

namespace agentd::runtimes {

/// Picks the lines that are JSON objects out of a program's output, in bounded memory. Long strings are cut, so
/// that an event which carries a whole file is still understood; a line that is too complex is passed over.
class JsonLines {
public:
  static constexpr std::size_t k_longest_string = 256U << 10U;

  explicit JsonLines(std::function<void(const Json&)> on_object) : m_on_object(std::move(on_object)) {}

  void read(std::string_view chunk);

  /// Also for a last line without a line break.
  void finish_line();

private:
  enum class Place { line_start, structure, string, skipped_line };

  struct Line {
    std::string text;
    Place place = Place::line_start;
    int depth = 0;
    std::size_t values = 0;
    std::size_t string_start = 0;
    bool escaping = false; ///< The string so far ends in a backslash that starts an escape.
  };

  // Each takes what it has read off its argument.
  void skip_to_object(std::string_view& chunk);
  void read_structure(std::string_view& part);
  void read_string(std::string_view& part);

  void close_string();

  std::function<void(const Json&)> m_on_object;
  Line m_line;
};

} // namespace agentd::runtimes
