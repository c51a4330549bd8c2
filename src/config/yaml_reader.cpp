#include "agentd/config/yaml_reader.hpp"

#include "agentd/config/document.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

// yaml-cpp's own tree takes some 500 bytes for a value and has no limits, so only its events are used.

namespace agentd::config {
namespace {

constexpr std::size_t k_most_marks_ahead = 500'000;

std::string too_deep() {
  return fmt::format("nested more than {} levels deep", k_max_nesting);
}

/// yaml-cpp keeps every token of a bracketed value that could yet turn out to be a key, before it reports any of them.
/// This text ends early once too much punctuation has been read that way.
class MeteredText : public std::stringbuf {
public:
  explicit MeteredText(const std::string& text) : std::stringbuf(text, std::ios::in) {}

  bool was_cut() const { return m_marks_ahead > k_most_marks_ahead; }
  void note_progress() { m_marks_ahead = was_cut() ? m_marks_ahead : 0; }

private:
  std::streamsize xsgetn(char* block, std::streamsize size) override {
    const std::streamsize count = was_cut() ? 0 : std::stringbuf::xsgetn(block, size);
    m_marks_ahead += std::count_if(block, block + count, [](char c) {
      return std::string_view("[]{},:?&*!'\"#").find(c) != std::string_view::npos;
    });
    return count;
  }

  std::size_t m_marks_ahead = 0;
};

/// Goes through a text's values in order. A map's keys and values take turns.
class YamlWalk : public YAML::EventHandler {
public:
  explicit YamlWalk(const std::string& text) : m_text(text) {}

  void walk() {
    std::istream stream(&m_text);
    try {
      for (YAML::Parser parser(stream); parser.HandleNextDocument(*this);) {
        require_whole();
      }
    } catch (const YAML::ParserException&) {
      require_whole(); // The cut would be the cause.
      throw;
    }
    require_whole();
  }

protected:
  [[noreturn]] void fail(const std::string& message) const { throw YAML::Exception(m_mark, message); }
  const YAML::Mark& mark() const { return m_mark; }

  void count_values(std::size_t count) {
    if ((m_values += count) > Document::k_max_values) {
      fail(fmt::format("more than {} values once its aliases are expanded", Document::k_max_values));
    }
  }

private:
  /// `text` is null for a value that is left out.
  virtual void on_plain(const std::string* text, YAML::anchor_t anchor) = 0;
  virtual void on_alias(YAML::anchor_t anchor) = 0;
  virtual void on_open(bool is_map, YAML::anchor_t anchor) = 0;
  virtual void on_close() = 0;

  void require_whole() const {
    if (m_text.was_cut()) {
      fail(fmt::format("one list or text has more than {} brackets and other marks; write the file as JSON, or a list "
                       "with an item to a line",
                       k_most_marks_ahead));
    }
  }

  void begin(const YAML::Mark& mark) {
    m_mark = mark;
    m_text.note_progress();
    count_values(1);
  }

  /// At a stray "," or "?", yaml-cpp would report empty documents for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(m_document_start, mark.pos) == mark.pos) {
      throw YAML::Exception(mark, "a value cannot start with this character; quote it");
    }
  }

