#include "agentd/cli/editor.hpp"

#include "agentd/cli/terminal.hpp"
#include "agentd/platform/environment.hpp"
#include "agentd/util/error.hpp"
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

void edit_draft(const fs::path& draft, const std::function<void()>& create, const std::function<void()>& save) {
  if (fs::exists(draft)) {
    tell("Going on with the draft that was not saved.");
  } else {
    create();
  }
  try {
    run_editor(draft);
    save();
    fs::remove(draft);
  } catch (const Error& error) {
    throw Error(error.kind(), error.code(), fmt::format("{}. Your text is kept in {}", error.what(), draft.string()));
  }
}

} // namespace agentd::cli
