#include "agentd/cli/hook.hpp"
#include "agentd/core/file_uses.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/util/json.hpp"
#include "catch.hpp"

namespace agentd {
namespace {

std::string describe(const std::vector<core::FileUse>& uses) {
  constexpr std::array k_verbs = {"pass", "show", "write", "remove"};
  Strings parts;
  for (const core::FileUse& use : uses) {
    parts.push_back(fmt::format("{} {}{}{}", k_verbs.at(static_cast<std::size_t>(use.access)), use.path,
                                use.source.empty() ? "" : " as " + use.source, use.wildcard ? " expanded" : ""));
  }
  return join(parts);
}

cli::HookCall before(const std::string& event, const std::string& tool, const Json& arguments) {
  return cli::read_hook_call(
      {{"hook_event_name", event}, {"cwd", "/w"}, {"tool_name", tool}, {"tool_input", arguments}});
}

TEST_CASE("a shell line tells which files it plainly uses") {
  const std::pair<const char*, const char*> cases[] = {
      {"cat .env | wc -l", "show .env"},
      {"echo .env >> .gitignore 2>&1", "write .gitignore"},
      {"ls -l .env; test -f .env; git check-ignore .env", ""},
      {"grep -n .env README.md", "show README.md"},
      {". ./.env && node app.js < in.txt", "pass ./.env, pass in.txt, pass app.js"},
      {"echo $(< .env)", "show .env"},
      {"bash -lc 'tee a b'", "write a, write b"},
      {"env X=1 timeout 5 cat \"$HOME/.netrc\" ~/x", "show ~/.netrc, show ~/x"},
      {"cp -r a/x b/y to", "show a/x, write to as x, show b/y, write to as y"},
      {"mv old new", "remove old, write new as old"},
      {"rm -f web/*.js 'a*'", "remove web/*.js expanded, remove a*"},
      {"sed -i.bak -e s/a/b/ -e s/c/d/ f; sed -n 1,5p g", "write f, show g"},
      {"cd api && touch a && cd ../web; touch b /c", "write api/a, write api/../web/b, write /c"},
      {"apply_patch <<'P'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nP", "remove a"},
      // What the shell computes is left to the audit.
      {"(cd api && make); touch a /b", "write /b"},
      {"cd $D && touch a", ""},
      {"echo x > $OUT; touch $(mktemp) a.{c,h}; ls | xargs rm", ""},
      {"[[ a > b ]] && (( n > 3 )) && (( n >= 3 ))", "pass 3"},
  };
  for (const auto& [line, expected] : cases) {
    CAPTURE(line);
    CHECK(describe(core::files_in_command(line)) == expected);
  }
}

TEST_CASE("a patch names every file that it touches, whatever its line ends") {
  const std::string patch = "*** Begin Patch\n  *** Add File: new one\n+*** Delete File: text\n"
                            "*** Update File: a\n*** Move to: b\n@@\n *** Add File: context\n-x\n+y\n"
                            "*** Delete File: /c\n*** End Patch\n";
  for (const std::string& text : {patch, replace_all(patch, "\n", "\r\n")}) {
    CHECK(describe(core::files_in_patch(text)) == "write new one, write a, write b, remove /c");
  }
}

TEST_CASE("each dialect's tools are read as the same deeds") {
  CHECK(before("PreToolUse", "NotebookEdit", {{"notebook_path", "a"}}).writes == Strings{"a"});
  CHECK(before("BeforeTool", "replace", {{"file_path", "a"}}).writes == Strings{"a"});
  CHECK(before("preToolUse", "Delete", {{"path", "a"}}).removals == Strings{"a"});
  CHECK(before("PreToolUse", "Grep", {{"pattern", "x"}}).reads.empty());
  CHECK(before("BeforeTool", "read_many_files", {{"include", {"a", "b"}}}).reads == Strings{"a", "b"});
  CHECK(before("BeforeTool", "run_shell_command", {{"command", "ls"}, {"dir_path", "api"}}).folder == "/w/api");
  CHECK(before("preToolUse", "Shell", {{"command", "ls"}, {"working_directory", "/x"}}).folder == "/x");
  CHECK(before("PreToolUse", "mcp__agentd__check_path_allowed", {{"path", ".env"}}).reads.empty());

  const cli::HookCall after = before("PostToolUse", "Write", {{"file_path", "a"}});
  CHECK((after.takes_notes && after.writes.empty()));
}

TEST_CASE("a call whose deed cannot be told is an error") {
  for (const char* tool : {"Write", "Read", "Bash", "apply_patch", ""}) {
    CAPTURE(tool);
    CHECK(error_code_of([&] { before("PreToolUse", tool, {{"file_path", 7}}); }) == "invalid_hook_call");
  }
  CHECK(error_code_of([] { cli::read_hook_call(Json::array()); }) == "invalid_hook_call");
}

TEST_CASE("a real path follows links as the kernel does") {
  const platform::TemporaryFolder scratch(fs::temp_directory_path());
  const fs::path root = fs::canonical(scratch.path());
  fs::create_directories(root / "a/deep");
  fs::create_symlink("a/deep", root / "folder");
  fs::create_symlink(root / "a/absent", root / "dangling");
  fs::create_symlink("loop", root / "loop");

  CHECK(platform::real_path(root / "folder/../x") == root / "a/x");
  CHECK(platform::real_path(root / "dangling") == root / "a/absent");
  CHECK(platform::real_path(root / "loop/./x/") == root / "loop/x");
  CHECK(platform::path_below("/a/b/c", "/a") == "b/c");
  CHECK(platform::path_below("/a/", "/a") == "");
  CHECK(!platform::path_below("/ab", "/a"));
}

} // namespace
} // namespace agentd
