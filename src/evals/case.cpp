// The readers that the kinds of case share.
#include "agentd/evals/case.hpp"

#include "agentd/core/glob.hpp"
#include "agentd/util/json.hpp"

namespace agentd::evals {
namespace {

constexpr std::size_t k_longest_path = 1000;
constexpr std::size_t k_most_shown_of_a_path = 200;

} // namespace

std::string read_path(const config::Field& field) {
  const std::string written = replace_all(field.text(), "\\", "/");
  const std::string path = core::resolve_inside(written).value_or("");
  if (path.empty() || path.size() > k_longest_path || printable_line(path) != path ||
      contains(split(lower(path), '/'), ".git")) {
    field.fail("invalid_path", fmt::format(R"("{}" must be a path inside the case's folder, and not in ".git")",
                                           head(field.text(), k_most_shown_of_a_path)));
  }
  return path;
}

Files read_files(const config::Field& field) {
  constexpr std::size_t k_most_files = 1000;
  const std::vector<config::Field> listed = field.items();
  if (listed.size() > k_most_files) {
    field.fail("too_large", fmt::format("a case may list at most {} files", k_most_files));
  }
  Files files;
  for (const config::Field& file : listed) {
    file.allow_only({"path", "content"});
    const std::string path = read_path(file["path"]);
    for (const auto& [other, content] : files) {
      if ((other + "/").starts_with(path + "/") || path.starts_with(other + "/")) {
        file["path"].fail("invalid_path", fmt::format(R"("{}" clashes with the file "{}")", path, other));
      }
    }
    const config::Field content = file["content"];
    files[path] = content.json().is_string() ? content.json().get<std::string>() : content.text();
  }
  return files;
}

double read_milliseconds(const config::Field& field) {
  // As an amount, "2m" would be two million.
  const std::string written = lower(field.text());
  const bool has_unit = written.find_first_not_of("0123456789.,_ k") != std::string::npos;
  return has_unit ? static_cast<double>(field.duration({}).count()) : field.amount(0);
}

Metrics read_thresholds(const config::Field& field, const Strings& known) {
  field.allow_only(known);
  Metrics thresholds;
  for (const std::string& name : known) {
    if (field[name].has_value()) {
      thresholds[name] = field[name].amount(0);
    }
  }
  return thresholds;
}

} // namespace agentd::evals
