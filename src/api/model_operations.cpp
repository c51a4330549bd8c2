#include "agentd/api/call.hpp"
#include "agentd/models/client.hpp"
#include "agentd/models/provider.hpp"
#include "agentd/setup/model_setup.hpp"

namespace agentd::api {
namespace {

using setup::ModelSetup;

/// The body is read whole because "" means something here, and is dropped from checked arguments.
Json change_in(const Call& call) {
  try {
    return parse_json(call.request.body);
  } catch (const Error& error) {
    throw bad_input(error.code(), "the body must be a JSON object"); // The parser's message could quote a key.
  }
}

Json list_providers(Call& call) {
  const ModelSetup setup(call.environment());
  Json items = Json::array();
  for (const auto& provider : setup.catalog().providers()) {
    items.push_back(setup.provider_view(provider->name));
  }
  return whole_list(std::move(items));
}

Json save_provider(Call& call) {
  ModelSetup(call.environment()).save_provider(call.text("name"), change_in(call));
  return ModelSetup(call.environment()).provider_view(call.text("name"));
}

Json remove_provider(Call& call) {
  const ModelSetup setup(call.environment());
  setup.remove_provider(call.text("name"));
  return setup.provider_view(call.text("name"));
}

Json list_provider_models(Call& call) {
  const ModelSetup setup(call.environment());
  const models::Provider& provider = setup.provider(call.text("name"));
  models::Catalog::require_key(provider);
  Json items = Json::array();
  for (const std::string& name : models::list_models(provider, call.request.stop)) {
    items.push_back({{"id", provider.name + "/" + name}});
  }
  return whole_list(std::move(items));
}

Json get_models(Call& call) {
  return ModelSetup(call.environment()).choices_view();
}

Json save_models(Call& call) {
  ModelSetup(call.environment()).save_choices(change_in(call));
  return get_models(call);
}

Json test_model(Call& call) {
  return ModelSetup(call.environment()).test(call.text("model"), call.request.stop);
}

} // namespace

std::vector<Operation> model_operations() {
  const Parameter name{"name", Type::text, "The provider's name.", true};
  return {
      {.name = "list_providers",
       .summary = "The model providers: those in the user config, then the other presets. None is asked.",
       .route = "GET /providers",
       .reply = "Provider[]",
       .handler = list_providers},
      {.name = "save_provider",
       .summary = "Add a provider, or change the given settings of one. Its key is stored and never comes back.",
       .route = "PUT /providers/{name}",
       .parameters = {name},
       .body = "ProviderChange",
       .reply = "Provider",
       .handler = save_provider},
      {.name = "remove_provider",
       .summary = "Remove a provider's settings, and its stored key unless another provider uses that.",
       .route = "DELETE /providers/{name}",
       .parameters = {name},
       .reply = "Provider",
       .handler = remove_provider},
      {.name = "list_provider_models",
       .summary = "Ask a provider which models it has.",
       .route = "GET /providers/{name}/models",
       .parameters = {name},
       .reply = "ProviderModel[]",
       .handler = list_provider_models},
      {.name = "get_models",
       .summary = "The default and fallback models, the aliases and the models of roles.",
       .route = "GET /models",
       .reply = "ModelChoices",
       .handler = get_models},
      {.name = "save_models",
       .summary = "Change the given ones of the default, the fallback, the aliases and the roles.",
       .route = "PUT /models",
       .body = "ModelChoicesChange",
       .reply = "ModelChoices",
       .handler = save_models},
      {.name = "test_model",
       .summary = "Ask a model for one word, without retries, and say how that went.",
       .route = "POST /models/test",
       .parameters = {{"model", Type::text, "PROVIDER/NAME, an alias or a provider; else the default model."}},
       .reply = "ModelTest",
       .handler = test_model},
  };
}

} // namespace agentd::api
