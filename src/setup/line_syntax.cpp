// TOML and YAML, which are both edited by adding and removing whole lines.
#include "agentd/config/document.hpp"
#include "agentd/setup/syntax.hpp"
#include "agentd/setup/user_file.hpp"
#include "agentd/util/json.hpp"

// toml++ 3.3 asserts, or with NDEBUG assumes, things that a malformed file makes false, just before reporting them.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
// Codex reads TOML 1.1.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

namespace agentd::setup {
namespace {

std::size_t next_line(const std::string& text, std::size_t at) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

std::string insert_lines(std::string text, std::size_t at, const std::string& lines) {
  return text.insert(at, with_line_endings_of(text, (at == 0 || text[at - 1] == '\n' ? "" : "\n") + lines));
}

std::string unquoted(std::string_view key) {
  key = trim(key);
  return std::string(key.size() > 1 && (key[0] == '"' || key[0] == '\'') ? key.substr(1, key.size() - 2) : key);
}

/// A TOML table header or assignment, with the whole lines that it takes.
struct Statement {
  Strings path;
  bool is_header = false;
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// The offset after the TOML string that starts at `at`.
std::size_t skip_string(const std::string& text, std::size_t at) {
  const char quote = text[at];
  const std::string fence(text.compare(at, 3, std::string(3, quote)) == 0 ? 3 : 1, quote);
  for (at += fence.size(); at < text.size() && text.compare(at, fence.size(), fence) != 0;) {
    at += quote == '"' && text[at] == '\\' ? 2 : 1;
  }
  return std::min(text.find_first_not_of(quote, at), text.size());
}

/// Reads a dotted key onto `path`, and returns the offset after it.
std::size_t read_key(const std::string& text, std::size_t at, Strings& path) {
  for (std::size_t begin = at; at < text.size();) {
    if (text[at] == '"' || text[at] == '\'') {
      at = skip_string(text, at);
    } else if (std::string_view(".=]\n").find(text[at]) == k_none) {
      ++at;
    } else {
      path.push_back(unquoted(std::string_view(text).substr(begin, at - begin)));
      if (text[at] != '.') {
        break;
      }
      begin = ++at;
    }
  }
  return at;
}

/// The start of the line after a value, which may take several.
std::size_t skip_value(const std::string& text, std::size_t at) {
  for (int depth = 0; at < text.size() && (text[at] != '\n' || depth > 0);) {
    const char c = text[at];
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    at = c == '"' || c == '\'' ? skip_string(text, at) : c == '#' ? text.find('\n', at) : at + 1;
  }
  return next_line(text, at);
}

std::vector<Statement> statements_of(const std::string& text, const std::string& name = "") {
  std::vector<Statement> statements;
  Strings table;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t first = text.find_first_not_of(" \t\r", begin);
    if (first == k_none || text[first] == '#' || text[first] == '\n') {
      begin = next_line(text, begin);
      continue;
    }
    Statement statement{.is_header = text[first] == '[', .begin = begin};
    statement.path = statement.is_header ? Strings() : table;
    begin = statement.end = skip_value(text, read_key(text, text.find_first_not_of('[', first), statement.path));
    if (statement.path.size() > k_max_nesting) {
      throw bad_input("invalid_document", fmt::format("{}: nested more than {} levels deep", name, k_max_nesting));
    }
    if (statement.is_header) {
      table = statement.path;
    }
    statements.push_back(std::move(statement));
  }
  return statements;
}

Json parse_toml(const std::string& text, const std::string& name) {
  // This refuses the long dotted keys on which the library would recurse without limit.
  statements_of(text, name);
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return parse_json(json.str());
  } catch (const toml::parse_error& error) {
    throw bad_input("invalid_document", fmt::format("{}:{}: {}", name, error.source().begin.line, error.description()));
  }
}

/// Texts, booleans and lists of texts are written the same way in JSON, TOML and YAML.
std::string plain_value(const Json& value) {
  if (!value.is_array()) {
    return dump_json(value);
  }
  Strings items;
  for (const Json& item : value) {
    items.push_back(dump_json(item));
  }
  return "[" + join(items) + "]";
}

std::string insert_toml(const std::string& text, const Strings& path, const Json& value) {
  if (value.is_object()) {
    std::string table = "[" + join(path, ".") + "]\n";
    for (const auto& [key, field] : value.items()) {
      table += key + " = " + plain_value(field) + "\n";
    }
    return append_paragraph(text, table);
  }
  for (const Statement& statement : statements_of(text)) {
    if (statement.is_header && statement.path == parent_of(path)) {
      return insert_lines(text, statement.end, path.back() + " = " + plain_value(value) + "\n");
    }
  }
  return text;
}

std::string erase_toml(const std::string& text, const Strings& path) {
  std::string kept;
  std::size_t from = 0;
  const std::string blank_line = with_line_endings_of(text, "\n\n");
  for (const Statement& statement : statements_of(text)) {
    if (statement.path.size() >= path.size() && std::equal(path.begin(), path.end(), statement.path.begin())) {
      kept += text.substr(from, statement.begin - from);
      from = statement.end;
      if (statement.is_header && kept.ends_with(blank_line)) {
        kept.resize(kept.size() - blank_line.size() / 2);
      }
    }
  }
  return kept + text.substr(from);
}

/// A key of a YAML block mapping, with the lines below it.
struct Block {
  std::string key;
  std::size_t indent = 0;
  std::size_t begin = 0;
  std::size_t body = 0;
  std::size_t end = 0;
};

std::vector<Block> blocks_in(const std::string& text, const Block& parent) {
  std::vector<Block> blocks;
  for (std::size_t begin = parent.body; begin < parent.end; begin = next_line(text, begin)) {
    const std::size_t end = next_line(text, begin);
    const std::string_view line = std::string_view(text).substr(begin, end - begin);
    if (trim(line).empty()) {
      continue;
    }
    const std::size_t indent = line.find_first_not_of(' ');
    if (!blocks.empty() && (indent > blocks.back().indent || line[indent] == '-')) {
      blocks.back().end = end;
    } else if (line[indent] != '#' && line.find(':') != k_none) {
      blocks.push_back({unquoted(line.substr(0, line.find(':'))), indent, begin, end, end});
    }
  }
  return blocks;
}

/// The whole file, and then the block of each key of the path, as far as they exist.
std::vector<Block> blocks_along(const std::string& text, const Strings& path) {
  std::vector<Block> trail = {{.end = text.size()}};
  for (const std::string& key : path) {
    const std::vector<Block> blocks = blocks_in(text, trail.back());
    const auto found = std::ranges::find(blocks, key, &Block::key);
    if (found == blocks.end()) {
      break;
    }
    trail.push_back(*found);
  }
  return trail;
}

std::string yaml_key(const std::string& key) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  const bool is_word = !key.empty() && key.front() != '-' && lower(key) != "null" && std::ranges::all_of(key, is_plain);
  return is_word ? key : dump_json(key);
}

