#include "agentd/skills/skill_file.hpp"

#include "agentd/config/field.hpp"

#include <algorithm>

namespace agentd::skills {
namespace {

constexpr std::size_t k_longest_name = 64;
constexpr std::size_t k_longest_usable_name = 128;
constexpr std::size_t k_longest_description = 1024;
constexpr std::size_t k_longest_compatibility = 500;

struct Parts {
  std::string front_matter;
  std::string body;
};

Error invalid(const std::string& message) {
  return bad_input("invalid_skill", message);
}

Parts split_parts(std::string_view saved) {
  if (saved.find('\0') != std::string_view::npos) {
    throw invalid("SKILL.md is not UTF-8 text; save it as UTF-8");
  }
  saved.remove_prefix(saved.starts_with(k_byte_order_mark) ? 3 : 0);
  const std::string text = replace_all(replace_all(trim(saved), "\r\n", "\n"), "\r", "\n") + "\n";
  const std::size_t start = text.find('\n');
  if (trim(text.substr(0, start)) != "---") {
    throw invalid(R"(SKILL.md must start with a "---" line, then a name and a description, then another "---")");
  }
  for (auto at = text.find("\n---", start); at != std::string::npos; at = text.find("\n---", at + 1)) {
    if (const std::size_t end = text.find('\n', at + 1); trim(text.substr(at, end - at)) == "---") {
      return {text.substr(start, at + 1 - start), std::string(trim(text.substr(end)))};
    }
  }
  throw invalid(R"(the front matter of SKILL.md has no closing "---" line)");
}

/// Makes a block of each unquoted top-level value, in which ": " and "[" mean nothing.
std::string with_literal_values(const std::string& yaml) {
  std::string mended;
  for (const std::string& line : split(yaml, '\n')) {
    const std::size_t colon = line.find(": ");
    const std::string value(colon == std::string::npos ? "" : trim(line.substr(colon + 1)));
    const bool is_plain = line.find_first_of(" \t#") > colon && !value.empty() && value.find_first_of("\"'|>{#") != 0;
    mended += is_plain ? fmt::format("{}: >-\n {}\n", line.substr(0, colon), value) : line + "\n";
  }
  return mended;
}

config::Document parse_leniently(const std::string& yaml, Strings& warnings) {
  try {
    return config::Document::parse(yaml, k_skill_file);
  } catch (const Error& as_written) {
    warnings.emplace_back(as_written.what());
    try {
      return config::Document::parse(with_literal_values(yaml), k_skill_file);
    } catch (const Error&) {
      throw invalid(as_written.what());
    }
  }
}

bool is_made_of(std::string_view name, std::string_view more) {
  return std::ranges::all_of(name, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || more.find(c) != std::string_view::npos;
  });
}

/// It can be a folder's name and a word of a command line.
bool is_usable(const std::string& name) {
  return !name.empty() && name.size() <= k_longest_usable_name && is_made_of(lower(name), "._-") &&
         name.find_first_of(".-") != 0;
}

bool is_well_formed(const std::string& name) {
  return name.size() <= k_longest_name && is_made_of(name, "-") && ("-" + name + "-").find("--") == std::string::npos;
}

void read_name(const std::string& name, Skill& skill) {
  if (name.empty()) {
    skill.warnings.emplace_back(R"(it has no "name")");
  } else if (!is_well_formed(name)) {
    skill.warnings.push_back(fmt::format(
        R"(the name "{}" should be at most 64 lower-case letters, digits and single hyphens)", head(name, 80)));
  } else if (name != skill.name) {
    skill.warnings.push_back(fmt::format(R"(the name "{}" differs from its folder's, "{}")", name, skill.name));
  }
  if (is_usable(name)) {
    skill.name = name;
  } else if (!is_usable(skill.name)) {
    throw invalid(R"(it needs a "name" of letters, digits and hyphens)");
  }
}

void read_description(const std::string& written, Skill& skill) {
  skill.description = join(split(replace_all(replace_all(written, "\n", " "), "\t", " "), ' '), " ");
  if (skill.description.empty()) {
    throw invalid(R"(it needs a "description" that says what it does and when to use it)");
  }
  if (count_characters(skill.description) > k_longest_description) {
    skill.warnings.push_back(fmt::format("its description has more than {} characters", k_longest_description));
    skill.description = head(skill.description, k_longest_description);
  }
}

/// agentd uses none of these.
void check_other_fields(const config::Field& root, Strings& warnings) {
  try {
    if (count_characters(root["compatibility"].text()) > k_longest_compatibility) {
      warnings.push_back(fmt::format(R"(its "compatibility" has more than {} characters)", k_longest_compatibility));
    }
    for (const std::string& key : root["metadata"].keys()) {
      root["metadata"][key].text();
    }
  } catch (const Error& error) {
    warnings.emplace_back(error.what());
  }
}

} // namespace

void read_front_matter(std::string_view text, Skill& skill) {
  const Parts parts = split_parts(text);
  const config::Document document = parse_leniently(parts.front_matter, skill.warnings);
  const config::Field root(document);
  read_name(std::string(trim(root["name"].text())), skill);
  read_description(root["description"].text(), skill);
  check_other_fields(root, skill.warnings);
  if (parts.body.empty()) {
    skill.warnings.emplace_back("it has no instructions after its front matter");
  }
}

std::string instructions_in(std::string_view text) {
  return split_parts(text).body;
}

} // namespace agentd::skills
