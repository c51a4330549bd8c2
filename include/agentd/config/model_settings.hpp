#pragma once

#include "agentd/config/user_config.hpp"

namespace agentd::config {

class Field;

/// OpenAI Chat Completions, or Anthropic Messages.
enum class Dialect { openai, anthropic };
constexpr auto enum_names(Dialect /*unused*/) {
  return std::array{"openai", "anthropic"};
}

/// The providers whose addresses, variables and quirks agentd knows, in the order in which it prefers them.
enum class Preset { none, anthropic, openai, deepseek, gemini, ollama, llamacpp };
constexpr auto enum_names(Preset /*unused*/) {
  return std::array{"none", "anthropic", "openai", "deepseek", "gemini", "ollama", "llamacpp"};
}

/// What OpenAI's dialect calls the limit on output.
enum class OutputLimit { max_tokens, max_completion_tokens };
constexpr auto enum_names(OutputLimit /*unused*/) {
  return std::array{"max_tokens", "max_completion_tokens"};
}

/// What is not set is left to the preset.
struct ProviderSettings {
  std::string name;
  Preset preset = Preset::none;
  std::optional<Dialect> dialect;
  std::string base_url;
  std::string api_key_env;
  std::string model; ///< The one that the provider's name alone stands for.
  std::optional<OutputLimit> output_limit;
  std::int64_t context_window = 0;
  Millis silence_timeout{600'000};
  std::string script; ///< In an evaluation's own config: the id of the player that answers in place of a server.
};

struct ModelTraits {
  std::int64_t context_window = 0;
  int max_output_tokens = 0;
  std::string reasoning;
  std::optional<Prices> prices;
};

/// The user config's `providers` and `models`.
struct ModelSettings {
  std::vector<ProviderSettings> providers;
  std::string default_model;
  std::string fallback;
  std::map<std::string, std::string> aliases;
  std::map<std::string, std::string> roles;
  std::map<std::string, ModelTraits> traits; ///< By "provider/name", in lower case.
  int retries = 2;
};

ModelSettings read_model_settings(const Field& root);
Prices prices_in(const Field& field);

/// As `Sampling::reasoning`.
std::string reasoning_in(const Field& field);

} // namespace agentd::config
