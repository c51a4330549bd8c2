#include "agentd/platform/addresses.hpp"
#include "agentd/platform/rooted_folder.hpp"
#include "agentd/tools/html_text.hpp"
#include "agentd/tools/patch.hpp"
#include "agentd/tools/text_edit.hpp"
#include "agentd/tools/web_address.hpp"
#include "catch.hpp"

#include <random>

using namespace agentd;
using namespace agentd::tools;

namespace {

std::string patched(const std::string& content, const std::string& hunks) {
  return apply_hunks(content, parse_patch("*** Begin Patch\n*** Update File: a\n" + hunks + "*** End Patch").at(0));
}

std::string url_of(const std::string& text, const std::string& base = "") {
  return read_web_address(text, base).value_or(WebAddress()).url;
}

/// The addresses that may be tried for a host that resolves so, or the code of its refusal.
std::string verdict_on(const std::string& host, const Strings& resolved, const Strings& allow_private = {}) {
  try {
    return join(judged_addresses(read_web_address("http://" + host).value(), allow_private,
                                 [&](const std::string& /*host*/) { return resolved; }));
  } catch (const Error& error) {
    return error.code();
  }
}

std::string text_of(const std::string& html) {
  return html_to_text(html, [](const std::string& target) { return url_of(target, "https://example.org/a/b"); });
}

} // namespace

TEST_CASE("a patch is read however a model wraps it", "[agent-tools]") {
  const std::string patch = "*** Begin Patch\n*** Add File: new file\n+one\n\n+two\n\n*** Delete File: old\n"
                            "*** Update File: a\n*** Move to: b\n@@ f()\n-x\n+y\n*** End of File\n\n*** End Patch\n";
  for (const std::string& input :
       {patch, "\xEF\xBB\xBF\n" + replace_all(patch, "\n", "\r\n"), "apply_patch <<'EOF'\n" + patch + "EOF\n"}) {
    const std::vector<FilePatch> files = parse_patch(input);
    REQUIRE(files.size() == 3);
    CHECK(files[0].path == "new file");
    CHECK(files[0].content == "one\n\ntwo\n");
    CHECK(files[1].action == FilePatch::Action::remove);
    CHECK(files[2].moved_to == "b");
    REQUIRE(files[2].hunks.size() == 1);
    CHECK(files[2].hunks[0].anchors == Strings{"f()"});
    CHECK(files[2].hunks[0].lines == Strings{"-x", "+y"});
    CHECK(files[2].hunks[0].at_end);
  }
}

TEST_CASE("a malformed patch is refused", "[agent-tools]") {
  for (const std::string body :
       {"", "words\n", "*** Add File:\n+a\n", "*** Add File: a\nno plus\n", "*** Update File: a\n",
        "*** Update File: a\n@@\n", "*** Update File: a\n@@\n-x\nbare\n", "*** Delete File: a\n-x\n"}) {
    INFO(body);
    CHECK(error_code_of([&] { parse_patch("*** Begin Patch\n" + body + "*** End Patch"); }) == "tool_argument_invalid");
  }
  for (const char* cut : {"", "*** Begin Patch", "*** Begin Patch\n*** Add File: a\n+half"}) {
    CHECK(error_code_of([&] { parse_patch(cut); }) == "tool_argument_invalid");
  }
}

TEST_CASE("a hunk goes where its anchors and context say", "[agent-tools]") {
  const std::string twice = "f()\n  x\ng()\n  x\n";
  CHECK(patched(twice, "-  x\n+  y\n") == "f()\n  y\ng()\n  x\n");
  CHECK(patched(twice, "@@ g()\n-  x\n+  y\n") == "f()\n  x\ng()\n  y\n");
  CHECK(patched(twice, "@@ f()\n@@ g()\n g()\n-  x\n") == "f()\n  x\ng()\n");
  CHECK(patched(twice, "@@\n-  x\n*** End of File\n") == "f()\n  x\ng()\n");
  CHECK(patched(twice, "@@ -1,2 +1,2 @@\n-  x\n+1\n\n@@\n-  x\n+2\n") == "f()\n1\ng()\n2\n");
  CHECK(patched(twice, "@@ f()\n+first\n@@\n+last\n") == "f()\nfirst\n  x\ng()\n  x\nlast\n");
  CHECK(patched("*** Add File: b\nx\n", " *** Add File: b\n-x\n") == "*** Add File: b\n");
  CHECK(patched("", "+a\n") == "a\n");
  for (const char* hunks : {"-z\n", "@@ h()\n-  x\n", "-g()\n@@\n-f()\n", "-f()\n*** End of File\n"}) {
    CHECK(error_code_of([&] { patched(twice, hunks); }) == "patch_mismatch");
  }
}

