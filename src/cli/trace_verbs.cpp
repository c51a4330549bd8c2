#include "agentd/cli/output.hpp"
#include "agentd/cli/output_file.hpp"
#include "agentd/cli/runs.hpp"
#include "agentd/cli/terminal.hpp"
#include "agentd/util/json.hpp"

#include <boost/url/pct_string_view.hpp>

namespace agentd::cli {
namespace {

using daemon::WithEnvironment;

/// What the command line names, whichever of RUN and URL it has left out.
struct Order {
  std::string run;
  std::string url;
  std::string format;
  Json filter = Json::object();

  std::string path(std::string_view rest) const { return fmt::format("{}/trace/{}", run_path(run), rest); }
};

void refuse_mixtures(const Invocation& invocation, const Order& order) {
  Strings modes;
  for (const char* mode : {"export", "otlp", "event", "format"}) {
    if (invocation.has(mode)) {
      modes.push_back(fmt::format("--{}", mode));
    }
  }
  if (modes.size() > 1) {
    throw bad_input("usage", fmt::format("{} do not go together", join(modes, " and ")));
  }
  if (!contains({"text", "json", "otlp"}, order.format)) {
    throw bad_input("usage", unknown_name("format", order.format, {"text", "json", "otlp"}));
  }
  if (!order.url.empty() && !invocation.has("otlp")) {
    throw bad_input("usage", "a URL goes with --otlp, and only one run can be named");
  }
  if (invocation.has("content") && !invocation.has("otlp") && order.format != "otlp") {
    throw bad_input("usage", "--content goes with --otlp or --format otlp; the other forms always have it");
  }
  if (!order.filter.empty() && (invocation.has("export") || invocation.has("event"))) {
    throw bad_input("usage", fmt::format("{} takes no task, --errors or --depth", modes.front()));
  }
}

Order read_order(Invocation& invocation) {
  std::string named = invocation.value("RUN");
  Order order{.url = invocation.value("URL"), .format = lower(invocation.value("format"))};
  if (named.find(':') != std::string::npos) {
    std::swap(named, order.url);
  }
  if (const std::string attached = invocation.value("otlp"); !attached.empty()) {
    if (!order.url.empty()) {
      throw bad_input("usage", "name one run, and one collector");
    }
    order.url = attached;
  }
  if (order.format.empty() || (order.format == "text" && invocation.json)) {
    order.format = invocation.json ? "json" : "text";
  }
  if (const std::size_t slash = named.find('/'); slash != std::string::npos) {
    order.filter["task"] = named.substr(slash + 1);
    named.resize(slash);
  }
  for (const char* name : {"task", "errors", "depth", "content"}) {
    if (invocation.has(name)) {
      order.filter[name] = invocation.value(name);
    }
  }
  refuse_mixtures(invocation, order);
  order.run = run_to_show(invocation, named);
  return order;
}

ExitCode export_bundle(Invocation& invocation, const Order& order) {
  const std::string named = invocation.value("export");
  if (named.empty()) {
    throw bad_input("usage", "--export needs a folder");
  }
  const Json body = {{"folder", destination(invocation, "export").string()}};
  const Json bundle = invocation.link().call("POST", order.path("export"), dump_json(body), WithEnvironment::yes);
  std::string text = fmt::format("Exported {} to {}: {}, {}.\n", order.run, named, count_of(bundle["files"], "file"),
                                 size_text(bundle["bytes"]));
  if (!bundle["masked"].empty()) {
    text += fmt::format("Secrets were masked in {}.\n", join_some(bundle["masked"]));
  }
  if (!bundle["missing"].empty()) {
    text += fmt::format("git no longer has {}, so a replay may fail.\n", join_some(bundle["missing"], 2));
  }
  if (bundle["ended"] == false) {
    text += fmt::format("{} has not ended; the bundle has what it has done so far.\n", order.run);
  }
  invocation.print(bundle, text + "The run's files and attachments are in it as they are, not masked.");
  return ExitCode::success;
}

std::string collector_url(const std::string& named, const platform::Environment& environment) {
  if (std::string whole(trim(environment.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))); named.empty() && !whole.empty()) {
    return whole;
  }
  const std::string given(trim(named.empty() ? environment.get("OTEL_EXPORTER_OTLP_ENDPOINT") : named));
  const std::size_t query = std::min(given.find('?'), given.size());
  std::string base = given.empty() ? "http://localhost:4318" : given.substr(0, query);
  base.erase(base.find_last_not_of('/') + 1);
  return base + (base.ends_with("/traces") ? "" : "/v1/traces") + given.substr(query);
}

/// The variables hold "name=value,name=value", with the values percent-encoded.
Strings collector_headers(const platform::Environment& environment) {
  const char* variable = environment.get("OTEL_EXPORTER_OTLP_TRACES_HEADERS").empty()
                             ? "OTEL_EXPORTER_OTLP_HEADERS"
                             : "OTEL_EXPORTER_OTLP_TRACES_HEADERS";
  Strings headers;
  for (const std::string& pair : split(trim(environment.get(variable)), ',')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw bad_input("invalid_argument", fmt::format("{} must be name=value pairs, with commas between", variable));
    }
    const std::string value(trim(pair.substr(equals + 1)));
    const auto encoded = boost::urls::make_pct_string_view(value);
    headers.push_back(fmt::format("{}: {}", trim(pair.substr(0, equals)), encoded ? encoded->decode() : value));
  }
  return headers;
}

