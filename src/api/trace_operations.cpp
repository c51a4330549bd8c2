#include "agentd/api/views.hpp"
#include "agentd/trace/bundle.hpp"
#include "agentd/trace/otlp.hpp"

namespace agentd::api {
namespace {

constexpr std::int64_t k_default_spans = 1000;
constexpr std::int64_t k_most_spans = 10'000;

trace::Masker masker_for(const Call& call) {
  return trace::Masker::for_run(call.engine, call.engine.read_run(call.text("run")), call.environment());
}

/// The trace that a call names, and those of its spans that it asks for.
struct Selection {
  explicit Selection(const Call& call)
      : masker(masker_for(call)), whole(call.read([&](store::Reader& reader) {
          if (!call.text("task").empty()) {
            reader.task(call.text("run"), call.text("task"));
          }
          return trace::make_trace(reader, call.engine.repository(), call.text("run"), masker);
        })),
        spans(trace::select_spans(
            whole, {call.text("task"), call.flag("errors"), call.integer("depth", trace::Filter().depth)})) {}

  trace::OtlpEncoder encoder(const Call& call) const {
    const trace::MessageSource messages = [&](std::int64_t id) {
      auto found = call.read([&](store::Reader& reader) { return reader.messages(whole.run.id, "", id - 1, 1); });
      return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
    };
    return {whole, masker, call.flag("content") ? messages : nullptr};
  }

