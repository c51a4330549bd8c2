#include "agentd/models/catalog.hpp"

#include "agentd/models/client.hpp"
#include "agentd/models/provider.hpp"
#include "agentd/util/log.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <mutex>

namespace agentd::models {
namespace {

constexpr std::size_t k_longest_name = 300;
constexpr const char* k_how_to_add =
    "no model is set up. Set OPENAI_API_KEY, ANTHROPIC_API_KEY, DEEPSEEK_API_KEY or GEMINI_API_KEY, or store a key "
    "with `agentd models key PROVIDER`; for a local model, set AGENTD_MODEL=ollama/NAME or AGENTD_MODEL=llamacpp";

std::string provider_in(const std::string& model) {
  return lower(model.substr(0, model.find('/')));
}

/// Kept while the process lives, so that a conversation's model does not change with the list.
std::string usual_model(const Provider& provider, const std::stop_token& stop) {
  static std::mutex mutex;
  static std::map<Strings, std::string> known;
  const Strings identity = {provider.name, provider.base_url, provider.key};
  if (const std::lock_guard lock(mutex); known.contains(identity)) {
    return known[identity];
  }
  const std::string name = provider.usual_among(list_models(provider, stop));
  if (name.empty()) {
    throw bad_input("no_model",
                    fmt::format("{0} lists no model to chat with; name one as {0}/NAME{1}", provider.name,
                                provider.preset == config::Preset::ollama ? ", after `ollama pull NAME`" : ""));
  }
  const std::lock_guard lock(mutex);
  return known[identity] = name;
}

} // namespace

Catalog::Catalog(const config::UserConfig& user, const platform::Environment& environment)
    : m_settings(user.models ? user.models : std::make_shared<config::ModelSettings>()),
      m_providers(all_providers(*m_settings, environment)) {}

std::shared_ptr<const Provider> Catalog::provider(const std::string& name) const {
  Strings names;
  for (const auto& provider : m_providers) {
    if (provider->name == lower(name)) {
      return provider;
    }
    names.push_back(provider->name);
  }
  throw bad_input("unknown_provider", unknown_name("provider", name, names) + " (a model is written PROVIDER/NAME)");
}

void Catalog::require_key(const Provider& provider) {
  if (provider.lacks_key()) {
    throw bad_input("no_model", fmt::format("{0} has no key; set {1}, or store one with `agentd models key {0}`",
                                            provider.name, provider.api_key_env));
  }
}

std::string Catalog::without_alias(const std::string& written) const {
  const auto alias = m_settings->aliases.find(lower(trim(written)));
  return alias != m_settings->aliases.end() ? alias->second : std::string(trim(written));
}

bool Catalog::is_ready(const Provider& provider) const {
  Strings named = {provider.environment->get("AGENTD_MODEL"), m_settings->default_model, m_settings->fallback};
  for (const auto& [role, model] : m_settings->roles) {
    named.push_back(model);
  }
  const auto is_of_it = [&](const std::string& model) { return provider_in(without_alias(model)) == provider.name; };
  return !provider.lacks_key() && (provider.needs_key || provider.is_listed || !provider.base_url_variable.empty() ||
                                   std::ranges::any_of(named, is_of_it));
}

std::string Catalog::default_name() const {
  const std::string variable(trim(m_providers.front()->environment->get("AGENTD_MODEL")));
  if (!variable.empty() || !m_settings->default_model.empty()) {
    return variable.empty() ? m_settings->default_model : variable;
  }
  auto first = std::ranges::find_if(m_providers, [&](const auto& provider) { return is_ready(*provider); });
  if (first == m_providers.end()) {
    // Naming it leads to a message about the key that it lacks.
    first = std::ranges::find_if(m_providers, &Provider::is_listed);
  }
  return first == m_providers.end() ? "" : (*first)->name;
}

std::string Catalog::name_for(const config::AgentProfile& agent, const std::string& role,
                              const std::string& named) const {
  const std::string for_role = m_settings->roles.contains(role) ? m_settings->roles.at(role) : "";
  for (const std::string& name : {role == "summary" ? for_role : "", named, agent.model, for_role}) {
    if (!name.empty()) {
      return name;
    }
  }
  return default_name();
}

std::string Catalog::resolve(const std::string& written) const {
  const std::string model = without_alias(written);
  if (model.empty() || model.size() > k_longest_name || printable_line(model) != model) {
    throw bad_input("no_model", model.empty() ? k_how_to_add
                                              : fmt::format("a model's name is one short line, of at most {} bytes",
                                                            k_longest_name));
  }
  const auto found = provider(provider_in(model));
  require_key(*found);
  const std::string name = model.size() > found->name.size() + 1 ? model.substr(found->name.size() + 1) : found->model;
  return name.empty() ? found->name : found->name + "/" + name;
}

std::string Catalog::obstacle(const config::AgentProfile& agent, const std::string& role,
                              const std::string& named) const {
  try {
    resolve(name_for(agent, role, named));
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

Model Catalog::find(const std::string& written, const std::stop_token& stop) const {
  std::string id = resolve(written);
  const auto found = provider(provider_in(id));
  if (id == found->name) {
    id += "/" + usual_model(*found, stop);
  }
  const auto known = m_settings->traits.find(lower(id));
  const config::ModelTraits traits = known != m_settings->traits.end() ? known->second : config::ModelTraits{};
  // Ollama also passes calls on to its paid service, for models with such names.
  const bool is_free = (found->is_local() && !id.ends_with("cloud")) || !found->script.empty();
  return {.provider = found,
          .id = id,
          .context_window = traits.context_window > 0 ? traits.context_window : found->context_window,
          .prices = !traits.prices && is_free ? config::Prices{} : traits.prices,
          .sampling = {.max_output_tokens = traits.max_output_tokens, .reasoning = traits.reasoning},
          .retries = m_settings->retries};
}

bool Catalog::is_own_model(const Model& model, const config::AgentProfile& agent, const std::string& role) const {
  const std::string own = without_alias(name_for(agent, role == "summary" ? "chat" : role, ""));
  return lower(own) == lower(model.id) || (lower(own) == model.provider->name &&
                                           (model.provider->model.empty() || model.provider->model == model.name()));
}

std::vector<Model> Catalog::choose(const config::AgentProfile& agent, const std::string& role, const std::string& named,
                                   const std::stop_token& stop) const {
  Strings names = {resolve(name_for(agent, role, named))};
  const bool has_own = agent.builtin && !agent.builtin->fallback_model.empty();
  if (const std::string fallback = has_own ? agent.builtin->fallback_model : m_settings->fallback; !fallback.empty()) {
    names.push_back(fallback);
  }
  std::vector<Model> models;
  std::exception_ptr first_failure;
  for (const std::string& name : names) {
    try {
      Model model = find(name, stop);
      model.role = role;
      if (agent.prices && is_own_model(model, agent, role)) {
        model.prices = agent.prices;
      }
      if (models.empty() || models.front().id != model.id) {
        models.push_back(std::move(model));
      }
    } catch (const Error& error) {
      log::error(fmt::format("the model {} cannot be used: {}", name, error.what()));
      first_failure = first_failure ? first_failure : std::current_exception();
    }
  }
  if (models.empty()) {
    std::rethrow_exception(first_failure);
  }
  return models;
}

void Catalog::add_keys_to(Secrets& secrets) const {
  for (const auto& provider : m_providers) {
    provider->add_keys_to(secrets);
  }
  for (const std::string& variable : preset_key_variables()) {
    secrets.add(std::string(trim(m_providers.front()->environment->get(variable))));
  }
}

Strings key_variables(const config::UserConfig& user) {
  Strings variables = preset_key_variables();
  const Catalog catalog(user, {});
  for (const auto& provider : catalog.providers()) {
    append_new(variables, {provider->api_key_env});
  }
  return variables;
}

} // namespace agentd::models