  void OnDocumentEnd() override {}
  void OnSequenceEnd() override { on_close(); }
  void OnMapEnd() override { on_close(); }

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    begin(mark);
    on_plain(nullptr, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    begin(mark);
    on_plain(&value, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    begin(mark);
    on_alias(anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(mark);
    on_open(false, anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(mark);
    on_open(true, anchor);
  }

  MeteredText m_text;
  YAML::Mark m_mark;
  int m_document_start = -1;
  std::size_t m_values = 0;
};

/// Turns YAML into JSON, within a budget that aliases cannot multiply.
class JsonBuilder : public YamlWalk {
public:
  using YamlWalk::YamlWalk;

  Json take() { return std::move(m_document); }

private:
  struct Open {
    Json value;
    YAML::anchor_t anchor;
    Json merged = Json::object();
    std::optional<std::string> key;
    YAML::Mark key_mark;
  };

  void on_plain(const std::string* text, YAML::anchor_t anchor) override {
    Json value;
    if (text != nullptr) {
      require_place();
      count_bytes(text->size());
      try {
        (value = *text).dump();
      } catch (const Json::type_error&) {
        fail("the text is not UTF-8; save the file as UTF-8");
      }
    }
    add(std::move(value), anchor);
  }

  void on_alias(YAML::anchor_t anchor) override {
    const auto named = m_anchors.find(anchor);
    if (named == m_anchors.end()) {
      fail("an alias is inside the value that it names");
    }
    count_copy(named->second, m_open.size());
    add(named->second, YAML::NullAnchor);
  }

  void on_open(bool is_map, YAML::anchor_t anchor) override {
    require_place();
    m_open.push_back({is_map ? Json::object() : Json::array(), anchor});
  }

  void on_close() override {
    Open closed = std::move(m_open.back());
    m_open.pop_back();
    if (closed.value.is_object()) {
      closed.value.insert(closed.merged.begin(), closed.merged.end());
    }
    add(std::move(closed.value), closed.anchor);
  }

  void require_place() const {
    if (m_open.empty() && !m_document.is_null()) {
      fail("a second YAML document starts here; keep one per file");
    }
    if (m_open.size() > k_max_nesting) {
      fail(too_deep());
    }
  }

  void count_bytes(std::size_t count) {
    if ((m_bytes += count) > 2 * Document::k_max_bytes) {
      fail("too large once its aliases are expanded");
    }
  }

  void count_copy(const Json& value, std::size_t depth) {
    if (depth > k_max_nesting) {
      fail(too_deep());
    }
    count_bytes(value.is_string() ? value.get_ref<const std::string&>().size() : 0);
    if (value.is_structured()) {
      count_values(value.size());
      for (auto entry = value.begin(); entry != value.end(); ++entry) {
        count_bytes(value.is_object() ? entry.key().size() : 0);
        count_copy(*entry, depth + 1);
      }
    }
  }

  void add(Json value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count_copy(value, 0);
      m_anchors[anchor] = value;
    }
    if (m_open.empty()) {
      m_anchors.clear(); // Each document numbers its own.
      m_document = value.is_null() ? std::move(m_document) : std::move(value);
    } else if (Open& parent = m_open.back(); parent.value.is_array()) {
      parent.value.push_back(std::move(value));
    } else if (!parent.key) {
      parent.key = value.is_string() ? value.get<std::string>() : "";
      parent.key_mark = mark();
    } else if (const std::string key = *std::exchange(parent.key, std::nullopt); key == "<<" && value.is_object()) {
      parent.merged.update(value);
    } else if (!parent.value.emplace(key, std::move(value)).second) {
      throw YAML::Exception(parent.key_mark, fmt::format("the key \"{}\" is given twice", head(key, 80)));
    }
  }

  Json m_document;
  std::vector<Open> m_open;
  std::map<YAML::anchor_t, Json> m_anchors;
  std::size_t m_bytes = 0;
};

class LineFinder : public YamlWalk {
public:
  LineFinder(const std::string& text, Strings path) : YamlWalk(text), m_path(std::move(path)) {}

  int line() const { return std::max(m_line, 1); }

private:
  struct Open {
    bool is_map;
    bool is_on_path;
    std::size_t seen = 0;
    bool after_wanted_key = false;
  };

  /// Whether the path goes on into the value that starts here.
  bool visit(const std::string* text) {
    if (m_open.empty()) {
      m_line = m_line == 0 ? mark().line + 1 : m_line;
      return true;
    }
    Open& parent = m_open.back();
    const std::size_t index = parent.seen++;
    if (!parent.is_on_path || m_open.size() > m_path.size()) {
      return false;
    }
    if (parent.is_map && index % 2 == 1) {
      return parent.after_wanted_key;
    }
    const std::string& step = m_path[m_open.size() - 1];
    parent.after_wanted_key = step == (!parent.is_map ? std::to_string(index) : text != nullptr ? *text : "");
    m_line = parent.after_wanted_key ? mark().line + 1 : m_line;
    return parent.after_wanted_key;
  }

  void on_plain(const std::string* text, YAML::anchor_t /*anchor*/) override { visit(text); }
  void on_alias(YAML::anchor_t /*anchor*/) override { visit(nullptr); }
  void on_open(bool is_map, YAML::anchor_t /*anchor*/) override { m_open.push_back({is_map, visit(nullptr)}); }
  void on_close() override { m_open.pop_back(); }

  const Strings m_path;
  std::vector<Open> m_open;
  int m_line = 0;
};

const char* likely_cause(const std::string& text, const std::string& message) {
  namespace said = YAML::ErrorMsg;
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (message == said::UNKNOWN_ANCHOR || message == said::CHAR_IN_ALIAS || message == said::ALIAS_NOT_FOUND) {
    return R"(; quote a pattern that starts with "*")";
  }
  if (trim(text).starts_with("```")) {
    return "; remove the ``` lines around it";
  }
  if (has("\u00A0")) {
    return "; it holds no-break spaces, so replace those with plain ones";
  }
  if (has("\r") && !has("\n")) {
    return "; its lines end in CR alone, so save it with LF or CRLF";
  }
  if (has("\n\t")) {
    return "; indent with spaces, not tabs";
  }
  return message == said::MAP_VALUE ? R"(; check the indentation, and quote a text that holds ": ")" : "";
}

} // namespace

Json read_yaml(const std::string& text, const std::string& name) {
  try {
    JsonBuilder builder(text);
    builder.walk();
    return builder.take();
  } catch (const YAML::Exception& error) {
    throw bad_input("invalid_document",
                    fmt::format("{}:{}: {}{}", name, error.mark.line + 1, error.msg, likely_cause(text, error.msg)));
  }
}

std::optional<int> line_in_yaml(const std::string& text, const Strings& path) {
  try {
    LineFinder finder(text, path);
    finder.walk();
    return finder.line();
  } catch (const YAML::Exception&) {
    return std::nullopt;
  }
}

} // namespace agentd::config
