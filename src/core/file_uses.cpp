#include "agentd/core/file_uses.hpp"

#include "agentd/core/commands.hpp"

#include <algorithm>
#include <optional>

namespace agentd::core {
namespace {

using Words = std::vector<ShellWord>;

bool is_listed(std::string_view names, std::string_view program) {
  return contains(split(names, ' '), program);
}

/// These never look inside the files that they name. A wrapper's command is judged by itself.
constexpr std::string_view k_naming_programs =
    "[ [[ test basename chmod dirname du echo fd find git ls mkdir printf readlink realpath rmdir stat which "
    "bash sh zsh dash env command exec nice nohup time timeout xargs";

/// The first operand of these is a pattern or a script.
constexpr std::string_view k_searching_programs = "awk egrep fgrep grep jq rg sed";
constexpr std::string_view k_showing_programs =
    "base64 bat cat cut diff head hexdump less more nl od sort strings tac tail uniq xxd";

std::string last_name(std::string_view path) {
  const Strings names = split(path, '/');
  return names.empty() ? "" : names.back();
}

Words operands_of(const Words& words) {
  Words operands;
  std::copy_if(words.begin() + 1, words.end(), std::back_inserter(operands),
               [](const ShellWord& word) { return !word.text.starts_with('-'); });
  return operands;
}

bool has_option(const Words& words, std::string_view names) {
  return std::ranges::any_of(words, [&](const ShellWord& word) {
    return std::ranges::any_of(split(names, ' '), [&](const std::string& name) { return word.text.starts_with(name); });
  });
}

/// The words of `sed` that are files: not options, and not its scripts.
Words files_of_sed(const Words& words) {
  Words files;
  bool has_script = false;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at].text;
    if (is_listed("-e -f -Ee -ne --expression --file", word)) {
      has_script = true;
      ++at;
    } else if (!word.empty() && !word.starts_with('-')) {
      files.push_back(words[at]);
    }
  }
  files.erase(files.begin(), files.begin() + (has_script || files.empty() ? 0 : 1));
  return files;
}

class UseFinder {
public:
  explicit UseFinder(std::string_view line) {
    // The commands come as a flat list, which does not say where a subshell, and so its `cd`, ends.
    for (const char* opening : {"(cd ", "( cd ", "`cd ", "'cd ", "\"cd "}) {
      m_cd_may_end = m_cd_may_end || line.find(opening) != std::string_view::npos;
    }
    for (const SimpleCommand& command : commands_in(line)) {
      add_redirections(command);
      if (!command.words.empty()) {
        add_command(last_name(command.words[0].text), command);
      }
    }
  }

  std::vector<FileUse> uses;

private:
  std::optional<std::string> path_of(std::string text) const {
    for (const auto& [variable, meaning] : {std::pair{"$HOME/", "~/"}, {"${HOME}/", "~/"}, {"$PWD/", "./"}}) {
      text = text.starts_with(variable) ? meaning + text.substr(std::string_view(variable).size()) : text;
    }
    if (text.empty() || text.find_first_of("${\n") != std::string::npos) {
      return std::nullopt;
    }
    if (text.starts_with('/') || text.starts_with('~')) {
      return text;
    }
    return m_folder ? std::optional(*m_folder + text) : std::nullopt;
  }

  void add(const ShellWord& word, Access access, const std::string& source = "") {
    const auto path = path_of(word.text);
    // The "..." that stands for what xargs appends is computed too.
    if (path && (!word.expands || word.text != "...")) {
      uses.push_back({*path, access, source, word.expands && word.text.find_first_of("*?") != std::string::npos});
    }
  }

  void add_each(const Words& words, Access access, std::size_t from = 0) {
    for (std::size_t at = from; at < words.size(); ++at) {
      add(words[at], access);
    }
  }

  void add_redirections(const SimpleCommand& command) {
    const std::string program = command.words.empty() ? "" : last_name(command.words[0].text);
    const bool shows =
        program.empty() || is_listed(k_showing_programs, program) || is_listed(k_searching_programs, program);
    for (const std::string& file : command.reads) {
      add({file}, shows ? Access::show : Access::pass);
    }
    for (const std::string& file : command.writes) {
      // In `[[ a > b ]]` and `(( n >= 3 ))` it is a comparison.
      if (program != "[[" && file.find_first_not_of("=0123456789") != std::string::npos) {
        add({file}, Access::write);
      }
    }
  }

  void add_command(const std::string& program, const SimpleCommand& command) {
    const Words operands = operands_of(command.words);
    if (is_listed("cd pushd popd", program)) {
      const auto folder = program == "cd" && operands.size() == 1 ? path_of(operands[0].text) : std::nullopt;
      m_folder = folder && !m_cd_may_end && !operands[0].expands ? std::optional(*folder + "/") : std::nullopt;
    } else if (program == "apply_patch") {
      for (const FileUse& use : files_in_patch(operands.empty() ? command.input : operands[0].text)) {
        add({use.path}, use.access);
      }
    } else if (is_listed("cp mv", program)) {
      add_transfer(command.words, program == "cp" ? Access::show : Access::remove);
    } else if (program == "rm") {
      add_each(operands, Access::remove);
    } else if (program == "tee" || (program == "touch" && operands.size() + 1 == command.words.size())) {
      add_each(operands, Access::write);
    } else if (program == "sed") {
      add_each(files_of_sed(command.words),
               has_option(command.words, "-i -Ei --in-place") ? Access::write : Access::show);
    } else if (is_listed(k_searching_programs, program)) {
      add_each(operands, Access::show, 1);
    } else if (!is_listed(k_naming_programs, program)) {
      add_each(operands, is_listed(k_showing_programs, program) ? Access::show : Access::pass);
    }
  }

  void add_transfer(const Words& words, Access to_sources) {
    const Words operands = operands_of(words);
    if (has_option(words, "-t --target-directory")) {
      return;
    }
    for (std::size_t at = 0; at + 1 < operands.size(); ++at) {
      add(operands[at], to_sources);
      if (!operands[at].expands) {
        add(operands.back(), Access::write, last_name(operands[at].text));
      }
    }
  }

  std::optional<std::string> m_folder = ""; ///< With a closing slash; nothing once it cannot be known.
  bool m_cd_may_end = false;
};

} // namespace

std::vector<FileUse> files_in_patch(std::string_view patch) {
  constexpr std::pair<std::string_view, Access> k_headers[] = {{"*** Add File:", Access::write},
                                                               {"*** Update File:", Access::write},
                                                               {"*** Move to:", Access::write},
                                                               {"*** Delete File:", Access::remove}};
  std::vector<FileUse> uses;
  bool in_update = false;
  for (const std::string& line : split(patch, '\n')) {
    // A header may be indented, except in an update, where such a line is the file's own text.
    const std::string_view text = in_update ? line : trim(line);
    for (const auto& [header, access] : k_headers) {
      if (text.starts_with(header)) {
        uses.push_back({std::string(trim(text.substr(header.size()))), access});
        in_update = text.starts_with("*** Update") || text.starts_with("*** Move");
      }
    }
  }
  return uses;
}

std::vector<FileUse> files_in_command(std::string_view line) {
  return UseFinder(line).uses;
}

} // namespace agentd::core
