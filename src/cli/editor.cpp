#include "agentd/cli/editor.hpp"

#include "agentd/platform/environment.hpp"
#include "agentd/util/text.hpp"

#include <cstdlib>

namespace agentd::cli {

void run_editor(const fs::path& file) {
  const platform::Environment environment = platform::Environment::current();
  std::string editor = "vi";
  for (const char* variable : {"EDITOR", "VISUAL"}) {
    editor = environment.get(variable).empty() ? editor : environment.get(variable);
  }
  if (std::system(fmt::format("{} {}", editor, shell_quote(file.string())).c_str()) != 0) {
    throw Error(ErrorKind::unavailable, "editor_failed", fmt::format("the editor `{}` failed", editor));
  }
}

} // namespace agentd::cli
