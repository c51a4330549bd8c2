#include "agentd/cli/attach.hpp"

#include "agentd/attachments/limits.hpp"
#include "agentd/attachments/uploads.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {

void check_attachments(const Invocation& invocation) {
  Strings names;
  for (const std::string& given : invocation.values("attach")) {
    const fs::path file = invocation.file(given);
    if (!fs::is_regular_file(file)) {
      throw bad_input("no_such_file", fs::exists(file) ? given + " is not a plain file; attach files one by one"
                                                       : "there is no file " + given);
    }
    if (fs::file_size(file) > attachments::k_max_bytes) {
      throw attachments::too_large(given);
    }
    names.push_back(file.filename());
  }
  attachments::check_names(names);
}

Strings upload_attachments(Invocation& invocation) {
  check_attachments(invocation);
  Strings ids;
  for (const std::string& given : invocation.values("attach")) {
    const fs::path file = invocation.file(given);
    const Json upload = invocation.link().call("POST", "/attachments?name=" + http::escape(file.filename().string()),
                                               platform::read_file(file, attachments::k_max_bytes).value_or(""),
                                               daemon::WithEnvironment::yes);
    ids.push_back(upload["id"]);
  }
  return ids;
}

} // namespace agentd::cli
