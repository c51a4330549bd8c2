#include "agentd/cli/verb.hpp"

#include "agentd/cli/terminal.hpp"
#include "agentd/config/document.hpp"
#include "agentd/daemon/personal.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

git::Repository find_workplace(const fs::path& folder, Outside outside) {
  const auto environment = platform::Environment::current();
  if (outside == Outside::refuses || !daemon::is_plain_folder(folder)) {
    return git::find_repository(folder, environment);
  }
  const fs::path personal = daemon::personal_workspace(environment);
  if (outside == Outside::joins && !fs::exists(personal)) {
    return git::find_repository(folder, environment);
  }
  daemon::create_personal_workspace(environment);
  tell("note: this is not a git repository, so agentd uses your personal workspace, " + personal.string());
  return git::find_repository(personal, environment);
}

} // namespace

Strings Option::spellings() const {
  return split(names.substr(0, names.find("[=")), ',');
}

std::string Option::key() const {
  const std::string last = spellings().back();
  return last.substr(last.find_first_not_of('-'));
}

std::string Invocation::read_file(const std::string& name) const {
  if (name == "-") {
    if (const auto piped = read_standard_input(config::Document::k_max_bytes)) {
      return *piped;
    }
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("standard input is larger than {} bytes", config::Document::k_max_bytes));
  }
  const fs::path path = file(name);
  const auto text = fs::is_directory(path) ? std::nullopt : platform::read_file(path, config::Document::k_max_bytes);
  if (!text) {
    throw bad_input("no_such_file", fmt::format("there is no file {}", name));
  }
  return *text;
}

fs::path Invocation::file(const std::string& name) const {
  return !folder.empty() && fs::exists(folder / name) ? folder / name : fs::path(name);
}

const git::Repository& Invocation::repository() {
  return m_repository ? *m_repository : m_repository.emplace(find_workplace(folder.empty() ? "." : folder, outside));
}

daemon::Link& Invocation::link() {
  return m_link ? *m_link : m_link.emplace(repository());
}

void Invocation::print(const Json& value, std::string_view text) const {
  if (json) {
    // JSON leaves DEL and the C1 controls as they are; made visible, they are still JSON escapes.
    const std::string line = replace_all(dump_json(value, is_terminal(stdout) ? 2 : -1), "\x7f", "\\u007f");
    write_text(stdout, line + "\n");
  } else {
    write_text(stdout, std::string(text) + (text.empty() || text.ends_with('\n') ? "" : "\n"));
  }
}

int run_guarded(const Invocation& invocation, const std::function<ExitCode()>& action) {
  try {
    return static_cast<int>(action());
  } catch (const std::exception&) {
    const Error error = to_error(std::current_exception());
    tell(fmt::format("agentd: {}", error.what()));
    invocation.print({{"ok", false}, {"error", {{"code", error.code()}, {"message", error.what()}}}}, "");
    const bool users_mistake = error.kind() == ErrorKind::bad_input || error.kind() == ErrorKind::not_found ||
                               error.kind() == ErrorKind::too_large;
    return static_cast<int>(users_mistake ? ExitCode::bad_input : ExitCode::failed);
  }
}

} // namespace agentd::cli
