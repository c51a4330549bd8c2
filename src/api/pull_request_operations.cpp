#include "agentd/api/call.hpp"
#include "agentd/pulls/publish.hpp"
#include "agentd/pulls/sync.hpp"

#include <algorithm>

namespace agentd::api {
namespace {

constexpr int k_most_rounds = 100;

Json list_pull_requests(Call& call, store::Reader& reader) {
  const std::string run_id = reader.run(call.text("run")).id;
  Json items = Json::array();
  std::optional<pulls::State> state;
  for (const pulls::Pull& pull : pulls::pulls_of(reader, run_id)) {
    items.push_back(pulls::view_of(pull));
    state = std::max(state.value_or(pull.state), pull.state);
  }
  return {{"run_id", run_id}, {"state", state}, {"items", items}, {"next_cursor", nullptr}};
}

Json stored_pull_requests(Call& call) {
  return call.read([&](store::Reader& reader) { return list_pull_requests(call, reader); });
}

Json open_pull_requests(Call& call) {
  pulls::publish(call.engine, call.text("run"),
                 {.remote = call.text("remote"),
                  .repo = call.text("repo"),
                  .base = call.text("base"),
                  .branch = call.text("branch"),
                  .title = call.text("title"),
                  .per_worker = call.flag("per_worker"),
                  .draft = call.flag("draft"),
                  .unverified = call.flag("unverified"),
                  .include_base = call.flag("include_base")},
                 call.environment(), call.request.stop);
  return stored_pull_requests(call);
}

Json sync_pull_requests(Call& call) {
  const std::int64_t rounds = call.integer("max_rounds", 0);
  if (rounds < 0 || rounds > k_most_rounds) {
    throw bad_input("invalid_argument", fmt::format(R"("max_rounds" must be from 0 to {})", k_most_rounds));
  }
  pulls::sync(call.engine, call.text("run"),
              call.has("max_rounds") ? std::optional(static_cast<int>(rounds)) : std::nullopt, call.environment(),
              call.request.stop);
  return stored_pull_requests(call);
}

} // namespace

std::vector<Operation> pull_request_operations() {
  return {
      {.name = "open_pull_requests",
       .summary = "Push a delivered run and open its pull request, through gh. Again, it pushes only what is new.",
       .route = "POST /runs/{run}/pull-requests",
       .parameters = {run_parameter(),
                      {"per_worker", Type::boolean, "One branch and pull request for each Worker."},
                      {"draft", Type::boolean, "Open it as a draft."},
                      {"title", Type::text, "By default the run's."},
                      {"base", Type::text, "The branch to merge into; by default the one that the run started from."},
                      {"branch", Type::text, "The branch's name on the remote; by default agentd/RUN."},
                      {"remote", Type::text, "The git remote to push to."},
                      {"repo", Type::text, "[HOST/]OWNER/NAME, where the pull request is opened."},
                      {"unverified", Type::boolean, "Push although nothing verified the result."},
                      {"include_base", Type::boolean, "Also publish commits that the run started from."}},
       .reply = "PullRequests",
       .handler = open_pull_requests},
      {.name = "list_pull_requests",
       .summary = "A run's pull requests as they were last seen.",
       .route = "GET /runs/{run}/pull-requests",
       .parameters = {run_parameter()},
       .reply = "PullRequests",
       .handler = list_pull_requests},
      {.name = "sync_pull_requests",
       .summary = "One step of a watch: push finished rework, or turn failed checks and comments into findings.",
       .route = "POST /runs/{run}/pull-requests/sync",
       .parameters = {run_parameter(),
                      {"max_rounds", Type::integer, "Of rework for a pull request, in all; by default the run's."}},
       .reply = "PullRequests",
       .handler = sync_pull_requests},
  };
}

} // namespace agentd::api
