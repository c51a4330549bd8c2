#include "agentd/http/panel.hpp"

#include "agentd/util/embedded.hpp"
#include "agentd/util/json.hpp"

namespace agentd::http {
namespace {

struct PanelFile {
  Headers headers;
  std::string_view body;
};

/// Reads what web/pack.js wrote.
std::map<std::string, PanelFile> unpack(std::string_view pack) {
  std::map<std::string, PanelFile> files;
  std::size_t offset = pack.find('\n') + 1;
  for (const Json& entry : parse_json(pack.substr(0, offset))) {
    const auto size = entry.at("size").get<std::size_t>();
    files[text_member(entry, "name")] = {entry.at("headers").get<Headers>(), pack.substr(offset, size)};
    offset += size;
  }
  return files;
}

} // namespace

Response serve_panel(const Strings& segments) {
  static const auto files = unpack(find_embedded("panel.pack").value_or("[]\n"));
  const auto file = files.find(segments.empty() ? "index.html" : join(segments, "/"));
  if (file == files.end()) {
    return problem_response(404, "not_found", fmt::format("there is nothing here; the API is below {}", k_api_prefix));
  }
  return {200, file->second.headers, std::string(file->second.body)};
}

} // namespace agentd::http
