#pragma once

#include "agentd/util/json_fwd.hpp"
#include "agentd/util/text.hpp"

#include <optional>

namespace agentd::config {

/// The text's one document, within the limits of Document. Throws `invalid_document`, with the name and a line.
Json read_yaml(const std::string& text, const std::string& name);

/// The line of the deepest part of the path that exists, or nothing if the text cannot be read as YAML.
std::optional<int> line_in_yaml(const std::string& text, const Strings& path);

} // namespace agentd::config
