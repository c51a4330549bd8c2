#include "agentd/cli/terminal.hpp"
#include "agentd/cli/verb.hpp"
#include "agentd/config/key_file.hpp"
#include "agentd/models/client.hpp"
#include "agentd/models/provider.hpp"
#include "agentd/setup/effective_settings.hpp"
#include "agentd/setup/model_setup.hpp"
#include "agentd/util/json.hpp"

#include <future>

#include <unistd.h>

namespace agentd::cli {
namespace {

using platform::Environment;
using setup::ModelSetup;

constexpr std::size_t k_max_key_input = 16U << 10U;
constexpr const char* k_how_to_price =
    "Costs are unknown until a model has prices. In the user config, in USD for a million tokens:\n"
    "  models: {settings: {PROVIDER/NAME: {prices: {input: 1, cached_input: 0.1, output: 5}}}}\n";

ExitCode show_config(Invocation& invocation) {
  const fs::path file = config::user_config_file(Environment::current());
  Json settings = Json::array();
  std::vector<Strings> rows = {{"SETTING", "VALUE", "FROM"}};
  for (const auto& [name, setting] : setup::effective_settings(Environment::current())) {
    settings.push_back({{"name", name}, {"value", setting.value}, {"origin", setting.origin}});
    rows.push_back({name, fit_width(printable_line(setting.value), 70), setting.origin});
  }
  invocation.print(
      {{"ok", true}, {"file", file.string()}, {"key_file", config::key_file(file).string()}, {"settings", settings}},
      fmt::format("Settings: {}\nKeys:     {}\n\n{}", file.string(), config::key_file(file).string(), table(rows)));
  return ExitCode::success;
}

/// A provider's view, with its models if it is ready or has been asked for by name.
Json provider_with_models(const ModelSetup& setup, const models::Provider& provider, bool is_named) {
  Json view = setup.provider_view(provider.name);
  view.update({{"models", Json::array()}, {"problem", ""}});
  if (!is_named && !setup.catalog().is_ready(provider)) {
    return view;
  }
  try {
    models::Catalog::require_key(provider);
    const Strings names = models::list_models(provider, {});
    const std::string usual = provider.model.empty() ? provider.usual_among(names) : provider.model;
    for (const std::string& name : names) {
      const models::Model model = setup.catalog().find(provider.name + "/" + name, {});
      const auto& prices = model.prices;
      view["models"].push_back(
          {{"id", model.id},
           {"usual", name == usual},
           {"context_window", model.context_window},
           {"prices",
            prices ? Json{{"input", prices->input}, {"cached_input", prices->cached_input}, {"output", prices->output}}
                   : Json()}});
    }
  } catch (const Error& error) {
    view["problem"] = error.what();
  }
  return view;
}

std::string describe_providers(const Json& providers) {
  std::vector<Strings> rows = {{"PROVIDER", "ADDRESS", "STATE"}};
  std::vector<Strings> models = {{"MODEL", "WINDOW", "USD IN/OUT", ""}};
  bool lacks_prices = false;
  for (const Json& provider : providers) {
    const std::string state = provider["problem"] != ""       ? text_member(provider, "problem")
                              : provider["ready"] == true     ? "ready"
                              : provider["needs_key"] == true ? "needs " + text_member(provider, "api_key_env")
                                                              : "not set up";
    rows.push_back({text_member(provider, "name"), text_member(provider, "base_url"), state});
    for (const Json& model : provider["models"]) {
      const Json& prices = model["prices"];
      lacks_prices = lacks_prices || prices.is_null();
      models.push_back({text_member(model, "id"), dump_json(model["context_window"]),
                        prices.is_null() ? "unknown" : dump_json(prices["input"]) + " / " + dump_json(prices["output"]),
                        model["usual"] == true ? "what \"" + text_member(provider, "name") + "\" stands for" : ""});
    }
  }
  return table(rows) + (models.size() > 1 ? "\n" + table(models) : "") +
         (lacks_prices ? std::string("\n") + k_how_to_price : "");
}

std::string describe_choices(const Json& choices) {
  std::vector<Strings> rows = {
      {"default", text_member(choices, choices["obstacle"] == "" ? "effective_default" : "obstacle")}};
  if (choices["fallback"] != "") {
    rows.push_back({"fallback", text_member(choices, "fallback")});
  }
  for (const auto& [map, label] : {std::pair("roles", "role "), std::pair("aliases", "alias ")}) {
    for (const auto& [name, model] : choices[map].items()) {
      rows.push_back({label + name, model.get<std::string>()});
    }
  }
  return table(rows);
}

ExitCode list(Invocation& invocation, const ModelSetup& setup, const std::string& name) {
  const auto providers = name.empty() ? setup.catalog().providers() : std::vector{setup.catalog().provider(name)};
  std::vector<std::future<Json>> answers;
  for (const auto& provider : providers) {
    answers.push_back(
        std::async(std::launch::async, [&] { return provider_with_models(setup, *provider, !name.empty()); }));
  }
  Json result = setup.choices_view();
  result["ok"] = true;
  for (auto& answer : answers) {
    result["providers"].push_back(answer.get());
  }
  invocation.print(result, describe_providers(result["providers"]) + "\n" + describe_choices(result));
  return ExitCode::success;
}

ExitCode test(Invocation& invocation, const ModelSetup& setup, const std::string& model) {
  const Json result = setup.test(model, {});
  invocation.print(result,
                   printable_line(result["ok"] == true
                                      ? fmt::format("{} answered in {}.", text_member(result, "model"),
                                                    format_duration(Millis(result["duration_ms"].get<std::int64_t>())))
                                      : "Failed: " + text_member(result, "reason")));
  return result["ok"] == true ? ExitCode::success : ExitCode::failed;
}

std::string read_key(const std::string& variable) {
  std::string text;
  if (is_terminal(stdin)) {
    const char* typed = getpass((variable + ": ").c_str());
    text = typed != nullptr ? typed : "";
  } else if (const auto piped = read_standard_input(k_max_key_input)) {
    text = *piped;
  } else {
    throw bad_input("too_large", fmt::format("standard input has over {} bytes, so it is no key", k_max_key_input));
  }
  return std::string(trim(replace_all(text, k_byte_order_mark, "")));
}

ExitCode store_key(Invocation& invocation, const ModelSetup& setup, const std::string& name) {
  if (name.empty()) {
    throw bad_input("usage", "write it as `agentd models key PROVIDER`, with the key on standard input");
  }
  const std::string variable = setup.provider(name).api_key_env;
  const std::string key = read_key(variable);
  if (key.empty()) {
    throw bad_input("invalid_key", "no key came on standard input");
  }
  const fs::path file = config::user_config_file(Environment::current());
  config::save_key(file, variable, key);
  const bool is_overridden = !Environment::current().get(variable).empty();
  invocation.print(
      {{"ok", true}, {"variable", variable}, {"file", config::key_file(file).string()}, {"overridden", is_overridden}},
      fmt::format("Stored {} in {}.{}", variable, config::key_file(file).string(),
                  is_overridden ? " That variable is also set in your environment, which comes first." : ""));
  return ExitCode::success;
}

ExitCode set_default(Invocation& invocation, const ModelSetup& setup, const std::string& model) {
  if (model.empty()) {
    throw bad_input("usage", "write it as `agentd models default MODEL`");
  }
  setup.save_choices({{"default", model}});
  Json choices = ModelSetup(Environment::current()).choices_view();
  choices["ok"] = true;
  invocation.print(choices, describe_choices(choices));
  return ExitCode::success;
}

ExitCode manage_models(Invocation& invocation) {
  const ModelSetup setup(Environment::current());
  const std::string action = invocation.has("ACTION") ? lower(invocation.value("ACTION")) : "list";
  const std::map<std::string, decltype(&list)> actions = {
      {"list", list}, {"test", test}, {"key", store_key}, {"default", set_default}};
  if (invocation.has("test")) {
    return test(invocation, setup, invocation.value(actions.contains(action) ? "NAME" : "ACTION"));
  }
  if (!actions.contains(action)) {
    throw bad_input("usage", unknown_name("action", action, {"list", "test", "key", "default"}));
  }
  return actions.at(action)(invocation, setup, invocation.value("NAME"));
}

} // namespace

std::vector<Verb> model_verbs() {
  return {
      {"models",
       "List or test the built-in agent's models, store a key, or set the default",
       {{"ACTION", "list [PROVIDER] (the default), test [MODEL], key PROVIDER or default MODEL"},
        {"NAME", "The provider or model. A key is read from standard input"},
        {"--test", "The same as the action test", Takes::nothing}},
       manage_models},
      {"config", "Show your settings as they apply, and where each comes from; keys are hidden", {}, show_config},
  };
}

} // namespace agentd::cli
