#include "agentd/github/client.hpp"

#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <cctype>

namespace agentd::github {
namespace {

constexpr std::chrono::minutes k_timeout{2};
constexpr std::size_t k_page_size = 100;
constexpr int k_most_pages = 30;
constexpr int k_needs_sign_in = 4; // gh's exit code.

Error failure(const Repo& repo, const platform::ProcessResult& result) {
  static const RE2 http_status(R"(HTTP (\d{3}))");
  int status = 0;
  RE2::PartialMatch(result.err, http_status, &status);
  std::string said(trim(result.err));
  // gh leaves the reasons for a 422 in the body.
  const Json body = Json::parse(result.out, nullptr, false);
  for (const Json& error : member(body, "errors")) {
    if (const std::string reason = text_member(error, "message"); said.find(reason) == std::string::npos) {
      said += ": " + reason;
    }
  }
  said = said.empty() ? "gh " + result.describe() : printable_line(head(said, 600));
  if (status == 401 || (result.ending == platform::Ending::exited && result.code == k_needs_sign_in)) {
    return bad_input("github_sign_in",
                     fmt::format("gh is not signed in to {0}; run `gh auth login --hostname {0}`", repo.host));
  }
  if (status == 404) {
    return not_found("github_not_found",
                     fmt::format("{} is not there, or gh's account cannot see it ({})", repo.full_name(), said));
  }
  if (status >= 400 && status < 500 && status != 429 && lower(said).find("rate limit") == std::string::npos) {
    return conflict("github_refused", fmt::format("{} refused: {}", repo.host, said));
  }
  return {ErrorKind::unavailable, "github_failed", fmt::format("{} gave no answer: {}", repo.host, said)};
}

Json parsed(const std::string& reply) {
  Json value = Json::parse(reply, nullptr, false);
  if (value.is_discarded()) {
    throw Error(ErrorKind::unavailable, "github_failed",
                "gh's answer is not JSON: " + printable_line(head(reply, 200)));
  }
  return value;
}

} // namespace

std::string url_encoded(std::string_view name) {
  std::string encoded;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("-._/").find(letter) != std::string_view::npos;
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

Client::Client(Repo repo, platform::Environment environment, std::stop_token stop)
    : m_repo(std::move(repo)), m_environment(std::move(environment)), m_stop(std::move(stop)) {
  if (!m_environment.find_program("gh")) {
    throw bad_input("tool_missing", "gh, the GitHub CLI, is not on PATH; install it, then run `gh auth login`");
  }
  // gh would send an enterprise token to whichever host a remote names.
  if (m_repo.host != "github.com" && !m_repo.host.ends_with(".ghe.com") &&
      m_repo.host != lower(m_environment.get("GH_HOST"))) {
    for (const char* name : {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}) {
      m_environment.unset(name);
    }
  }
  for (const char* name : {"GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG", "GH_REPO"}) {
    m_environment.unset(name);
  }
  for (const char* name : {"GH_PROMPT_DISABLED", "GH_NO_UPDATE_NOTIFIER", "NO_COLOR"}) {
    m_environment.set(name, "1");
  }
  m_environment.set("GH_TELEMETRY", "0");
}

std::string Client::endpoint(const std::string& path) const {
  return fmt::format("repos/{}/{}{}{}", m_repo.owner, m_repo.name, path.empty() ? "" : "/", path);
}

std::string Client::call(const Strings& arguments, std::string input, const platform::OutputSink& sink) const {
  platform::Command command{.arguments = {"gh", "api", "--hostname", m_repo.host},
                            .directory = "/",
                            .environment = m_environment,
                            .input = std::move(input),
                            .timeout = k_timeout,
                            .stop = m_stop,
                            .on_stdout = sink};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  platform::ProcessResult result = platform::run_process(command);
  if (!result.succeeded()) {
    throw failure(m_repo, result);
  }
  return std::move(result.out);
}

Json Client::get(const std::string& path) const {
  return parsed(call({endpoint(path)}));
}

Json Client::find(const std::string& path) const {
  try {
    return get(path);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) {
      throw;
    }
    return {};
  }
}

Json Client::list(const std::string& path, const std::string& key) const {
  Json items = Json::array();
  for (int page = 1; page <= k_most_pages; ++page) {
    const Json reply = get(fmt::format("{}{}per_page={}&page={}", path, path.find('?') == std::string::npos ? '?' : '&',
                                       k_page_size, page));
    const Json& more = key.empty() ? reply : member(reply, key);
    if (!more.is_array()) {
      throw Error(ErrorKind::unavailable, "github_failed", fmt::format("{} is not a list", endpoint(path)));
    }
    items.insert(items.end(), more.begin(), more.end());
    if (more.size() < k_page_size) {
      return items;
    }
  }
  throw Error(ErrorKind::too_large, "too_large",
              fmt::format("{} has {} items or more, which is past the limit", endpoint(path), items.size()));
}

Json Client::send(const std::string& method, const std::string& path, const Json& body) const {
  return parsed(call({"--method", method, "--input", "-", endpoint(path)}, dump_json(body)));
}

Json Client::graphql(const std::string& query, Json variables) const {
  variables.update({{"owner", m_repo.owner}, {"name", m_repo.name}});
  const Json reply = parsed(
      call({"--method", "POST", "--input", "-", "graphql"}, dump_json({{"query", query}, {"variables", variables}})));
  return member(reply, "data");
}

void Client::download(const std::string& path, const platform::OutputSink& sink) const {
  // Newer releases hold back text with colours unless they are given a flag that older ones refuse.
  const std::string flag = "--allow-escape-sequences";
  const bool needs_flag = call({"--help"}).find(flag) != std::string::npos;
  call(needs_flag ? Strings{flag, endpoint(path)} : Strings{endpoint(path)}, "", sink);
}

} // namespace agentd::github
