#include "agentd/sandbox/user_files.hpp"

#include <algorithm>
#include <fstream>

namespace agentd::sandbox {
namespace {

constexpr const char* k_npm_cache = "$npm_config_cache $NPM_CONFIG_CACHE ~/.npm";
constexpr const char* k_pnpm_store = "$npm_config_store_dir $PNPM_HOME/store $XDG_DATA_HOME/pnpm/store";

constexpr const char* k_credentials =
    "~/.ssh ~/.gnupg ~/.aws ~/.azure ~/.kube ~/.oci ~/.docker ~/.colima ~/.lima ~/.1password ~/.password-store "
    "~/.netrc ~/.git-credentials ~/.git-credential-cache ~/.pypirc ~/.pgpass ~/.my.cnf ~/.vault-token ~/.s3cfg ~/.boto "
    "~/.Xauthority ~/.bash_history ~/.zsh_history ~/.gem/credentials ~/.cargo/credentials ~/.cargo/credentials.toml "
    "~/.terraform.d/credentials.tfrc.json ~/.pulumi/credentials.json ~/.fly/config.yml ~/.wrangler ~/.mozilla "
    "$CARGO_HOME/credentials.toml $XDG_DATA_HOME/keyrings $XDG_DATA_HOME/kwalletd $XDG_DATA_HOME/com.vercel.cli "
    "$XDG_CONFIG_HOME/gcloud $XDG_CONFIG_HOME/gh $XDG_CONFIG_HOME/hub $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/doctl "
    "$XDG_CONFIG_HOME/git/credentials $XDG_CONFIG_HOME/github-copilot $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/rclone "
    "$XDG_CONFIG_HOME/sops $XDG_CONFIG_HOME/netlify $XDG_CONFIG_HOME/.wrangler $XDG_CONFIG_HOME/containers/auth.json "
    "$XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium $XDG_CONFIG_HOME/Cursor "
    "/etc/shadow /etc/shadow- /etc/ssl/private /var/lib/incus /var/lib/lxd /var/snap/lxd/common";

struct Cache {
  const char* signs; ///< Programs, or files of the project, that show a need for it. Without one it is not made.
  const char* places;
};

constexpr Cache k_caches[] = {
    {"npm", k_npm_cache},
    {"pnpm-lock.yaml pnpm-workspace.yaml pnpm", k_pnpm_store},
    {"", "$XDG_CACHE_HOME/pnpm"},
    {"yarn", "~/.yarn/berry"},
    {"", "$YARN_CACHE_FOLDER $XDG_CACHE_HOME/yarn"},
    {"bun", "$BUN_INSTALL/install/cache ~/.bun/install/cache"},
    {"", "$PIP_CACHE_DIR $XDG_CACHE_HOME/pip"},
    {"", "$UV_CACHE_DIR"},
    {"cargo", "$CARGO_HOME/registry ~/.cargo/registry"},
    {"cargo", "$CARGO_HOME/git ~/.cargo/git"},
    {"", "$CARGO_HOME/.package-cache ~/.cargo/.package-cache"},
    {"go", "$GOPATH/pkg ~/go/pkg"},
    {"go", "$GOMODCACHE"},
    {"", "$GOCACHE $XDG_CACHE_HOME/go-build"},
    {"", "$CCACHE_DIR ~/.ccache"},
    {"", "$XDG_CACHE_HOME/ccache"},
    {"mvn mvnw", "~/.m2/repository"},
    {"dotnet", "$NUGET_PACKAGES ~/.nuget/packages"},
};

/// Large downloads that the user runs or loads.
constexpr const char* k_read_only_caches = "ms-playwright puppeteer Cypress huggingface/hub";

fs::path value_of(const std::string& name, const platform::Environment& environment) {
  static const std::map<std::string, const char*> usual = {{"XDG_CONFIG_HOME", ".config"},
                                                           {"XDG_CACHE_HOME", ".cache"},
                                                           {"XDG_DATA_HOME", ".local/share"},
                                                           {"XDG_STATE_HOME", ".local/state"}};
  fs::path value = environment.get(name);
  if (value.is_absolute()) {
    return value;
  }
  return usual.contains(name) ? environment.home() / usual.at(name) : fs::path();
}

/// As in "/a:/b", "unix:///a", "unix:path=/a,guid=1" and tmux's "/a,1,0".
Strings paths_in(const std::string& value) {
  const bool is_remote = value.starts_with("tcp:") || value.starts_with("ssh:");
  return is_remote ? Strings() : split(replace_all(replace_all(value, ",", ":"), "path=", ""), ':');
}

} // namespace

fs::path locate(std::string_view places, const platform::Environment& environment) {
  for (const std::string& place : split(places, ' ')) {
    const std::string start = place.substr(0, place.find('/'));
    const fs::path base = start.empty()  ? fs::path("/")
                          : start == "~" ? environment.home()
                                         : value_of(start.substr(1), environment);
    if (!base.empty()) {
      return start == place ? base : base / place.substr(start.size() + 1);
    }
  }
  return {};
}

void make_if_absent(const fs::path& path, const std::optional<std::string>& content) {
  std::error_code failure;
  if (path.empty() || fs::exists(fs::symlink_status(path, failure))) {
    return;
  }
  fs::create_directories(content ? path.parent_path() : path, failure);
  if (content) {
    std::ofstream(path) << *content;
  }
  fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, failure);
}

