#include "agentd/attachments/workbook.hpp"

#include <re2/re2.h>

#include <charconv>
#include <set>

namespace agentd::attachments {
namespace {

std::optional<std::size_t> number_in(std::string_view digits) {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

/// 0 for "A7", and 26 for "AA7".
std::optional<std::size_t> column_in(std::string_view reference) {
  std::size_t column = 0;
  for (const char letter : lower(reference.substr(0, 3))) {
    if (letter >= 'a' && letter <= 'z') {
      column = column * 26 + (letter - 'a' + 1);
    }
  }
  return column == 0 ? std::nullopt : std::optional(column - 1);
}

/// Characters that XML cannot hold are written as in "_x000D_", and so is the underscore of such a text itself.
std::string unescaped(std::string_view text) {
  if (text.find("_x") == std::string_view::npos) {
    return std::string(text);
  }
  static const RE2 k_escape("(?s)(.*?)_x(00[0-7][0-9A-Fa-f])_");
  re2::StringPiece rest(text.data(), text.size());
  std::string result;
  std::string before;
  for (int code = 0; RE2::Consume(&rest, k_escape, &before, RE2::Hex(&code));) {
    result += before;
    result += static_cast<char>(code);
  }
  return result.append(rest.data(), rest.size());
}

/// Joins the runs of a string, less the phonetic hints that Japanese editions add.
class RichText {
public:
  void open(std::string_view element) { m_in_hint = m_in_hint || element == "rPh"; }

  void close(std::string_view element, const std::string& text) {
    m_in_hint = m_in_hint && element != "rPh";
    if (element == "t" && !m_in_hint) {
      m_text += text;
    }
  }

  std::string take() { return replace_all(unescaped(std::exchange(m_text, "")), "\r\n", "\n"); }

private:
  std::string m_text;
  bool m_in_hint = false;
};

struct Relation {
  std::string type; ///< The last word of its URI.
  std::string part;
};

/// The parts that a part refers to, by id; for "", those of the whole file.
std::map<std::string, Relation> relations_of(const XmlArchive& archive, const fs::path& part) {
  std::map<std::string, Relation> relations;
  const auto on_open = [&](const Tag& tag) {
    if (tag.name == "Relationship") {
      relations[std::string(tag.attribute("Id"))] = {
          fs::path(tag.attribute("Type")).filename(),
          (part.parent_path() / tag.attribute("Target")).lexically_normal().relative_path()};
    }
  };
  archive.parse(part.parent_path() / "_rels" / (part.filename().string() + ".rels"), {on_open});
  return relations;
}

std::string part_of_type(const std::map<std::string, Relation>& relations, std::string_view type) {
  for (const auto& [id, relation] : relations) {
    if (relation.type == type) {
      return relation.part;
    }
  }
  return "";
}

} // namespace

struct Workbook::Cell {
  std::size_t column = 0;
  std::size_t style = 0;
  std::string type;
  std::string value;
  std::optional<std::string> formula;
};

Workbook::Workbook(const Attachment& attachment) : m_attachment(attachment), m_archive(attachment) {
  const std::string main_part = part_of_type(relations_of(m_archive, ""), "officeDocument");
  const auto relations = relations_of(m_archive, main_part);
  std::set<std::string> parts; // One part behind many sheets would get round the limit on size.
  const auto on_open = [&](const Tag& tag) {
    if (tag.name == "workbookPr" && contains({"1", "true"}, tag.attribute("date1904"))) {
      m_epoch = Epoch::year_1904;
    } else if (tag.name == "sheet") {
      const auto found = relations.find(std::string(tag.attribute("id")));
      if (found == relations.end() || !parts.insert(lower(found->second.part)).second) {
        throw attachment.corrupt(
            fmt::format("the sheet \"{}\" has no part of its own", head(tag.attribute("name"), 100)));
      }
      if (found->second.type == "worksheet") {
        m_sheets.push_back({head(unescaped(tag.attribute("name")), 200), found->second.part,
                            contains({"hidden", "veryHidden"}, tag.attribute("state"))});
      }
    }
  };
  m_archive.parse(main_part, {on_open});
  if (m_sheets.empty()) {
    throw attachment.corrupt("it has no worksheet");
  }
  if (const std::string part = part_of_type(relations, "sharedStrings"); !part.empty()) {
    read_shared_strings(part);
  }
  if (const std::string part = part_of_type(relations, "styles"); !part.empty()) {
    read_styles(part);
  }
}

void Workbook::read_shared_strings(const std::string& part) {
  RichText string;
  const auto on_close = [&](std::string_view name, const std::string& text) {
    string.close(name, text);
    if (name == "si") {
      m_shared_text += string.take();
      m_shared_starts.push_back(m_shared_text.size());
    }
  };
  m_archive.parse(part, {[&](const Tag& tag) { string.open(tag.name); }, on_close});
}

void Workbook::read_styles(const std::string& part) {
  std::map<std::size_t, NumberUse> custom;
  std::string list; // Both kinds of entry are found in other lists too.
  const auto on_open = [&](const Tag& tag) {
    const std::size_t format = number_in(tag.attribute("numFmtId")).value_or(0);
    if (tag.name == "numFmts" || tag.name == "cellXfs") {
      list = tag.name;
    } else if (tag.name == "numFmt" && list == "numFmts") {
      custom[format] = use_of_format(std::string(tag.attribute("formatCode")));
    } else if (tag.name == "xf" && list == "cellXfs") {
      m_uses.push_back(custom.contains(format) ? custom.at(format) : use_of_built_in_format(format));
    }
  };
  const auto on_close = [&](std::string_view name, const std::string& /*text*/) {
    if (name == list) {
      list.clear();
    }
  };
  m_archive.parse(part, {on_open, on_close});
}

void Workbook::put(const Cell& cell, Row& row) const {
  if (cell.value.empty()) {
    // A file that no spreadsheet has opened holds formulas without their results.
    row.set(cell.column, cell.formula && cell.type != "str" ? "=" + *cell.formula : "");
  } else if (cell.type == "s") {
    const std::size_t index = number_in(trim(cell.value)).value_or(m_shared_starts.size());
    if (index >= m_shared_starts.size() - 1) {
      throw m_attachment.corrupt(fmt::format("row {} refers to a shared string that is not there", row.number));
    }
    const std::size_t start = m_shared_starts[index];
    row.set(cell.column, std::string_view(m_shared_text).substr(start, m_shared_starts[index + 1] - start));
  } else if (cell.type == "b") {
    row.set(cell.column, cell.value == "1" || cell.value == "true" ? "TRUE" : "FALSE");
  } else if (cell.type == "d") {
    row.set(cell.column, replace_all(replace_all(replace_all(cell.value, "Z", ""), "T00:00:00", ""), "T", " "));
  } else if (cell.type.empty() || cell.type == "n") {
    const NumberUse use = cell.style < m_uses.size() ? m_uses[cell.style] : NumberUse::plain;
    row.set(cell.column, spell_number(trim(cell.value), use, m_epoch));
  } else {
    row.set(cell.column, cell.value);
  }
}

void Workbook::read(const Sheet& sheet, const RowSink& sink) const {
  Row row;
  Cell cell;
  RichText inline_string;
  std::size_t next_column = 0; // A row or a cell need not say where it is.
  const auto on_open = [&](const Tag& tag) {
    inline_string.open(tag.name);
    if (tag.name == "c") {
      cell = {column_in(tag.attribute("r")).value_or(next_column), number_in(tag.attribute("s")).value_or(0),
              std::string(tag.attribute("t"))};
      next_column = cell.column + 1;
    } else if (tag.name == "row") {
      row = {number_in(tag.attribute("r")).value_or(row.number + 1)};
      next_column = 0;
    }
  };
  const auto on_close = [&](std::string_view name, const std::string& text) {
    inline_string.close(name, text);
    if (name == "v") {
      cell.value = unescaped(text);
    } else if (name == "c") {
      put(cell, row);
    } else if (name == "f") {
      cell.formula = text;
    } else if (name == "is") {
      cell.value = inline_string.take();
    } else if (name == "row" && row.width > 0) {
      sink(std::exchange(row, {row.number}));
    }
  };
  m_archive.parse(sheet.part, {on_open, on_close});
}

} // namespace agentd::attachments
