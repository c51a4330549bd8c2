#include "agentd/config/model_settings.hpp"

#include "agentd/config/field.hpp"
#include "agentd/core/card.hpp"

#include <re2/re2.h>

namespace agentd::config {
namespace {

constexpr std::int64_t k_script_window = 200'000;

std::int64_t read_window(const Field& field) {
  const double tokens = field.amount(0);
  if (field.has_value() && (tokens < 256 || tokens > 1e9)) {
    field.fail("invalid_value", "a context window is a number of tokens, such as 32768 or 200k, from 256 to 1000M");
  }
  return static_cast<std::int64_t>(tokens);
}

template <NamedEnum Enum>
std::optional<Enum> read_choice(const Field& field, std::string_view what) {
  return field.text().empty() ? std::nullopt : std::optional(field.choice(what, Enum{}));
}

// No message repeats a value: it may be a key in the wrong place.
ProviderSettings read_provider(const Field& field, const std::string& name) {
  static const RE2 plain_name(R"([a-z][a-z0-9_-]{0,39})");
  static const RE2 url(R"((?i)https?://[^\s/?#]+[^\s#]*)");
  static const RE2 variable(R"(([A-Z_][A-Z0-9_]*|[a-z_]+)?)");
  if (const Field key = field.either({"api_key", "key"}); key.exists()) {
    key.fail("unknown_key", fmt::format("keys are not kept in this file; use `agentd models key {}`", name));
  }
  if (const Field script = field["script"]; script.exists()) {
    field.allow_only({"script"});
    return {.name = name, .base_url = "script:", .context_window = k_script_window, .script = script.text()};
  }
  field.allow_only(
      {"preset", "dialect", "base_url", "api_key_env", "model", "output_limit", "context_window", "silence_timeout"});
  ProviderSettings provider{.name = name,
                            .preset = field["preset"].choice("preset", from_name<Preset>(name).value_or(Preset::none)),
                            .dialect = read_choice<Dialect>(field["dialect"], "dialect"),
                            .base_url = field["base_url"].text(),
                            .api_key_env = field["api_key_env"].text(),
                            .model = field["model"].text(),
                            .output_limit = read_choice<OutputLimit>(field["output_limit"], "output limit"),
                            .context_window = read_window(field["context_window"])};
  provider.silence_timeout = field["silence_timeout"].duration(provider.silence_timeout);
  if (!RE2::FullMatch(name, plain_name)) {
    field.fail("invalid_value",
               R"(a provider's name starts with a letter, and has up to 40 letters, digits, "-" and "_")");
  }
  if (provider.base_url.empty() ? provider.preset == Preset::none : !RE2::FullMatch(provider.base_url, url)) {
    field.fail("invalid_value",
               fmt::format(R"(the provider "{}" needs a "base_url" that starts with http:// or https://)", name));
  }
  if (!RE2::FullMatch(provider.api_key_env, variable)) {
    field["api_key_env"].fail("invalid_value",
                              "this must be the name of a variable, such as MY_API_KEY, and not the key");
  }
  return provider;
}

/// Reads names of models, and refuses those that can lead to no provider.
class NameReader {
public:
  explicit NameReader(const ModelSettings& settings) : m_settings(settings), m_providers(names_of<Preset>()) {
    m_providers.erase(m_providers.begin());
    for (const ProviderSettings& provider : settings.providers) {
      append_new(m_providers, {provider.name});
    }
  }

  std::string without_alias(const Field& place, const std::string& model) const {
    const std::string provider = lower(model.substr(0, model.find('/')));
    if (!contains(m_providers, provider)) {
      place.fail("unknown_provider",
                 "a model is written PROVIDER/NAME: " + unknown_name("provider", provider, m_providers));
    }
    return model;
  }

  std::string read(const Field& field) const {
    const std::string model = field.text();
    return model.empty() || m_settings.aliases.contains(lower(model)) ? model : without_alias(field, model);
  }

private:
  const ModelSettings& m_settings;
  Strings m_providers;
};

ModelTraits read_traits(const Field& field) {
  field.allow_only({"context_window", "max_output_tokens", "reasoning", "prices"});
  return {read_window(field["context_window"]), field["max_output_tokens"].integer(1, 1'000'000, 0),
          reasoning_in(field["reasoning"]),
          field["prices"].has_value() ? std::optional(prices_in(field["prices"])) : std::nullopt};
}

std::map<std::string, std::string> read_roles(const Field& field, const NameReader& names) {
  Strings known = {"chat", "summary"};
  for (const std::string& role : names_of<core::Role>()) {
    known.push_back(lower(role));
  }
  field.allow_only(known);
  std::map<std::string, std::string> roles;
  for (const std::string& role : known) {
    if (!field[role].text().empty()) {
      roles[role] = names.read(field[role]);
    }
  }
  return roles;
}

} // namespace

Prices prices_in(const Field& field) {
  field.allow_only({"input", "cached_input", "output"});
  if (!field["input"].has_value() || !field["output"].has_value()) {
    field.fail("invalid_value", R"("prices" needs "input" and "output", in USD for a million tokens)");
  }
  const double input = field["input"].amount(0);
  return {input, field["cached_input"].amount(input), field["output"].amount(0)};
}

std::string reasoning_in(const Field& field) {
  const Strings efforts = {"none", "minimal", "low", "medium", "high", "xhigh", "max", "adaptive"};
  std::string value = lower(field.text());
  if (value == "off" || value == "false") {
    return "none";
  }
  if (!value.empty() && std::isdigit(static_cast<unsigned char>(value.front())) != 0) {
    return std::to_string(field.integer(1024, 1'000'000, 0));
  }
  if (!value.empty() && !contains(efforts, value)) {
    field.fail("invalid_value", unknown_name("reasoning setting", value, efforts));
  }
  return value;
}

ModelSettings read_model_settings(const Field& root) {
  ModelSettings settings;
  for (const std::string& name : root["providers"].keys()) {
    settings.providers.push_back(read_provider(root["providers"][name], lower(name)));
  }
  const Field models = root["models"];
  models.allow_only({"default", "fallback", "aliases", "roles", "settings", "retries"});
  const NameReader names(settings);
  for (const std::string& alias : models["aliases"].keys()) {
    const Field field = models["aliases"][alias];
    if (trim(alias).empty() || alias.find('/') != std::string::npos) {
      field.fail("invalid_value", R"(an alias is a name without "/")");
    }
    settings.aliases[lower(alias)] = names.without_alias(field, field.text());
  }
  settings.default_model = names.read(models["default"]);
  settings.fallback = names.read(models["fallback"]);
  settings.roles = read_roles(models["roles"], names);
  for (const std::string& model : models["settings"].keys()) {
    const Field field = models["settings"][model];
    const std::string id = lower(settings.aliases.contains(lower(model)) ? settings.aliases[lower(model)] : model);
    if (id.find('/') == std::string::npos) {
      field.fail("invalid_value", "settings are for one model, written PROVIDER/NAME");
    }
    settings.traits[id] = read_traits(field);
  }
  settings.retries = models["retries"].integer(0, 10, settings.retries);
  return settings;
}

} // namespace agentd::config
