#include "agentd/tools/mcp_client.hpp"

#include "agentd/tools/mcp_session.hpp"
#include "agentd/tools/mcp_values.hpp"
#include "agentd/util/crypto.hpp"
#include "agentd/util/json.hpp"

#include <mutex>
#include <set>

namespace agentd::tools {
namespace {

constexpr std::size_t k_longest_name = 64;
constexpr std::size_t k_longest_description = 4096;
constexpr std::size_t k_most_tools = 1000;
constexpr std::size_t k_largest_list = 4U << 20U;
constexpr int k_most_pages = 200;
constexpr int k_most_rounds = 10;

/// An argument that a stateless request repeats in a header, because its schema has `x-mcp-header`.
struct Mirror {
  Strings path;
  std::string header;
};

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

/// Returns false if a schema names a header that cannot be sent.
bool find_mirrors(const Json& schema, const Strings& path, std::vector<Mirror>& mirrors) {
  if (const Json& name = member(schema, "x-mcp-header"); !name.is_null()) {
    const std::string suffix = lower(text_member(schema, "x-mcp-header"));
    const bool is_token = std::ranges::all_of(suffix, [](char c) {
      return is_name_character(c) || std::string_view("!#$%&'*+.^`|~").find(c) != std::string_view::npos;
    });
    const std::string header = "mcp-param-" + suffix;
    if (suffix.empty() || !is_token || std::ranges::count(mirrors, header, &Mirror::header) > 0 ||
        !contains({"string", "integer", "boolean"}, text_member(schema, "type"))) {
      return false;
    }
    mirrors.push_back({path, header});
  }
  for (const auto& [key, property] : member(schema, "properties").items()) {
    Strings deeper = path;
    deeper.push_back(key);
    if (!find_mirrors(property, deeper, mirrors)) {
      return false;
    }
  }
  return true;
}

std::map<std::string, std::string> mirrored_values(const std::vector<Mirror>& mirrors, const Json& arguments) {
  std::map<std::string, std::string> headers;
  for (const Mirror& mirror : mirrors) {
    const Json* value = &arguments;
    for (const std::string& key : mirror.path) {
      value = &member(*value, key);
    }
    if (!value->is_null()) {
      headers[mirror.header] = value->is_string() ? value->get<std::string>() : dump_json(*value);
    }
  }
  return headers;
}

std::string text_of_block(const Json& block) {
  const std::string type = text_member(block, "type");
  if (type == "text") {
    return text_member(block, "text");
  }
  const Json& thing = type == "resource" ? member(block, "resource") : block;
  const std::string encoded = text_member(thing, type == "resource" ? "blob" : "data");
  Strings facts = {text_member(thing, "name"), text_member(thing, "uri"), text_member(thing, "mimeType"),
                   text_member(thing, "description")};
  std::erase(facts, "");
  const std::string label = fmt::format("{}: {}", type, head(join(facts), 500));
  if (member(thing, "text").is_string()) {
    return fmt::format("[{}]\n{}", label, text_member(thing, "text"));
  }
  const std::size_t bytes = (encoded.find_last_not_of('=') + 1) * 3 / 4;
  return fmt::format("[{}{}]", label, encoded.empty() ? "" : fmt::format(", {}, not shown", count_of(bytes, "byte")));
}

/// Whether a text says what the structured content does, as it is or as its only value.
bool repeats(const std::string& text, const Json& structured) {
  if (structured.size() == 1 && structured.front() == text) {
    return true;
  }
  try {
    return parse_json(text) == structured;
  } catch (const Error&) {
    return false;
  }
}

std::string text_of_result(const Json& result) {
  Strings parts;
  for (const Json& block : member(result, "content")) {
    parts.push_back(block.is_object() ? text_of_block(block) : dump_json(block));
  }
  const Json& structured = member(result, "structuredContent");
  if (!structured.is_null() &&
      std::ranges::none_of(parts, [&](const std::string& part) { return repeats(part, structured); })) {
    parts.push_back(dump_json(structured));
  }
  const std::string text = join(parts, "\n");
  return text.empty() ? "(no content)" : text;
}

/// A server, through whichever session is open at present.
class Connection {
public:
  Connection(config::McpServer server, McpSetting setting)
      : m_server(std::move(server)), m_setting(std::move(setting)) {}

