#include "agentd/setup/install.hpp"

#include "agentd/setup/clients.hpp"
#include "agentd/setup/receipts.hpp"
#include "agentd/setup/user_file.hpp"
#include "agentd/util/crypto.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace agentd::setup {
namespace {

/// Works out every change before it makes one. Files are known by where their links lead.
class Installer {
public:
  explicit Installer(const InstallRequest& request)
      : m_request(request), m_clients(known_clients(request.environment, request.checkout)),
        m_client(find_client(m_clients, request.client)), m_files(files_of(m_client)), m_receipts(request.environment),
        m_result{.label = m_client.label} {
    if (m_files.servers.empty()) {
      throw bad_input("no_project_scope",
                      fmt::format("{} has no settings in a repository; leave out --project", m_client.label));
    }
  }

  InstallResult install() {
    const std::string entry = m_client.syntax->insert("", m_client.entry_path, m_client.entry);
    add_setting(m_files.servers, *m_client.syntax, entry, [&](SettingsFile& settings) { set_entry(settings); });
    if (!m_files.permissions.empty()) {
      add_setting(m_files.permissions, k_json, k_json.insert("", k_allowed_tools, Json::array({k_agentd_tools})),
                  [](SettingsFile& settings) { settings.add_item(k_allowed_tools, k_agentd_tools); });
    }
    place_skills(skill_files());
    if (!m_request.checkout.empty() && !m_client.project_note.empty()) {
      m_result.notes.push_back(m_client.project_note);
    }
    return apply();
  }

  InstallResult uninstall() {
    remove_setting(m_files.servers, *m_client.syntax, join(m_client.entry_path, "."), [&](SettingsFile& settings) {
      if (runs_agentd(settings.at(m_client.entry_path))) {
        settings.erase(m_client.entry_path);
      }
    });
    if (!m_files.permissions.empty()) {
      const bool stays = m_receipts.was_users_own(follow_links(m_files.permissions));
      remove_setting(m_files.permissions, k_json, k_agentd_tools, [&](SettingsFile& settings) {
        if (!stays) {
          settings.erase_item(k_allowed_tools, k_agentd_tools);
        }
      });
    }
    if (const Strings others = others_that_use_the_skills(); others.empty()) {
      place_skills({});
    } else {
      m_result.notes.push_back(fmt::format("the skills in {} stay for {}", m_files.skills.string(), join(others)));
    }
    return apply();
  }

private:
  using Edit = std::function<void(SettingsFile&)>;

  const ClientFiles& files_of(const Client& client) const {
    return m_request.checkout.empty() ? client.user : client.project;
  }

  static bool runs_agentd(const Json& entry) { return contains(command_of(entry), "mcp"); }

  fs::path locate(const fs::path& file) const {
    if (!m_request.checkout.empty()) {
      require_inside(m_request.checkout, file);
    }
    return follow_links(file);
  }

  void plan(FileChange change) {
    if (change.before != change.after) {
      require_writable(change.file);
      m_result.changes.push_back(std::move(change));
    }
  }

  /// In an entry that is there already, only the binary is corrected: the user's arguments and options stay.
  void set_entry(SettingsFile& settings) const {
    const Json old = settings.at(m_client.entry_path);
    if (old.is_null()) {
      settings.set(m_client.entry_path, m_client.entry);
      return;
    }
    if (!runs_agentd(old)) {
      throw bad_input("entry_taken", m_files.servers.string() + " has another server that is named agentd");
    }
    for (const auto& [key, value] : m_client.entry.items()) {
      if (!old.contains(key)) {
        settings.set(child_of(m_client.entry_path, key), value);
      }
    }
    // A wrapper, as in `env X=1 agentd mcp`, is the user's choice.
    const Strings words = command_of(old);
    if (words.size() > 1 && (words[1] == "mcp" || words[1] == "-C")) {
      Json command = member(old, "command");
      (command.is_array() && !command.empty() ? command.front() : command) = command_of(m_client.entry).front();
      settings.set(child_of(m_client.entry_path, "command"), command);
    }
  }

  void add_setting(const fs::path& name, const Syntax& syntax, const std::string& setting, const Edit& edit) {
    try {
      const fs::path file = locate(name);
      const Content before = platform::read_file(file);
      SettingsFile settings(syntax, name, before.value_or(""));
      edit(settings);
      plan({file, before, settings.text(), setting});
      if (before != settings.text()) {
        m_receipts.note_change(file, m_receipts.undo(file, before), settings.text());
      } else if (!m_receipts.has(file)) {
        m_receipts.note_users_own(file);
      }
    } catch (const Error& error) {
      throw Error(error.kind(), error.code(),
                  fmt::format("{}\nNothing was changed. Mend that or add this by hand, then install again:\n\n{}",
                              error.what(), trim(setting)));
    }
  }

