#include "agentd/config/key_file.hpp"
#include "catch.hpp"

namespace agentd::config {
namespace {

struct KeyFile {
  explicit KeyFile(const std::string& text) { platform::write_file(key_file(config), text); }
  std::string get(const std::string& name) const { return with_key_file({}, config).get(name); }

  platform::TemporaryFolder folder{fs::temp_directory_path()};
  fs::path config = folder.path() / "config.yaml";
};

} // namespace

TEST_CASE("the key file is read as people write it") {
  const std::string text =
      GENERATE("KEY=a#b", "\xEF\xBB\xBFKEY=a#b\r\n", "  export KEY = a#b  \r\n", "KEY=\"a#b\" # mine\n",
               "# caf\xE9\r\n\r\nKEY='a#b'\r\n", "KEY=a#b # mine\r\n", "key: a#b\n", "# mine\rKEY=a#b\r",
               "KEY=old\nKEY=a#b", "OTHER=\"x\nKEY=no\n\"\nKEY=a#b", "OTHER= # unset\nTHIRD=\r\nKEY=a#b\n");
  CAPTURE(text);
  const KeyFile file(text);
  CHECK(file.get("KEY") == "a#b");
  CHECK(file.get("THIRD").empty());
}

TEST_CASE("a line of the key file that cannot be read is named and not shown") {
  const KeyFile file(GENERATE("A=1\nsk-pasted\n", "A=1\nKEY=\"sk-pasted\n"));
  CHECK_THROWS_WITH(file.get("A"), key_file(file.config).string() + ":2: expected NAME=value, with quotes closed");
}

TEST_CASE("saving a key replaces that one alone") {
  const KeyFile file("# mine\r\nexport key=old\r\nOTHER='x y'\r\n");
  save_key(file.config, "KEY", R"(a"b\$#')");
  CHECK(file.get("KEY") == R"(a"b\$#')");
  CHECK_THROWS(save_key(file.config, "KEY", "a\nPATH=b"));
  save_key(file.config, "KEY", "");
  CHECK(platform::read_file(key_file(file.config)) == "# mine\r\nOTHER='x y'\r\n");
  CHECK(fs::status(key_file(file.config)).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("the environment comes before the key file") {
  platform::Environment environment;
  environment.set("KEY", "set");
  CHECK(with_key_file(environment, KeyFile("KEY=saved").config).get("KEY") == "set");
}

} // namespace agentd::config
