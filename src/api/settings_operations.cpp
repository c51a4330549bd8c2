#include "agentd/api/call.hpp"
#include "agentd/config/project_config.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/core/json.hpp"
#include "agentd/setup/doctor.hpp"
#include "agentd/setup/init.hpp"
#include "agentd/setup/readiness.hpp"

namespace agentd::api {
namespace {

/// Settings are named one by one, since the file may hold keys. So may the `notify` command, as in a webhook's address.
Json user_view(const fs::path& file) {
  const config::UserConfig user = config::load_user_config(file);
  return {{"file", file.string()},
          {"default_agent", user.default_agent},
          {"sandbox",
           {{"level", user.sandbox.level}, {"writable", user.sandbox.writable}, {"readable", user.sandbox.readable}}},
          {"pass_env", user.pass_env},
          {"notify", !user.notify.empty()},
          {"retention_ms", user.retention.count()},
          {"pool_size", user.pool_size}};
}

Json project_view(const fs::path& checkout) {
  config::ProjectConfig project = config::load_project_config(checkout);
  const config::ProjectFiles files = setup::files_on_disk(checkout);
  Strings detected;
  if (!project.has_setup) {
    project.settings.setup = config::detect_setup(files);
    detected.emplace_back("setup");
  }
  if (!project.has_verify) {
    project.settings.verify = config::detect_verify(files);
    detected.emplace_back("verify");
  }
  return {{"file", (checkout / "agentd.yaml").string()}, {"settings", project.settings}, {"detected", detected}};
}

Json get_settings(Call& call) {
  return {{"user", user_view(config::user_config_file(call.environment()))},
          {"project", project_view(call.engine.repository().root)},
          {"clients", setup::client_names()}};
}

Json get_doctor(Call& call) {
  const auto this_daemon = [&](const git::Repository& /*repository*/) {
    return setup::Diagnosis{"daemon", setup::Health::ok, "running at " + call.engine.url()};
  };
  Json checks = Json::array();
  bool ok = true;
  for (const setup::Diagnosis& found :
       setup::diagnose(call.engine.repository().root, call.environment(), this_daemon)) {
    checks.push_back({{"name", found.name}, {"status", found.health}, {"detail", found.detail}, {"mend", found.mend}});
    ok = ok && found.health != setup::Health::broken;
  }
  return {{"ok", ok}, {"checks", checks}};
}

} // namespace

std::vector<Operation> settings_operations() {
  return {
      {.name = "get_settings",
       .summary = "The user's and the project's settings as they now stand, without any key.",
       .route = "GET /settings",
       .reply = "Settings",
       .handler = get_settings},
      {.name = "get_doctor",
       .summary = "What `agentd doctor` finds, in the environment that a run made here would get.",
       .route = "GET /doctor",
       .reply = "Doctor",
       .handler = get_doctor},
  };
}

} // namespace agentd::api