const Strings& credential_variables() {
  static const Strings names =
      split("SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS DOCKER_HOST DOCKER_CONFIG CONTAINER_HOST TMUX NVIM KITTY_LISTEN_ON "
            "WEZTERM_UNIX_SOCKET VSCODE_IPC_HOOK VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE REMOTE_CONTAINERS_IPC "
            "SESSION_MANAGER XAUTHORITY GNUPGHOME KRB5CCNAME KUBECONFIG AWS_SHARED_CREDENTIALS_FILE "
            "AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR GH_CONFIG_DIR",
            ' ');
  return names;
}

void hide_credentials(Layout& layout, const platform::Environment& environment) {
  for (const std::string& place : split(k_credentials, ' ')) {
    layout.hide(locate(place, environment));
  }
  for (const std::string& name : credential_variables()) {
    for (const fs::path path : paths_in(environment.get(name))) {
      if (path != "/dev/null") {
        layout.hide(path);
      }
    }
  }
}

fs::path pnpm_store(const platform::Environment& environment) {
  return locate(k_pnpm_store, environment);
}

void share_tool_caches(Layout& layout, const platform::Environment& environment, const fs::path& project) {
  const auto is_needed = [&](const char* signs) {
    return std::ranges::any_of(split(signs, ' '), [&](const std::string& sign) {
      std::error_code unreadable;
      return fs::exists(project / sign, unreadable) || environment.find_program(sign);
    });
  };
  // Shells and editors run what they keep in the cache folder, so sandboxes have one of their own.
  const fs::path caches = locate("$XDG_CACHE_HOME", environment);
  const fs::path own = caches / "agentd";
  layout.substitute(caches, own / "cache");
  for (const std::string& name : split(k_read_only_caches, ' ')) {
    layout.allow_reads(caches / name);
  }
  for (const Cache& cache : k_caches) {
    const fs::path folder = locate(cache.places, environment);
    if (is_needed(cache.signs)) {
      make_if_absent(folder);
    }
    layout.allow_writes(folder);
  }
  if (const fs::path npm = locate(k_npm_cache, environment); layout.is_writable(npm)) {
    layout.substitute(npm / "_npx", own / "npx");
  }
  if (is_needed("mvnw")) {
    layout.substitute(environment.home() / ".m2/wrapper", own / "maven-wrapper");
  }
  // Gradle runs the scripts in its folder, and would hand the build to a daemon of the user's that it finds there.
  if (is_needed("gradle gradlew")) {
    const fs::path gradle = locate("$GRADLE_USER_HOME ~/.gradle", environment);
    layout.substitute(gradle, own / "gradle");
    layout.allow_reads(gradle / "gradle.properties");
  }
}

} // namespace agentd::sandbox
