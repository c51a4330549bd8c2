#include "agentd/attachments/uploads.hpp"

#include "agentd/util/error.hpp"

namespace agentd::attachments {

std::vector<fs::path> uploaded_files(const fs::path&, const Strings& ids) {
  if (!ids.empty()) {
    throw bad_input("not_supported", "attachments are not supported");
  }
  return {};
}
std::string describe_attachments(const fs::path&, const Strings&) {
  return "";
}

} // namespace agentd::attachments
