#include "agentd/http/previews.hpp"

namespace agentd::http {
namespace {

std::string type_of(const fs::path& file) {
  static const std::vector<std::pair<Strings, std::string>> types = {
      {{".html", ".htm"}, "text/html"},
      {{".css"}, "text/css"},
      {{".js", ".mjs", ".cjs"}, "text/javascript"},
      {{".txt", ".md", ".csv", ".tsv", ".log"}, "text/plain"},
      {{".json", ".map", ".webmanifest"}, "application/json"},
      {{".xml"}, "application/xml"},
      {{".pdf"}, "application/pdf"},
      {{".wasm"}, "application/wasm"},
      {{".svg"}, "image/svg+xml"},
      {{".png"}, "image/png"},
      {{".jpg", ".jpeg"}, "image/jpeg"},
      {{".gif"}, "image/gif"},
      {{".webp"}, "image/webp"},
      {{".avif"}, "image/avif"},
      {{".ico"}, "image/x-icon"},
      {{".woff2"}, "font/woff2"},
      {{".mp3"}, "audio/mpeg"},
      {{".wav"}, "audio/wav"},
      {{".mp4"}, "video/mp4"},
      {{".webm"}, "video/webm"}};
  for (const auto& [extensions, type] : types) {
    if (contains(extensions, lower(file.extension().native()))) {
      return type;
    }
  }
  return "application/octet-stream";
}

Response file_response(const artefacts::Site& site, const std::string& path) {
  Response response{200, {{"content-type", type_of(path)}}, site.read(path)};
  // The header would overrule what a page says of its own encoding.
  std::string& type = response.headers["content-type"];
  const bool declares =
      type == "text/html" && lower(response.body.substr(0, 1024)).find("charset") != std::string::npos;
  type += type.starts_with("text/") && !declares ? "; charset=utf-8" : "";
  return response;
}

Response answer(const artefacts::Site& site, const Request& request) {
  if (request.method != "GET") {
    Response refusal = problem_response(405, "method_not_allowed", "a preview has only files");
    refusal.headers["allow"] = "GET";
    return refusal;
  }
  const Strings segments = parse_target(request.target).segments;
  const fs::path name = join(segments, "/");
  const std::size_t query = std::min(request.target.find('?'), request.target.size());
  if (const auto file = site.locate(name)) {
    return file_response(site, *file);
  }
  if (const auto index = site.locate(name / "index.html")) {
    std::string folder = "/";
    for (const std::string& segment : segments) {
      folder += escape(segment) + "/";
    }
    return request.target[query - 1] == '/' ? file_response(site, *index)
                                            : Response{302, {{"location", folder + request.target.substr(query)}}};
  }
  // Links to other pages often leave out ".html", and an app that has one page has routes of its own.
  const bool wants_page = !name.has_extension() && request.header("accept").find("text/html") != std::string::npos;
  for (const std::string& other : wants_page ? Strings{name.native() + ".html", "index.html"} : Strings()) {
    if (const auto file = site.locate(other)) {
      return file_response(site, *file);
    }
  }
  return problem_response(404, "not_found", "this preview has no such file");
}

} // namespace

bool Previews::handle(const Request& request, const std::shared_ptr<Exchange>& exchange) {
  constexpr std::string_view k_domain = ".localhost";
  const std::string host = lower(request.header("host"));
  const std::string secret = host.substr(0, host.find(k_domain));
  if (secret.size() != artefacts::Sites::k_secret_length || secret == host) {
    return false;
  }
  const std::string port = host.substr(secret.size() + k_domain.size());
  if (port.find_first_not_of(":0123456789") != std::string::npos) {
    return false;
  }
  m_readers.run([site = m_sites.find(secret), request, exchange, port] {
    Response response;
    try {
      response =
          site && fs::exists(site->copy)
              ? answer(*site, request)
              : problem_response(404, "preview_ended", "this preview has ended; `agentd preview` starts another");
    } catch (const std::exception&) {
      response = problem_response(to_error(std::current_exception()));
    }
    response.headers.insert({{"content-security-policy",
                              fmt::format("frame-ancestors 'self' http://127.0.0.1{0} http://localhost{0}", port)},
                             {"cross-origin-resource-policy", "same-origin"},
                             {"referrer-policy", "same-origin"}});
    exchange->respond(std::move(response));
  });
  return true;
}

} // namespace agentd::http
