#include "target.hpp"

namespace agentd::fuzz {

const Targets& all_targets() {
  static const Targets all = [] {
    Targets merged;
    for (const auto targets : {rule_targets, stream_targets, file_targets, importer_targets}) {
      merged.merge(targets());
    }
    return merged;
  }();
  return all;
}

bool accepts(Target target, std::string_view input) {
  try {
    target(input);
    return true;
  } catch (const Error& error) {
    expect(error.kind() != ErrorKind::internal);
    return false;
  }
}

void expect(bool holds, std::source_location where) {
  if (!holds) {
    throw std::logic_error(fmt::format("{}:{}: the property does not hold", where.file_name(), where.line()));
  }
}

void expect_accepted(const std::function<void()>& steps, std::source_location where) {
  try {
    steps();
  } catch (const Error& error) {
    throw std::logic_error(fmt::format("{}:{}: refused: {}", where.file_name(), where.line(), error.what()));
  }
}

std::string take_part(std::string_view& input) {
  constexpr std::string_view k_divider = "\n====\n";
  std::string part(input.substr(0, input.find(k_divider)));
  input.remove_prefix(std::min(part.size() + k_divider.size(), input.size()));
  return part;
}

void in_pieces(std::string_view text, std::size_t size, const std::function<void(std::string_view)>& read) {
  for (std::size_t at = 0; at < text.size(); at += size) {
    read(std::string(text.substr(at, size))); // A copy, so that ASan sees a read past its end.
  }
}

} // namespace agentd::fuzz
