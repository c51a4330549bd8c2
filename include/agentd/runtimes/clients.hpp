#pragma once

#include "agentd/config/user_config.hpp"

namespace agentd::runtimes {

/// What agentd knows about one coding CLI, apart from how to read its output.
struct Client {
  std::string name;
  Strings api_keys;     ///< The variables from which it takes a key that is billed by use.
  Strings login_tokens; ///< Those that hold its subscription's login.
  std::string login;    ///< The command that logs it in.
  Strings instructions; ///< The repository's files that it would read if its project settings were not switched off.
  Strings acp_arguments;
  std::map<std::string, std::string> variables; ///< Set unless the user has set them.
};

/// The last one stands for any other program.
const std::vector<Client>& known_clients();

const Client& client_of(const config::AgentProfile& profile);

} // namespace agentd::runtimes