  trace::Masker masker;
  trace::Trace whole;
  trace::Spans spans;
};

Json get_trace(Call& call) {
  const auto start = static_cast<std::size_t>(Paging(call).cursor.value_or(0));
  const Selection selection(call);
  const std::size_t total = selection.spans.size();
  const std::size_t end =
      std::min<std::size_t>(total, start + std::min(call.integer("limit", k_default_spans), k_most_spans));
  Json items = Json::array();
  for (std::size_t at = start; at < end; ++at) {
    std::string span;
    trace::append_span(span, selection.whole, *selection.spans[at]);
    items.push_back(Json::parse(span));
  }
  return {{"summary", trace::summary_of(selection.whole)},
          {"items", std::move(items)},
          {"total", total},
          {"next_cursor", end < total ? Json(std::to_string(end)) : Json()}};
}

Json as_file(const std::string& name, const char* type, std::string bytes) {
  Json file = {{"name", name}, {"type", type}};
  file["bytes"] = std::move(bytes);
  return file;
}

Json download_trace(Call& call) {
  const Selection selection(call);
  const std::string& run = selection.whole.run.id;
  if (call.text("format") == "otlp") {
    std::span<const trace::Span* const> spans = selection.spans;
    return as_file(run + "-otlp.json", "application/json",
                   selection.encoder(call).take_request(spans, std::string::npos));
  }
  std::string bytes;
  const trace::Sink sink = [&](std::string_view piece) { bytes += piece; };
  if (call.text("format") == "text") {
    trace::write_timeline(selection.whole, selection.spans, sink);
    return as_file(run + "-trace.txt", "text/plain", std::move(bytes));
  }
  trace::write_json(selection.whole, selection.spans, sink);
  return as_file(run + "-trace.json", "application/json", std::move(bytes));
}

Json get_event(Call& call) {
  const trace::Masker masker = masker_for(call);
  const std::int64_t seq = call.integer("seq", 0);
  auto events = call.read([&](store::Reader& reader) { return reader.events(seq - 1, call.text("run"), 1); });
  if (events.empty() || events.front().seq != seq) {
    throw not_found("unknown_event", fmt::format("{} has no event {}", call.text("run"), seq));
  }
  masker.mask_json(events.front().json);
  return Json::parse(events.front().json);
}

trace::BundleOptions bundle_options(const Call& call) {
  return {.stop = call.request.stop, .caller = call.environment()};
}

Json export_bundle(Call& call) {
  const fs::path folder = call.text("folder");
  if (!folder.is_absolute()) {
    throw bad_input("invalid_argument", "\"folder\" must be an absolute path");
  }
  Json manifest = trace::write_bundle(call.engine, call.text("run"), folder, bundle_options(call));
  std::uint64_t bytes = 0;
  for (const Json& file : manifest["files"]) {
    bytes += file["bytes"].get<std::uint64_t>();
  }
  return {{"folder", folder.string()},
          {"run", manifest["run"]},
          {"ended", manifest["ended"]},
          {"files", manifest["files"].size() + 1},
          {"bytes", bytes},
          {"masked", manifest["masked"]},
          {"missing", manifest["missing"]}};
}

Json download_bundle(Call& call) {
  return as_file(call.text("run") + "-bundle.zip", "application/zip",
                 trace::zip_bundle(call.engine, call.text("run"), bundle_options(call)));
}

Json post_otlp(Call& call) {
  platform::WebRequest request{.url = call.text("url"), .environment = call.environment(), .stop = call.request.stop};
  if (!lower(request.url).starts_with("http://") && !lower(request.url).starts_with("https://")) {
    throw bad_input("invalid_argument", "the collector's URL must start with http:// or https://");
  }
  for (const std::string& header : call.texts("headers")) {
    const std::size_t colon = header.find(':');
    if (colon == 0 || colon == std::string::npos || printable_line(header) != header) {
      throw bad_input("invalid_argument", "a header must be \"NAME: VALUE\" on one line");
    }
    request.headers[lower(trim(header.substr(0, colon)))] = trim(header.substr(colon + 1));
  }
  const Selection selection(call);
  const trace::OtlpEncoder encoder = selection.encoder(call);
  const trace::OtlpOutcome outcome = trace::post_otlp(encoder, selection.spans, std::move(request));
  return {{"trace_id", encoder.trace_id()},
          {"spans", outcome.spans},
          {"requests", outcome.requests},
          {"rejected", outcome.rejected},
          {"warnings", outcome.warnings}};
}

std::vector<Parameter> with_filter(std::vector<Parameter> parameters) {
  parameters.insert(parameters.begin(),
                    {run_parameter(),
                     {"task", Type::text, "Only this task's spans."},
                     {"errors", Type::boolean, "Only the spans that failed, with those that they are in."},
                     {"depth", Type::integer, "No deeper spans than this: 1 has the tasks, 2 their attempts."}});
  return parameters;
}

} // namespace

std::vector<Operation> trace_operations() {
  const Parameter content = {"content", Type::boolean,
                             "For OTLP, include titles, commands, replies and tools' results."};
  return {
      {.name = "get_trace",
       .summary = "A run's summary and its spans, each before its children.",
       .route = "GET /runs/{run}/trace",
       .parameters = with_filter({{"limit", Type::integer, "Spans in a page: 1000 by default, and at most 10000."},
                                  {"cursor", Type::text, "The next_cursor of the page before."}}),
       .reply = "Trace",
       .takes_chats = true,
       .handler = get_trace},
      {.name = "download_trace",
       .summary = "A run's whole trace as one file.",
       .route = "GET /runs/{run}/trace/download",
       .parameters =
           with_filter({{"format", Type::text, "By default json.", false, {"json", "text", "otlp"}}, content}),
       .gives_file = true,
       .takes_chats = true,
       .handler = download_trace},
      {.name = "get_trace_event",
       .summary = "One of a run's events, with secrets masked.",
       .route = "GET /runs/{run}/trace/events/{seq}",
       .parameters = {run_parameter(), {"seq", Type::integer, "As a span names it.", true}},
       .reply = "TracedEvent",
       .takes_chats = true,
       .handler = get_event},
      {.name = "export_bundle",
       .summary = "Write a run's trace, and all that a replay needs, into a new or empty folder.",
       .route = "POST /runs/{run}/trace/export",
       .parameters = {run_parameter(), {"folder", Type::text, "An absolute path.", true}},
       .reply = "ExportedBundle",
       .takes_chats = true,
       .handler = export_bundle},
      {.name = "download_bundle",
       .summary = "The same bundle as a zip file of up to 240 MiB.",
       .route = "GET /runs/{run}/trace/bundle",
       .parameters = {run_parameter()},
       .gives_file = true,
       .takes_chats = true,
       .handler = download_bundle},
      {.name = "post_otlp",
       .summary = "Send a run's spans to an OpenTelemetry collector.",
       .route = "POST /runs/{run}/trace/otlp",
       .parameters =
           with_filter({{"url", Type::text, "The whole address, such as http://localhost:4318/v1/traces.", true},
                        {"headers", Type::texts, "Each as \"NAME: VALUE\"."},
                        content}),
       .reply = "OtlpOutcome",
       .takes_chats = true,
       .handler = post_otlp},
  };
}

} // namespace agentd::api