TEST_CASE("matching forgives spaces and punctuation, but prefers the exact line", "[agent-tools]") {
  CHECK(patched("\tkeep  \n  old\n", " keep\n-old\n+new\n") == "\tkeep  \nnew\n");
  CHECK(patched("a \u2014 \u201Cb\u201D\n", "-a - \"b\"\n+c\n") == "c\n");
  CHECK(patched("  x\nx\n", "-x\n+y\n") == "  x\ny\n");
}

TEST_CASE("edits keep the mark and the endings of a file", "[agent-tools]") {
  const std::string mixed = "\xEF\xBB\xBFone\r\ntwo\r\nthree\nfour";
  CHECK(patched(mixed, "-one\n+1\n two\n three\n") == "\xEF\xBB\xBF"
                                                      "1\r\ntwo\r\nthree\nfour");
  CHECK(patched(mixed, " four\n+five\n") == mixed + "\r\nfive");
  CHECK(replace_text(mixed, "one\ntwo", "x\ny").content == "\xEF\xBB\xBFx\r\ny\r\nthree\nfour");
  CHECK(replace_text("aaaaa", "aa", "a").count == 2);
}

TEST_CASE("any change of lines, written as a patch, gives the new text", "[agent-tools]") {
  std::mt19937 random(6);
  for (int round = 0; round < 300; ++round) {
    const std::string ending = round % 2 == 0 ? "\n" : "\r\n";
    std::string before = "top" + ending;
    std::string after = before;
    std::string hunks = " top\n";
    for (unsigned line = 0, lines = random() % 20; line < lines; ++line) {
      const std::string text = std::string(random() % 3, ' ') + std::to_string(line);
      const char kind = " -+="[random() % 4]; // The last stands for a line between hunks.
      before += kind == '+' ? "" : text + ending;
      after += kind == '-' ? "" : text + ending;
      hunks += kind == '=' ? "@@\n " + text + "\n" : kind + text + "\n";
    }
    INFO(hunks);
    REQUIRE(patched(before, hunks) == after);
  }
}

TEST_CASE("a change that fails among its renames is taken back", "[agent-tools]") {
  const platform::TemporaryFolder scratch(fs::temp_directory_path());
  platform::write_file(scratch.path() / "changed", "old");
  platform::write_file(scratch.path() / "removed", "old");
  platform::write_file(scratch.path() / "taken/file", "old");
  const platform::RootedFolder folder(scratch.path());
  CHECK(error_code_of([&] {
          folder.change({{"changed", "new"}, {"removed"}, {"new/file", "new"}, {"taken", "new"}});
        }) == "system_error");
  CHECK(folder.list("").size() == 3);
  CHECK(folder.read("changed", 10) == "old");
  CHECK(folder.read("removed", 10) == "old");
}

TEST_CASE("a link that appears after a path was located is not followed", "[agent-tools]") {
  const platform::TemporaryFolder scratch(fs::temp_directory_path());
  platform::write_file(scratch.path() / "root/other/file", "old");
  const platform::RootedFolder folder(scratch.path() / "root");
  const std::string path = folder.locate("way/file").value();
  fs::create_symlink("other", scratch.path() / "root/way");
  CHECK(error_code_of([&] { folder.read(path, 10); }) == "system_error");
  CHECK(error_code_of([&] { folder.change({{path, "new"}}); }) == "system_error");
  CHECK(folder.read("other/file", 10) == "old");
}

TEST_CASE("only the public internet's addresses are public", "[agent-tools]") {
  for (const std::string& address :
       split("0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.100.100.200 100.127.255.255 127.0.0.1 127.255.0.1 168.63.129.16 "
             "169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.168.1.1 198.19.0.1 224.0.0.1 240.0.0.1 "
             "255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::ffff:0:10.0.0.1 64:ff9b::a9fe:a9fe "
             "64:ff9b:1::808:808 2002:c0a8:101::1 2001::1 2001:db8::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 "
             "fec0::1 ff02::1 name 8.8.8",
             ' ')) {
    INFO(address);
    CHECK_FALSE(platform::is_public_address(address));
  }
  for (const std::string& address :
       split("1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 "
             "2606:4700::1111 2001:4860::8888 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1",
             ' ')) {
    INFO(address);
    CHECK(platform::is_public_address(address));
  }
}

