#include "agentd/setup/model_setup.hpp"

#include "agentd/config/field.hpp"
#include "agentd/config/key_file.hpp"
#include "agentd/core/json.hpp"
#include "agentd/models/client.hpp"
#include "agentd/models/provider.hpp"
#include "agentd/setup/config_edit.hpp"
#include "agentd/util/json.hpp"

namespace agentd::setup {
namespace {

constexpr int k_test_output_tokens = 1024;

void set_or_erase(Json& map, const std::string& key, const Json& value) {
  map = map.is_object() ? std::move(map) : Json::object();
  if (value.empty() || value == "") {
    map.erase(key_as_written(map, key));
  } else {
    map[key_as_written(map, key)] = value;
  }
}

/// What a provider would be with this entry in the user config.
models::Provider provider_from(const std::string& name, const Json& entry, const platform::Environment& environment) {
  const auto document = config::Document::of({{"providers", {{name, entry}}}});
  return *models::all_providers(config::read_model_settings(config::Field(document)), environment).front();
}

} // namespace

ModelSetup::ModelSetup(platform::Environment environment)
    : m_environment(std::move(environment)), m_file(config::user_config_file(m_environment)),
      m_catalog(config::load_user_config(m_file), config::with_key_file(m_environment, m_file)) {}

const models::Provider* ModelSetup::provider_if_any(const std::string& name) const {
  const auto found = std::ranges::find(m_catalog.providers(), lower(name), &models::Provider::name);
  return found == m_catalog.providers().end() ? nullptr : found->get();
}

const models::Provider& ModelSetup::provider(const std::string& name) const {
  try {
    return *m_catalog.provider(name);
  } catch (const Error& error) {
    throw not_found(error.code(), error.what());
  }
}

Json ModelSetup::provider_view(const std::string& name) const {
  const models::Provider& shown = provider(name);
  const bool is_in_environment = !m_environment.get(shown.api_key_env).empty();
  return {{"name", shown.name},
          {"dialect", *shown.dialect},
          {"base_url", models::masked_url(shown.base_url)},
          {"preset", name_of(shown.preset) == shown.name},
          {"model", shown.model},
          {"api_key_env", shown.api_key_env},
          {"needs_key", shown.needs_key},
          {"has_key", !shown.key.empty()},
          {"key_source", shown.key.empty()   ? ""
                         : is_in_environment ? "environment"
                                             : "file"},
          {"ready", m_catalog.is_ready(shown)}};
}

Json ModelSetup::choices_view() const {
  const config::ModelSettings& settings = m_catalog.settings();
  const std::string obstacle = m_catalog.obstacle({}, "");
  return {{"default", settings.default_model},
          {"effective_default", obstacle.empty() ? m_catalog.resolve(m_catalog.default_name()) : ""},
          {"fallback", settings.fallback},
          {"aliases", settings.aliases},
          {"roles", settings.roles},
          {"obstacle", obstacle}};
}

Json ModelSetup::test(const std::string& model, const std::stop_token& stop) const {
  const std::string name = model.empty() ? m_catalog.default_name() : model;
  Json result = {{"ok", false}, {"model", name}, {"duration_ms", 0}, {"first_delta_ms", nullptr}, {"usage", nullptr}};
  try {
    models::Model found = m_catalog.find(name, stop);
    found.retries = 0;
    const models::Reply reply = models::ask({found},
                                            {.messages = {{.text = "Reply with the one word: ok"}},
                                             .sampling = {.max_output_tokens = k_test_output_tokens}},
                                            {}, stop);
    // A model that thinks at length has answered too, if it ran into this test's limit.
    const bool ok = reply.trouble == models::Trouble::none ||
                    (reply.trouble == models::Trouble::cut_short &&
                     reply.message.usage.value_or(core::Usage{}).output_tokens >= k_test_output_tokens);
    result.update({{"ok", ok},
                   {"model", found.id},
                   {"code", ok ? "" : name_of(reply.trouble)},
                   {"reason", ok ? "" : reply.reason},
                   {"duration_ms", reply.duration.count()},
                   {"first_delta_ms", reply.first_delta_after ? Json(reply.first_delta_after->count()) : Json()},
                   {"usage", reply.message.usage}});
  } catch (const Error& error) {
    result.update({{"code", error.code()}, {"reason", error.what()}});
  }
  return result;
}

Json ModelSetup::changed_entry(const std::string& name, Json entry, const Json& change) const {
  const auto document = config::Document::of(change);
  const config::Field given(document);
  given.allow_only({"preset", "dialect", "base_url", "api_key_env", "model", "key"});
  const Json shown = provider_if_any(name) != nullptr ? provider_view(name) : Json();
  for (const char* key : {"preset", "dialect", "base_url", "api_key_env", "model"}) {
    // A form sends back what it was shown, which may be a default or be masked.
    if (given[key].exists() && member(shown, key) != given[key].text()) {
      set_or_erase(entry, key, given[key].text());
    }
  }
  if (text_member(entry, "base_url").find("[hidden]") != std::string::npos) {
    throw bad_input("invalid_value", "give the whole base_url again, with what is shown as [hidden]");
  }
  return entry;
}

void ModelSetup::save_provider(const std::string& name, const Json& change) const {
  const auto document = config::Document::parse(platform::read_file(m_file).value_or(""), m_file);
  Json entry = changed_entry(name, config::Field(document)["providers"][lower(name)].json(), change);
  const models::Provider after = provider_from(name, entry, config::with_key_file(m_environment, m_file));
  const auto change_document = config::Document::of(change);
  const config::Field key = config::Field(change_document)["key"];
  config::check_key(key.text());

  const models::Provider* before = provider_if_any(name);
  if (before != nullptr && before->base_url != after.base_url && !after.key.empty() && after.key == before->key &&
      after.key != key.text()) {
    if (!key.exists() || !m_environment.get(after.api_key_env).empty()) {
      throw bad_input("key_required", fmt::format("the key in {} would go to the new address; give it again to confirm "
                                                  "that, or name another variable in api_key_env",
                                                  after.api_key_env));
    }
    config::save_key(m_file, after.api_key_env, "");
  }
  if (entry.empty()) {
    // Only being listed says that a local server may be asked.
    entry = after.is_local() ? Json{{"preset", after.preset}} : Json();
  }
  edit_user_config(m_file, {"providers", lower(name)}, entry);
  if (key.exists()) {
    config::save_key(m_file, after.api_key_env, key.text());
  }
}

void ModelSetup::remove_provider(const std::string& name) const {
  const models::Provider& removed = provider(name);
  edit_user_config(m_file, {"providers", removed.name}, nullptr);
  if (!removed.key.empty() &&
      std::ranges::count(m_catalog.providers(), removed.api_key_env, &models::Provider::api_key_env) == 1) {
    config::save_key(m_file, removed.api_key_env, "");
  }
}

void ModelSetup::save_choices(const Json& change) const {
  const auto document = config::Document::of(change);
  const config::Field given(document);
  given.allow_only({"default", "fallback", "aliases", "roles"});
  update_user_config(m_file, {"models"}, [&](Json models) {
    for (const char* key : {"default", "fallback"}) {
      if (given[key].exists()) {
        set_or_erase(models, key, given[key].text());
      }
    }
    for (const char* key : {"aliases", "roles"}) {
      Json names;
      for (const std::string& name : given[key].keys()) {
        set_or_erase(names, name, given[key][name].text());
      }
      if (given[key].exists()) {
        set_or_erase(models, key, names);
      }
    }
    return models.empty() ? Json() : models;
  });
}

} // namespace agentd::setup