  std::vector<Json> list_tools() {
    const Patience patience(m_server.connect_timeout, m_setting.stop);
    const std::shared_ptr<McpSession> current = session(patience);
    try {
      return list_tools(*current, patience);
    } catch (const Error& error) {
      // Some have tools and do not say so, which is why all are asked.
      if (error.code() == "rpc_error" && !current->offers_tools()) {
        return {};
      }
      throw unreachable(error);
    }
  }

  Json call(const std::string& tool, const Json& arguments, std::map<std::string, std::string> mirrored,
            const std::stop_token& stop) {
    mirrored["mcp-name"] = tool;
    Json params = {{"name", tool}, {"arguments", arguments}};
    std::optional<Patience> patience;
    bool renewed = false;
    for (int round = 0; round < k_most_rounds; ++round) {
      const std::shared_ptr<McpSession> current = session({m_server.connect_timeout, stop});
      patience = patience.value_or(Patience(m_server.timeout, stop));
      Json result;
      try {
        result = current->ask("tools/call", params, *patience, mirrored);
      } catch (const Error& error) {
        if (error.code() == "session_expired" && !std::exchange(renewed, true)) {
          continue;
        }
        throw failed_call(error);
      }
      if (member(result, "resultType") != "input_required") {
        return member(result, "isError") == true ? throw tool_error(text_of_result(result)) : result;
      }
      // With no question for the user, the server only wants to be called again with its state.
      if (!member(result, "inputRequests").empty() || !result.contains("requestState")) {
        break;
      }
      params["requestState"] = result["requestState"];
    }
    throw tool_error("the tool asks for input from the user or a model, which agentd does not give to MCP servers");
  }

private:
  static Error tool_error(const std::string& message) { return {ErrorKind::unavailable, "mcp_tool_error", message}; }

  static std::vector<Json> list_tools(McpSession& session, const Patience& patience) {
    std::vector<Json> tools;
    std::size_t bytes = 0;
    Json params = Json::object();
    for (int pages = 0; pages < k_most_pages; ++pages) {
      const Json page = session.ask("tools/list", params, patience, {});
      const Json& listed = member(page, "tools");
      tools.insert(tools.end(), listed.begin(), listed.end());
      if (tools.size() > k_most_tools || (bytes += dump_json(listed).size()) > k_largest_list) {
        break;
      }
      if (!member(page, "nextCursor").is_string()) {
        return tools;
      }
      params["cursor"] = page["nextCursor"];
    }
    throw Error(ErrorKind::too_large, "too_large",
                fmt::format("its list has more than {} tools, {} pages or 4 MiB", k_most_tools, k_most_pages));
  }

  Error unreachable(const Error& cause) const {
    const std::string silence = fmt::format(R"(it did not answer within its "connect_timeout" of {})",
                                            format_duration(m_server.connect_timeout));
    return {ErrorKind::unavailable, "mcp_unreachable",
            fmt::format(R"(the MCP server "{}" cannot be reached: {}{})", m_server.name,
                        cause.code() == "timeout" ? silence : "", cause.what())};
  }

  Error failed_call(const Error& cause) const {
    if (cause.code() == "rpc_error") {
      return tool_error(cause.what());
    }
    if (cause.code() == "stopped") {
      return cause;
    }
    if (cause.code() == "timeout") {
      return {ErrorKind::unavailable, "tool_timeout",
              fmt::format(R"(the MCP server "{}" did not answer within {}; the call was cancelled, but may have run{})",
                          m_server.name, format_duration(m_server.timeout), cause.what())};
    }
    return {ErrorKind::unavailable, "mcp_unreachable",
            fmt::format(R"(the MCP server "{}" was lost during the call, which may have run and was not repeated: {})",
                        m_server.name, cause.what())};
  }

  std::shared_ptr<McpSession> session(const Patience& patience) {
    const std::lock_guard lock(m_mutex);
    try {
      if (!m_session || m_session->is_broken()) {
        m_session.reset();
        m_session = open_mcp_session([&](McpListener listener) { return open(std::move(listener)); }, patience);
      }
      return m_session;
    } catch (const Error& error) {
      throw unreachable(error);
    }
  }

