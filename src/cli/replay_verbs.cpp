#include "agentd/cli/divergence.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/store/reader.hpp"
#include "agentd/util/json.hpp"

namespace agentd::cli {
namespace {

Json start(Invocation& invocation) {
  const std::string named = invocation.value("RUN");
  Json body = {{"from", invocation.value("from")}};
  std::string path = "/replays";
  if (named.empty() || store::run_number(named) > 0) {
    path = run_path(run_to_show(invocation, named)) + "/replay";
  } else {
    const fs::path bundle = fs::absolute(invocation.file(named));
    if (!fs::exists(bundle)) {
      throw bad_input("not_a_bundle", fmt::format("\"{}\" is neither a run, such as r1, nor a bundle's folder", named));
    }
    const bool is_inside = contains({"trace.json", "manifest.json"}, bundle.filename().string());
    body["bundle"] = fs::canonical(is_inside ? bundle.parent_path() : bundle).string();
    invocation.outside = Outside::creates;
  }
  return invocation.link().call("POST", path, dump_json(body), daemon::WithEnvironment::yes);
}

/// Its status alone says nothing: it fails and waits wherever the original did.
Json await_verdict(daemon::Link& link, Json run) {
  const std::string path = run_path(run["id"]) + "/wait?timeout=";
  while (run["replay"]["status"] == "replaying" || (run["replay"]["status"] != "live" && run["status"] == "running")) {
    run = link.get(path + (run["replay"]["from"] == "" ? "30" : "1"));
  }
  return run;
}

ExitCode replay(Invocation& invocation) {
  const Json started = start(invocation);
  const std::string id = started["id"];
  const std::string original =
      (started["replay"]["from_bundle"] == true ? "the bundle's " : "") + text_member(started["replay"], "of");
  tell(printable_line(fmt::format("{} replays {}.", id, original)));
  const Json verdict = await_verdict(invocation.link(), started)["replay"];
  if (verdict["status"] == "live") {
    tell(printable_line(fmt::format("{} goes on live from {}.", id, text_member(verdict, "from"))));
    return follow_and_print(invocation, id, std::nullopt);
  }
  const Json run = fetch_run(invocation.link(), id);
  tell_notes(run["warnings"]);
  if (verdict["status"] == "identical") {
    invocation.print(run, fmt::format("{} is identical to {}: {}, {}.", id, original,
                                      count_of(run["tasks"].size(), is_chat(run) ? "turn" : "task"),
                                      text_member(run, "status")));
    return ExitCode::success;
  }
  const std::string text =
      fmt::format("{} (+) diverged from {} (-): {}", id, original, trim(describe_divergence(verdict["divergence"])));
  if (invocation.json) {
    tell(text);
  }
  invocation.print(run, text);
  return ExitCode::failed;
}

} // namespace

std::vector<Verb> replay_verbs() {
  return {{"replay",
           "Repeat a run from its recording, with no agent or model; exit 1 if it diverges",
           {{"RUN", "The run, such as r1, or a bundle's folder; by default the newest run"},
            {"--from", "Replay up to where this task started, and go on live"}},
           replay,
           Outside::joins}};
}

} // namespace agentd::cli
