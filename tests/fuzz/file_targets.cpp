// Files that people write: run files, settings, keys, skills and tables.
#include "agentd/attachments/cell_format.hpp"
#include "agentd/attachments/table.hpp"
#include "agentd/config/key_file.hpp"
#include "agentd/config/run_file.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/config/yaml_text.hpp"
#include "agentd/setup/settings_file.hpp"
#include "agentd/skills/skill_file.hpp"
#include "scratch_folder.hpp"
#include "target.hpp"

#include <algorithm>
#include <set>

namespace agentd::fuzz {
namespace {

void run_file(std::string_view input) {
  const auto document = config::Document::parse(std::string(input), "run.yaml");
  const config::RunFile file = config::read_run_file(document, {}, {"codex", "claude"});
  std::set<std::string> ids;
  for (const core::Card& card : file.cards) {
    expect(ids.insert(card.id).second);
  }
  for (const core::Card& card : file.cards) {
    expect(std::ranges::all_of(card.dependencies, [&](const std::string& id) { return ids.contains(id); }));
  }
}

/// A plan that is shown for editing must read back as it was.
void yaml_text(std::string_view input) {
  const Json value = {{"text", parse_json(dump_json(std::string(input)))}, {"next", Strings{"item"}}};
  // A block of lines gains a line end and loses carriage returns, and every reader of a text trims it.
  const auto plain = [](const Json& map) { return replace_all(trim(text_member(map, "text")), "\r\n", "\n"); };
  expect_accepted([&] {
    const Json read = config::Document::parse(config::as_yaml(value), "plan.yaml").value();
    expect(read.size() == 2 && read.at("next") == value["next"] && plain(read) == plain(value));
  });
}

void user_config(std::string_view input) {
  config::parse_user_config(std::string(input), "/absent/config.yaml");
}

template <const setup::Syntax& Syntax>
void settings(std::string_view input) {
  const Strings path = {"servers", "agentd"};
  const Json value = {{"command", "/opt/a \"b\"/agentd"}, {"args", Strings{"mcp"}}};
  setup::SettingsFile file(Syntax, "settings", input);
  const Json other = file.at({"servers", "other"});
  const auto expect_saved = [&](const Json& saved) {
    expect_accepted([&] {
      const setup::SettingsFile reread(Syntax, "settings", file.text());
      expect(reread.at(path) == saved && dump_json(reread.at({"servers", "other"})) == dump_json(other));
    });
  };
  file.set(path, value);
  expect_saved(value);
  file.erase(path);
  expect_saved({});
  if (&Syntax == &setup::k_json) {
    file.add_item({"allow"}, "agentd");
    file.erase_item({"allow"}, "agentd");
    expect(!file.lists({"allow"}, "agentd"));
  }
}

/// A key, and the file to save it in.
void key_file(std::string_view input) {
  const std::string key = take_part(input);
  const ScratchFolder scratch;
  const fs::path user_config = scratch.write(".env", input).replace_filename("config.yaml");
  const auto variables_but_key = [&] {
    platform::Environment variables = config::with_key_file({}, user_config);
    Strings entries = split(variables.to_block(), '\0');
    std::erase_if(entries, [](const std::string& entry) { return lower(entry).starts_with("api_key="); });
    return entries;
  };
  const Strings others = variables_but_key();
  config::save_key(user_config, "API_KEY", key);
  expect_accepted([&] {
    expect(config::with_key_file({}, user_config).get("API_KEY") == key);
    expect(variables_but_key() == others);
  });
}

void skill_file(std::string_view input) {
  skills::Skill skill{.name = "tidy"};
  skills::read_front_matter(input, skill);
  expect(!skill.name.empty() && skill.name.find('/') == std::string::npos);
  skills::instructions_in(input);
}

void csv(std::string_view input) {
  const ScratchFolder scratch;
  attachments::preview_table(attachments::Attachment(scratch.write("table.csv", input)), {.limit = 5});
}

/// A spreadsheet cell's format and its number.
void cell_format(std::string_view input) {
  const attachments::NumberUse use = attachments::use_of_format(take_part(input));
  for (const auto epoch : {attachments::Epoch::year_1900, attachments::Epoch::year_1904}) {
    attachments::spell_number(input, use, epoch);
  }
}

} // namespace

Targets file_targets() {
  return {{"run_file", run_file},
          {"yaml_text", yaml_text},
          {"user_config", user_config},
          {"json_settings", settings<setup::k_json>},
          {"json5_settings", settings<setup::k_json5>},
          {"toml_settings", settings<setup::k_toml>},
          {"yaml_settings", settings<setup::k_yaml>},
          {"key_file", key_file},
          {"skill_file", skill_file},
          {"csv", csv},
          {"cell_format", cell_format}};
}

} // namespace agentd::fuzz