  std::unique_ptr<McpTransport> open(McpListener listener) const {
    const config::McpServer server = with_variables(m_server, m_setting.environment);
    if (server.command.empty()) {
      return open_mcp_url(server.url, server.headers, m_setting.environment, std::move(listener));
    }
    platform::Command command = m_setting.start();
    const bool is_path = server.command.find('/') != std::string::npos;
    command.arguments = {is_path ? (command.directory / server.command).string() : server.command};
    command.arguments.insert(command.arguments.end(), server.args.begin(), server.args.end());
    for (const auto& [name, value] : server.env) {
      command.environment.set(name, value);
    }
    return open_mcp_program(std::move(command), std::move(listener));
  }

  const config::McpServer m_server;
  const McpSetting m_setting;
  std::mutex m_mutex;
  std::shared_ptr<McpSession> m_session;
};

std::string plain_name(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !is_name_character(c); }, '_');
  return name;
}

/// A name that is too long, or that was changed into another's, ends in a hash of itself. So none depends on the order.
std::string name_for(const std::string& prefix, const std::string& tool,
                     const std::multiset<std::string>& plain_names) {
  std::string name = plain_name(prefix + tool);
  if (name.size() <= k_longest_name && (plain_name(tool) == tool || plain_names.count(plain_name(tool)) == 1)) {
    return name;
  }
  const std::string suffix = "_" + sha256_hex(prefix + tool).substr(0, 8);
  return name.substr(0, k_longest_name - suffix.size()) + suffix;
}

/// Providers refuse a schema that is not plainly one of an object.
std::string schema_for(const Json& given) {
  Json schema = given.is_object() ? given : Json::object();
  schema.erase("$schema");
  schema["type"] = "object";
  if (!member(schema, "properties").is_object()) {
    schema["properties"] = Json::object();
  }
  if (!member(schema, "required").is_array()) {
    schema.erase("required"); // Go writes an empty list as null.
  }
  return dump_json(schema);
}

} // namespace

std::vector<AgentTool> connect_mcp(const config::McpServer& server, const McpSetting& setting) {
  const auto connection = std::make_shared<Connection>(server, setting);
  const std::vector<Json> listed = connection->list_tools();
  std::multiset<std::string> plain_names;
  for (const Json& tool : listed) {
    plain_names.insert(plain_name(text_member(tool, "name")));
  }
  std::vector<AgentTool> tools;
  std::set<std::string> taken;
  for (const Json& tool : listed) {
    const std::string own_name = text_member(tool, "name");
    const std::string name = name_for(setting.prefix, own_name, plain_names);
    const Json& schema = member(tool, "inputSchema");
    std::vector<Mirror> mirrors;
    if (own_name.empty() || (!server.url.empty() && !find_mirrors(schema, {}, mirrors)) || !taken.insert(name).second) {
      continue;
    }
    const std::string description = text_member(tool, tool.contains("description") ? "description" : "title");
    const auto run = [connection, own_name, mirrors](const Json& arguments, const std::stop_token& stop) {
      return text_of_result(connection->call(own_name, arguments, mirrored_values(mirrors, arguments), stop));
    };
    tools.push_back({name, head(description, k_longest_description), schema_for(schema), run, true});
  }
  return tools;
}

Json call_mcp_tool(const config::McpServer& server, const McpSetting& setting, const std::string& tool,
                   const std::function<Json(const Json& schema)>& arguments_for) {
  Connection connection(server, setting);
  Strings names;
  for (const Json& listed : connection.list_tools()) {
    names.push_back(text_member(listed, "name"));
    if (names.back() == tool) {
      const Json arguments = arguments_for(member(listed, "inputSchema"));
      std::vector<Mirror> mirrors;
      find_mirrors(member(listed, "inputSchema"), {}, mirrors);
      return connection.call(tool, arguments, mirrored_values(mirrors, arguments), setting.stop);
    }
  }
  throw Error(ErrorKind::unavailable, "mcp_tool_error", unknown_name("tool", tool, names));
}

} // namespace agentd::tools