  void remove_setting(const fs::path& name, const Syntax& syntax, const std::string& setting, const Edit& edit) {
    try {
      const fs::path file = locate(name);
      const Content before = platform::read_file(file);
      Content after = m_receipts.undo(file, before);
      if (after) {
        SettingsFile settings(syntax, name, *after);
        edit(settings);
        const bool is_empty = trim(settings.text()).empty() || trim(settings.text()) == "{}";
        after = is_empty && m_receipts.was_created(file) ? Content() : settings.text();
      }
      plan({file, before, after});
      m_receipts.forget(file);
    } catch (const Error& error) {
      throw Error(error.kind(), error.code(),
                  fmt::format("{}\nNothing was changed. Mend that or remove {} by hand, then uninstall again.",
                              error.what(), setting));
    }
  }

  Strings others_that_use_the_skills() const {
    Strings labels;
    for (const Client& other : m_clients) {
      const ClientFiles& files = files_of(other);
      if (&other == &m_client || files.servers.empty() || follow_links(files.skills) != follow_links(m_files.skills)) {
        continue;
      }
      bool is_installed = false;
      try {
        const std::string text = platform::read_file(files.servers).value_or("");
        is_installed = runs_agentd(SettingsFile(*other.syntax, files.servers, text).at(other.entry_path));
      } catch (const Error&) {
        is_installed = m_receipts.has(follow_links(files.servers));
      }
      if (is_installed) {
        labels.push_back(other.label);
      }
    }
    return labels;
  }

  /// Makes `wanted` the only files of agentd's in the skills folder.
  void place_skills(const std::map<fs::path, std::string_view>& wanted) {
    const fs::path folder = locate(m_files.skills);
    const auto built_in = skill_files();
    std::set<fs::path> names;
    for (const auto& [name, content] : built_in) {
      names.insert(name);
    }
    for (const fs::path& file : m_receipts.files_below(folder)) {
      names.insert(file.lexically_relative(folder));
    }
    const auto is_ours = [&](const fs::path& name) {
      const Content content = platform::read_file(folder / name);
      return follow_links(folder / name) == folder / name &&
             (!content || m_receipts.is_as_written(folder / name, content) ||
              (built_in.contains(name) && built_in.at(name) == *content));
    };
    std::set<fs::path> foreign_skills;
    for (const fs::path& name : names) {
      if (name.filename() == "SKILL.md" && !m_receipts.has(folder / name) && !is_ours(name)) {
        foreign_skills.insert(*name.begin());
        m_result.notes.push_back(fmt::format("kept {}, a skill that agentd did not write{}",
                                             (folder / *name.begin()).string(),
                                             wanted.empty() ? "" : "; move it away and install again to get agentd's"));
      }
    }
    for (const fs::path& name : names) {
      const fs::path file = folder / name;
      if (foreign_skills.contains(*name.begin())) {
        continue;
      }
      const Content after = wanted.contains(name) ? Content(wanted.at(name)) : Content();
      if (!is_ours(name)) {
        m_result.notes.push_back(fmt::format("kept {}, which is not as agentd wrote it", file.string()));
      } else {
        plan({file, platform::read_file(file), after});
        if (after) {
          m_receipts.note_change(file, std::nullopt, *after);
        }
      }
      if (!after) {
        m_receipts.forget(file);
      }
    }
  }

  void put(const FileChange& change, const Content& content) {
    if (content) {
      m_receipts.note_missing_folders(change.file);
      rewrite_file(change.file, *content, !change.setting.empty() && m_request.checkout.empty());
    } else {
      fs::remove(change.file);
    }
  }

  InstallResult apply() {
    if (m_request.dry_run) {
      return m_result;
    }
    std::vector<const FileChange*> done;
    try {
      for (const FileChange& change : m_result.changes) {
        // A running client may have saved its settings meanwhile.
        if (platform::read_file(change.file) != change.before) {
          throw conflict("cannot_write", change.file.string() + " changed just now; try again");
        }
        put(change, change.after);
        done.push_back(&change);
      }
      m_receipts.save();
    } catch (const std::exception& error) {
      for (const FileChange* change : done) {
        put(*change, change->before);
      }
      throw conflict("cannot_write", fmt::format("{}\nNo file was changed.", error.what()));
    }
    return m_result;
  }

  const InstallRequest& m_request;
  std::vector<Client> m_clients;
  const Client& m_client;
  const ClientFiles& m_files;
  Receipts m_receipts;
  InstallResult m_result;
};

} // namespace

InstallResult install(const InstallRequest& request) {
  return Installer(request).install();
}

InstallResult uninstall(const InstallRequest& request) {
  return Installer(request).uninstall();
}

} // namespace agentd::setup