ExitCode post_otlp(Invocation& invocation, const Order& order) {
  // Not the daemon's variables: they are those of whoever happened to start it.
  const auto environment = platform::Environment::current();
  Json body = order.filter;
  body.update({{"url", collector_url(order.url, environment)}, {"headers", collector_headers(environment)}});
  const Json outcome = invocation.link().call("POST", order.path("otlp"), dump_json(body), WithEnvironment::yes);
  std::string text = fmt::format("Sent {} of {} as trace {}.\n", count_of(outcome["spans"], "span"), order.run,
                                 text_member(outcome, "trace_id"));
  if (outcome["rejected"] > 0) {
    text += fmt::format("The collector rejected {} of them.\n", outcome["rejected"].dump());
  }
  for (const Json& warning : outcome["warnings"]) {
    text += fmt::format("It said: {}\n", printable_line(warning.get<std::string>()));
  }
  invocation.print(outcome, text);
  return outcome["rejected"] > 0 ? ExitCode::failed : ExitCode::success;
}

ExitCode show_event(Invocation& invocation, const Order& order) {
  const Json event = invocation.link().call("GET", order.path("events/" + http::escape(invocation.value("event"))), "",
                                            WithEnvironment::yes);
  invocation.print(event, dump_json(event, 2));
  return ExitCode::success;
}

ExitCode show_trace(Invocation& invocation, const Order& order) {
  std::string target = http::k_api_prefix + order.path("download?format=" + order.format);
  for (const auto& [name, value] : order.filter.items()) {
    target += fmt::format("&{}={}", name, http::escape(value.get<std::string>()));
  }
  const http::Response response = invocation.link().send({"GET", target}, {WithEnvironment::yes, true});
  if (response.status != 200) {
    throw http::error_from(response);
  }
  write_text(stdout, response.body);
  return ExitCode::success;
}

ExitCode trace(Invocation& invocation) {
  const Order order = read_order(invocation);
  if (invocation.has("export")) {
    return export_bundle(invocation, order);
  }
  if (invocation.has("otlp")) {
    return post_otlp(invocation, order);
  }
  return invocation.has("event") ? show_event(invocation, order) : show_trace(invocation, order);
}

} // namespace

std::vector<Verb> trace_verbs() {
  return {{"trace",
           "Show what a run did and when, or export that",
           {run_option(),
            {"URL", "For --otlp, the collector; by default OTEL_EXPORTER_OTLP_ENDPOINT, else http://localhost:4318"},
            {"--task", "Only this task"},
            {"--errors", "Only what failed", Takes::nothing},
            {"--depth", "No deeper than this: 1 shows tasks, 2 attempts, 3 their phases"},
            {"--event", "Print the event with this number"},
            {"--format", "text, json or otlp"},
            {"--export", "Write a bundle, which `agentd replay` can use anywhere, into this new or empty folder"},
            {"--otlp[=URL]", "Send the spans to an OpenTelemetry collector"},
            {"--content", "For OTLP, include titles, commands, replies and tools' results", Takes::nothing}},
           trace,
           Outside::joins}};
}

} // namespace agentd::cli