std::string yaml_lines(const Json& map, std::size_t indent) {
  std::string lines;
  for (const auto& [key, value] : map.items()) {
    lines += std::string(indent, ' ') + yaml_key(key) + ":" +
             (value.is_object() ? "\n" + yaml_lines(value, indent + 2) : " " + plain_value(value) + "\n");
  }
  return lines;
}

Json parse_yaml(const std::string& text, const std::string& name) {
  return config::Document::parse(text, name).value();
}

std::string insert_yaml(const std::string& original, const Strings& path, const Json& value) {
  const std::vector<Block> trail = blocks_along(original, parent_of(path));
  const Block& parent = trail.back();
  const std::size_t depth = trail.size() - 1;
  const std::vector<Block> siblings = blocks_in(original, parent);
  const std::size_t indent = !siblings.empty() ? siblings.front().indent : depth == 0 ? 0 : parent.indent + 2;
  std::string text = insert_lines(original, parent.end, yaml_lines(nest(path, depth, value), indent));
  const std::string_view heading = std::string_view(original).substr(parent.begin, parent.body - parent.begin);
  for (const std::string_view nothing : {": {}", ": null", ": ~"}) {
    if (depth > 0 && heading.substr(heading.find(':')).starts_with(nothing)) {
      text.erase(parent.begin + heading.find(':') + 1, nothing.size() - 1);
    }
  }
  return text;
}

std::string erase_yaml(const std::string& original, const Strings& path) {
  const std::vector<Block> trail = blocks_along(original, path);
  if (trail.size() <= path.size()) {
    return original;
  }
  const Block& block = trail.back();
  const Block& parent = trail[path.size() - 1];
  std::string text = original.substr(0, block.begin) + original.substr(block.end);
  const bool was_alone = path.size() > 1 && parent.body == block.begin && parent.end == block.end;
  return was_alone && text.find('#', parent.begin) >= parent.body ? erase_yaml(text, parent_of(path)) : text;
}

} // namespace

std::string set_yaml(const std::string& text, const Strings& path, const Json& value) {
  const std::vector<Block> trail = blocks_along(text, path);
  if (trail.size() <= path.size()) {
    return insert_yaml(text, path, value);
  }
  const Block& block = trail.back();
  const std::string lines = yaml_lines(path.empty() ? value : nest(path, path.size() - 1, value), block.indent);
  return text.substr(0, block.begin) + with_line_endings_of(text, lines) + text.substr(block.end);
}

const Syntax k_toml = {parse_toml, insert_toml, erase_toml};
const Syntax k_yaml = {parse_yaml, insert_yaml, erase_yaml};

} // namespace agentd::setup
