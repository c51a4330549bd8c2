#include "agentd/config/project_config.hpp"

#include "agentd/config/cards.hpp"

#include <algorithm>

namespace agentd::config {
namespace {

const core::Module* find_module(const std::vector<core::Module>& modules, const std::string& name) {
  const auto found =
      std::ranges::find_if(modules, [&](const auto& module) { return lower(module.name) == lower(name); });
  return found == modules.end() ? nullptr : &*found;
}

core::Module make_module(const Field& name, const std::string& text, Strings paths, ProjectConfig& config) {
  if (text.empty()) {
    name.fail("invalid_value", "a module needs a \"name\"");
  }
  core::Module module{text, std::move(paths)};
  if (!module.paths.empty()) {
    return module;
  }
  for (const auto* known : {find_module(config.modules, text), find_module(core::preset_modules(), text)}) {
    if (known != nullptr) {
      return {text, known->paths};
    }
  }
  module.paths = {core::tidy_pattern(text + (text.ends_with('/') ? "" : "/"))};
  check_pattern(name, module.paths.front());
  config.warnings.push_back(fmt::format("the module \"{}\" has no paths, so it covers {}", text, module.paths.front()));
  return module;
}

/// A list of names or of {name, paths}, or a map from name to paths.
std::vector<core::Module> read_modules(const Field& field, ProjectConfig& config) {
  constexpr std::size_t k_most_module_paths = 10'000;
  std::vector<core::Module> modules;
  std::size_t path_count = 0;
  const auto add = [&](core::Module module) {
    if ((path_count += module.paths.size()) > k_most_module_paths) {
      field.fail("too_large", fmt::format("the modules may have at most {} paths in all", k_most_module_paths));
    }
    modules.push_back(std::move(module));
  };
  for (const Field& item : field.items()) {
    if (!item.is_map()) {
      add(make_module(item, item.text(), {}, config));
    } else if (const Field name = item.either({"name", "module"}); name.exists() || item["paths"].exists()) {
      item.allow_only({"name", "module", "paths"});
      add(make_module(name, name.text(), read_paths(item["paths"]), config));
    } else {
      for (const std::string& key : item.keys()) {
        const Field paths = item[key].is_map() ? item[key]["paths"] : item[key];
        add(make_module(paths, key, read_paths(paths), config));
      }
    }
  }
  return modules;
}

} // namespace

const Strings& project_keys() {
  static const Strings keys =
      split("verify setup copy exemptions modules max_parallel max_attempts max_rounds timeout write_memory "
            "stall_timeout budget task_budget on_approval check_lock",
            ' ');
  return keys;
}

ProjectConfig read_project_config(const Field& root, ProjectConfig below) {
  core::RunSettings& settings = below.settings;
  if (root["verify"].exists()) {
    settings.verify = root["verify"].texts();
    below.has_verify = true;
  }
  if (root["setup"].exists()) {
    settings.setup = root["setup"].texts();
    below.has_setup = true;
  }
  if (root["copy"].exists()) {
    settings.copy = read_paths(root["copy"]);
  }
  append_new(settings.exemptions, read_blocked_paths(root["exemptions"]));
  if (auto modules = read_modules(root["modules"], below); !modules.empty()) {
    below.modules = std::move(modules);
  }
  settings.write_memory = root["write_memory"].flag(settings.write_memory);
  settings.max_parallel = root["max_parallel"].integer(1, 256, settings.max_parallel);
  settings.max_attempts = root["max_attempts"].integer(1, k_most_attempts, settings.max_attempts);
  settings.max_rounds = root["max_rounds"].integer(0, k_most_attempts, settings.max_rounds);
  settings.timeout_ms = root["timeout"].duration(Millis(settings.timeout_ms)).count();
  settings.stall_timeout_ms = root["stall_timeout"].duration(Millis(settings.stall_timeout_ms)).count();
  settings.budget = read_budget(root["budget"], settings.budget);
  settings.task_budget = read_budget(root["task_budget"], settings.task_budget);
  settings.on_approval = root["on_approval"].choice("on_approval", settings.on_approval);
  settings.check_lock = lower(root["check_lock"].text(settings.check_lock));
  return below;
}

void refuse_user_keys(const Field& root) {
  for (const char* key : {"agents", "default_agent", "sandbox", "providers", "models", "web", "notify", "pass_env",
                          "retention", "pool_size"}) {
    if (root[key].exists()) {
      root[key].fail("unknown_key",
                     fmt::format("a repository cannot set \"{}\"; it belongs in ~/.config/agentd/config.yaml", key));
    }
  }
}

ProjectConfig load_project_config(const fs::path& checkout) {
  const Document document = Document::parse(platform::read_file(checkout / "agentd.yaml").value_or(""), "agentd.yaml");
  const Field root(document);
  refuse_user_keys(root);
  root.allow_only(project_keys());
  return read_project_config(root, {});
}

} // namespace agentd::config
