#include "agentd/models/provider.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::models {
namespace {

using config::Dialect;
using config::Preset;

struct Usual {
  std::string base_url;
  std::string base_url_variable;
  Strings key_variables;
  std::int64_t context_window = 32'768; ///< Too small costs an early summary, and too large a refused call.
  std::string preferred = "()";         ///< A pattern for the default model, whose group is its version.
};

const std::map<Preset, Usual>& presets() {
  static const std::map<Preset, Usual> table = {
      {Preset::none, {}},
      {Preset::anthropic,
       {"https://api.anthropic.com/v1", "ANTHROPIC_BASE_URL", {"ANTHROPIC_API_KEY"}, 200'000, "().*sonnet.*"}},
      {Preset::openai,
       {"https://api.openai.com/v1", "OPENAI_BASE_URL", {"OPENAI_API_KEY"}, 128'000, R"(gpt-(\d+(?:\.\d+)?)o?)"}},
      {Preset::deepseek,
       {"https://api.deepseek.com", "DEEPSEEK_BASE_URL", {"DEEPSEEK_API_KEY"}, 128'000, "().*(?:chat|flash)"}},
      {Preset::gemini,
       {"https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_BASE_URL",
        {"GEMINI_API_KEY", "GOOGLE_API_KEY"},
        200'000,
        R"(gemini-(\d+(?:\.\d+)?)-flash)"}},
      {Preset::ollama, {"http://127.0.0.1:11434/v1", "OLLAMA_HOST", {}, 4096}},
      {Preset::llamacpp, {"http://127.0.0.1:8080/v1", "LLAMACPP_BASE_URL", {"LLAMA_API_KEY"}, 16'384}}};
  return table;
}

/// OLLAMA_HOST is also where the server listens, so it may be as little as "0.0.0.0" or ":11434".
std::string url_from_host(std::string host, Preset preset) {
  static const RE2 without_port(R"(^([^:/]+|\[[^\]]*\])(/|$))");
  static const RE2 any_address(R"(//(?:0\.0\.0\.0)?([:/]))");
  if (host.find("://") == std::string::npos) {
    if (preset == Preset::ollama) {
      RE2::Replace(&host, without_port, R"(\1:11434\2)");
    }
    host.insert(0, "http://");
  }
  RE2::Replace(&host, any_address, R"(//127.0.0.1\1)");
  return host;
}

/// People leave out the "/v1" where a provider's own tools do, and some give a whole route.
std::string normal_base_url(const Provider& provider) {
  static const RE2 route(R"((?:/chat/completions|/messages)?/*$)");
  std::string url = provider.base_url.substr(0, provider.base_url.find('?'));
  const std::string query = provider.base_url.substr(url.size());
  RE2::Replace(&url, route, "");
  const bool lacks_version = (provider.dialect == Dialect::anthropic || provider.is_local()) && !url.ends_with("/v1");
  return url + (lacks_version ? "/v1" : "") + query;
}

std::string own_key_variable(const std::string& name) {
  return upper("AGENTD_" + replace_all(name, "-", "_") + "_KEY");
}

void find_key(Provider& provider, const Usual& usual) {
  // A preset's key is not sent to an address from the user config, unless `api_key_env` there says so.
  const bool is_at_home = provider.base_url.empty() || normal_base_url(provider) == usual.base_url;
  provider.needs_key = !provider.api_key_env.empty() || (is_at_home && !provider.is_local());
  const Strings variables = !provider.api_key_env.empty()                ? Strings{provider.api_key_env}
                            : is_at_home && !usual.key_variables.empty() ? usual.key_variables
                                                                         : Strings{own_key_variable(provider.name)};
  const auto set =
      std::ranges::find_if(variables, [&](const auto& name) { return !provider.environment->get(name).empty(); });
  provider.api_key_env = set != variables.end() ? *set : variables.front();
  provider.key = trim(provider.environment->get(provider.api_key_env));
}

std::shared_ptr<const Provider> completed(Provider provider) {
  const Usual& usual = presets().at(provider.preset);
  const platform::Environment& environment = *provider.environment;
  provider.dialect =
      provider.dialect.value_or(provider.preset == Preset::anthropic ? Dialect::anthropic : Dialect::openai);
  provider.output_limit = provider.output_limit.value_or(
      provider.preset == Preset::openai ? config::OutputLimit::max_completion_tokens : config::OutputLimit::max_tokens);
  find_key(provider, usual);
  if (provider.base_url.empty()) {
    const std::string given(trim(environment.get(usual.base_url_variable)));
    provider.base_url = given.empty()         ? usual.base_url
                        : provider.is_local() ? url_from_host(given, provider.preset)
                                              : given;
    provider.base_url_variable = given.empty() ? "" : usual.base_url_variable;
  }
  provider.base_url = normal_base_url(provider);
  if (provider.context_window == 0 && provider.preset == Preset::ollama) {
    provider.context_window = std::strtoll(environment.get("OLLAMA_CONTEXT_LENGTH").c_str(), nullptr, 10);
  }
  provider.context_window = provider.context_window > 0 ? provider.context_window : usual.context_window;
  return std::make_shared<Provider>(std::move(provider));
}

} // namespace

void Provider::add_keys_to(Secrets& secrets) const {
  static const RE2 in_address("://[^:/]*:([^/]*)@|(?i)[?&][^=&]*(?:key|token|secret|sig|code|auth|pass)[^=&]*=([^&]*)");
  re2::StringPiece rest(base_url);
  for (std::string password, value; RE2::FindAndConsume(&rest, in_address, &password, &value);) {
    secrets.add(password + value);
  }
  secrets.add(key);
}

platform::WebRequest Provider::request_to(const std::string& route, const std::stop_token& stop) const {
  platform::WebRequest request{
      .url = base_url, .environment = *environment, .silence_timeout = silence_timeout, .stop = stop};
  request.url.insert(std::min(base_url.find('?'), base_url.size()), route);
  if (dialect == Dialect::anthropic) {
    request.headers["anthropic-version"] = "2023-06-01";
  }
  if (!key.empty() && dialect == Dialect::anthropic) {
    request.headers["x-api-key"] = key;
  } else if (!key.empty()) {
    request.headers["authorization"] = "Bearer " + key;
  }
  return request;
}

std::string Provider::usual_among(const Strings& names) const {
  static const RE2 not_for_chat("(?i)embed|rerank|whisper|tts|audio|realtime|transcribe|image|dall-e|moderation");
  const RE2 preferred(presets().at(preset).preferred);
  std::string best;
  double best_rank = -1;
  for (const std::string& name : names) {
    std::string version;
    const double rank = RE2::FullMatch(name, preferred, &version) ? 1 + std::strtod(version.c_str(), nullptr) : 0;
    if (rank > best_rank && !RE2::PartialMatch(name, not_for_chat)) {
      best = name;
      best_rank = rank;
    }
  }
  return best;
}

std::vector<std::shared_ptr<const Provider>> all_providers(const config::ModelSettings& settings,
                                                           const platform::Environment& environment) {
  const auto shared = std::make_shared<const platform::Environment>(environment);
  std::vector<std::shared_ptr<const Provider>> providers;
  const auto add = [&](const config::ProviderSettings& given, bool is_listed) {
    Provider provider{given};
    provider.is_listed = is_listed;
    provider.environment = shared;
    providers.push_back(completed(std::move(provider)));
  };
  for (const config::ProviderSettings& listed : settings.providers) {
    add(listed, true);
  }
  for (const auto& [preset, usual] : presets()) {
    if (preset != Preset::none &&
        std::ranges::count(settings.providers, name_of(preset), &config::ProviderSettings::name) == 0) {
      add({.name = name_of(preset), .preset = preset}, false);
    }
  }
  return providers;
}

Strings preset_key_variables() {
  Strings variables;
  for (const auto& [preset, usual] : presets()) {
    append_new(variables, usual.key_variables);
  }
  return variables;
}

std::string masked_url(std::string url) {
  static const RE2 user("://[^?]*@");
  static const RE2 query(R"(\?.*)");
  RE2::Replace(&url, user, "://[hidden]@");
  RE2::Replace(&url, query, "?[hidden]");
  return url;
}

} // namespace agentd::models