TEST_CASE("no spelling of a private host passes", "[agent-tools]") {
  for (const std::string& host : split("localhost LOCALHOST. app.localhost 127.1 127.0.0.1. 2130706433 0177.0.0.1 "
                                       "0x7F.0.0.1 0x7f000001 010.0.0.1 0 [::1] [::FFFF:127.0.0.1] 169.254.43518 .",
                                       ' ')) {
    INFO(host);
    CHECK(verdict_on(host, {"8.8.8.8"}) == "network_target_forbidden");
  }
  CHECK(verdict_on("1.1.1.1", {}) == "1.1.1.1");
  CHECK(verdict_on("[2606:4700::1111]", {}) == "2606:4700::1111");
}

TEST_CASE("a name is judged by all of its addresses, and pinned to them", "[agent-tools]") {
  CHECK(verdict_on("localhost.example", {"8.8.8.8", "2606:4700::1111"}) == "8.8.8.8, 2606:4700::1111");
  CHECK(verdict_on("example.org", {"8.8.8.8", "10.0.0.1"}) == "network_target_forbidden");
  CHECK(verdict_on("example.org", {}) == "tool_execution_failed");
  CHECK(verdict_on("Wiki.lan", {"10.0.0.1"}, {"wiki.lan"}).empty());
  CHECK(verdict_on("wiki.lan", {"10.0.0.1"}, {"wiki.lan:80"}).empty());
  CHECK(verdict_on("wiki.lan", {"10.0.0.1"}, {"wiki.lan:443", "lan", "wiki"}) == "network_target_forbidden");
}

TEST_CASE("a URL has one reading or none", "[agent-tools]") {
  CHECK(url_of(" HTTPS://Example.org?q=a b[]#part") == "https://example.org/?q=a%20b%5B%5D");
  CHECK(url_of("http://[::1]:080/\u00E9%20") == "http://[::1]:80/%C3%A9%20");
  CHECK(url_of("../c?d", "https://example.org/a/b/") == "https://example.org/a/c?d");
  CHECK(url_of("//other.example/x", "https://example.org/a") == "https://other.example/x");
  for (const char* text : {"", "example.org", "file:///etc/passwd", "gopher://a/", "http:///a", "http:a", "http://a@b/",
                           "http://a\\@b/", "http://%31.0.0.1/", "http://a:99999/", "http://a:0/", "http://a\r\nb/"}) {
    INFO(text);
    CHECK(url_of(text).empty());
  }
}

TEST_CASE("a page keeps its structure and loses its machinery", "[agent-tools]") {
  CHECK(text_of("<title>T &amp; U</title><style>p{}</style><nav>menu</nav><h2>Head</h2><p>One\n  <b>two</b>, "
                "<a href=c> three</a> <a href='javascript:f()'>four</a><a href=d></a><script>f()</script><br>"
                "<code>x</code><p hidden>no<ol><li><p>a<ul><li>b</ul><li>c</ol><pre><code>if (a &lt; b)\n  c();\n"
                "</code></pre><table><tr><th>k<th>v<tr><td><td><img alt=pic></table>") ==
        "Title: T & U\n\n## Head\n\nOne two, [three](https://example.org/a/c) four\n`x`\n\n1. a\n  - b\n2. c\n\n"
        "```\nif (a < b)\n  c();\n```\n\n| k | v |\n| | pic |");
}

TEST_CASE("only a table of data gets columns", "[agent-tools]") {
  CHECK(text_of("<table><tr><td><h1>Page</h1><td><table><tr><td><p>a<td><p>b<br>c</table></table>") ==
        "# Page\n\n| a | b c |");
}

TEST_CASE("deep nesting needs no stack", "[agent-tools]") {
  CHECK(text_of(replace_all(std::string(100'000, '.'), ".", "<span>") + "deep") == "deep");
}

TEST_CASE("declared charsets are converted", "[agent-tools]") {
  CHECK(to_utf8("caf\xE9 \x80", "text/plain; charset=ISO-8859-1") == "caf\u00E9 \u20AC");
  CHECK(mentions(to_utf8("<meta charset=\"GBK\">\xD6\xD0\xCE\xC4", "text/html"), "\u4E2D\u6587"));
  CHECK(to_utf8(std::string("\xFF\xFEh\0i\0", 6), "text/plain; charset=utf-8") == "hi");
  CHECK(to_utf8("\xEF\xBB\xBFx\xFFy\xE4\xB8", "text/plain") == "xy");
  CHECK(error_code_of([] { to_utf8("a", "text/plain; charset=nonesuch"); }) == "tool_execution_failed");
}
