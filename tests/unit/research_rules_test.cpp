#include "agentd/core/citations.hpp"
#include "agentd/core/research_report.hpp"
#include "agentd/research/report_formats.hpp"
#include "agentd/tools/canned_search.hpp"
#include "agentd/tools/search_formats.hpp"
#include "agentd/util/json.hpp"
#include "catch.hpp"

#include <random>

using namespace agentd;
using core::normalize_url;
using Pairs = std::vector<std::pair<std::string, std::string>>;

namespace {

std::vector<core::Evidence> evidence() {
  return core::merge_evidence(
      {}, {{.source = "tavily",
            .query = "caches",
            .hits = {{"Caches in practice", "https://a.example/1",
                      "The cache cut latency by 3.5 ms, and it can’t go stale."},
                     {"Queues", "https://b.example/2", "Bounded queues shed load early. Ещё один важный вывод."},
                     {"缓存", "https://c.example/3", "缓存使延迟降低了一半，而且不会过期。"},
                     {"Again", "http://www.a.example/1/", "Eviction is the hard part; growth was -5% a year."}}}});
}

std::string problems_in(const std::string& body) {
  Strings codes;
  for (const core::CitationProblem& problem : core::check_citations(body, evidence()).problems) {
    codes.push_back(problem.code);
  }
  return join(codes, " ");
}

void check_bodies(const std::string& start, const Pairs& cases) {
  for (const auto& [body, expected] : cases) {
    CAPTURE(body);
    CHECK(problems_in(start + body) == expected);
    CHECK(problems_in("\xEF\xBB\xBF" + replace_all(start + body, "\n", "\r\n")) == expected);
  }
}

const char* const k_good_start = "## Key findings\n\n- Caches help [E1].\n\n## Analysis\n\n";

std::string pick(const Strings& choices, std::mt19937& random) {
  return choices[random() % choices.size()];
}

} // namespace

TEST_CASE("every spelling of an address gives one item of evidence") {
  std::mt19937 random(8);
  core::Search search{.source = "tavily"};
  for (int round = 0; round < 600; ++round) {
    const std::string url = fmt::format(
        "{}://{}{}{}/{}/{}{}?{}{}", pick({"http", "https", " HTTPS"}, random), pick({"", "www.", "WWW."}, random),
        pick({"site.example", "Site.Example", "site.example."}, random), pick({"", ":443"}, random),
        pick({"é~ x", "%c3%a9%7E%20x"}, random), round % 3, pick({"", "/"}, random),
        pick({"a=1&b=2", "b=2&a=1", "utm_source=x&a=1&b=2&fbclid=y", "a=1&&b=2&UTM_Medium"}, random),
        pick({"", "#top"}, random));
    search.hits.push_back({"Title", url, "Text"});
    REQUIRE(normalize_url(normalize_url(url)) == normalize_url(url));
  }
  const auto items = core::merge_evidence({}, {search});
  REQUIRE(items.size() == 3);
  CHECK(items[2].id == "E3");
  CHECK(items[2].normalized_url == "https://site.example/%C3%A9~%20x/2?a=1&b=2");
  CHECK(items[2].domain == "site.example");
}

TEST_CASE("an arXiv paper is one, in any version and form") {
  for (const char* url : {"http://arxiv.org/abs/2401.01234v2", "https://www.arxiv.org/pdf/2401.01234v11.pdf",
                          "arxiv.org/html/2401.01234v1/#S2", "https://export.arxiv.org/abs/2401.01234?context=cs",
                          "https://doi.org/10.48550/arXiv.2401.01234"}) {
    CHECK(normalize_url(url) == "https://arxiv.org/abs/2401.01234");
  }
  CHECK(normalize_url("http://arxiv.org/pdf/hep-th/9901001v3") == "https://arxiv.org/abs/hep-th/9901001");
}

TEST_CASE("different pages stay apart") {
  const std::string site = "https://a.example";
  for (const auto& [left, right] : Pairs{{"/A", "/a"},
                                         {"/?id=1", "/?id=2"},
                                         {"/?ref=main", "/?ref=dev"},
                                         {":8080/", "/"},
                                         {"/a%2Fb", "/a/b"},
                                         {"/#/one", "/#/two"},
                                         {"/abs/2401.01234v1", "/abs/2401.01234v2"}}) {
    CHECK(normalize_url(site + left) != normalize_url(site + right));
  }
  CHECK(core::domain_of("https://good.example@other.example/") == "other.example");
  CHECK(core::domain_of("file:///notes/a.md").empty());
}

TEST_CASE("dates are written one way, or left out") {
  for (const auto& [written, date] : Pairs{{"2025-03-04T17:59:00Z", "2025-03-04"},
                                           {"Tue, 04 Mar 2025 00:00:00 GMT", "2025-03-04"},
                                           {"March 4th, 2025", "2025-03-04"},
                                           {"2025/3/4", "2025-03-04"},
                                           {"2025年3月4日", "2025-03-04"},
                                           {"20250304", "2025-03-04"},
                                           {"Sept. 2025", "2025-09"},
                                           {"2025-03", "2025-03"},
                                           {" 2025 ", "2025"},
                                           {"03/04/2025", "2025"},
                                           {"2025-02-30", ""},
                                           {"2 days ago", ""}}) {
    CAPTURE(written);
    CHECK(core::normalize_date(written) == date);
  }
}

TEST_CASE("a later round keeps the ids, and adds what a duplicate says") {
  const std::vector<core::Search> round = {{.source = "wiki",
                                            .hits = {{"Note", "", "One"},
                                                     {"NOTE", "", "Two"},
                                                     {"", "", "Three"},
                                                     {},
                                                     {"", "b.example/2", "shed load", {}, "2024"}}},
                                           {.source = "mail", .hits = {{"Note", "", "One"}}}};
  const auto items = core::merge_evidence(evidence(), round);
  REQUIRE(items.size() == 6);
  CHECK(items[0].other_snippets == Strings{"Eviction is the hard part; growth was -5% a year."});
  CHECK(items[1].other_snippets.empty());
  CHECK(items[1].date == "2024");
  CHECK(items[3].other_snippets == Strings{"Two"});
  CHECK(Json(core::merge_evidence(items, round)) == Json(items));
}

TEST_CASE("citations are read as models write them") {
  for (const auto& [written, ids] : Pairs{{"[E1][E2]", "E1 E2"},
                                          {"[E1, E3]", "E1 E3"},
                                          {"[E1; see E3, p. 4]", "E1 E3"},
                                          {"[E1-E3]", "E1 E2 E3"},
                                          {"[E1–3]", "E1 E2 E3"},
                                          {"【E1、E2】", "E1 E2"},
                                          {"[e02]", "E2"},
                                          {"[^E2]", "E2"},
                                          {"\\[E2\\]", "E2"},
                                          {"[**E2**]", "E2"},
                                          {"[E2](https://x.example)", "E2"},
                                          {"[E1][E2]\n\n[E2]: https://x.example", "E1 E2"},
                                          {"`[E1]`", ""},
                                          {"<!-- [E1] -->", ""},
                                          {"[1e1] E1 [SE1]", ""}}) {
    CAPTURE(written);
    CHECK(join(core::check_citations("So it is " + written, evidence()).cited, " ") == ids);
  }
  check_bodies(k_good_start, {{"So [E4].", "unknown_citation"},
                              {"So [E2-E5].", "unknown_citation unknown_citation"},
                              {"So [E1-E99999999999999].", "unknown_citation"},
                              {"| a |\n|-|\n| [E0] |", "unknown_citation"},
                              {"<div>\nSo [E9]\n</div>", "unknown_citation"},
                              {"## References\n\n[E9]: https://x.example", "unknown_citation"},
                              {"```\nx[E9] = \"not said by anyone\"\n```", ""},
                              {"```\nopen", "unclosed_block"},
                              {"<!-- open", "unclosed_block"}});
}

TEST_CASE("each key finding must cite, in any layout") {
  const Strings headings = {"## Key findings\n",
                            "# KEY FINDINGS:\n",
                            "### 2. **Key Findings** 🔑\n",
                            "**Key findings**\n",
                            "Key findings:\n\n",
                            "Key findings\n---\n",
                            "## 二、核心发现\n",
                            "# Key findings on caches\n\nText.\n\n## Key findings\n"};
  const Strings layouts = {"- One [E1]\n- Two {}",
                           "1. **One.** [E1]\n2) Two\n   goes on {}",
                           "\nThese stand out:\n\n* One [E1]\n\n* Two {}",
                           "- **Label**\n  - One [E1]\n  - Two {}",
                           "- One [E1]\n  - A detail\n- Two {}",
                           "\nOne [E1].\n\nTwo {}.",
                           "\n• One [E1]\n• Two {}",
                           "\n| Finding | Source |\n|-|-|\n| One | [E1] |\n| Two | {} |"};
  for (const std::string& heading : headings) {
    for (const std::string& layout : layouts) {
      const auto body = [&](const char* citation) {
        return replace_all(layout, "{}", citation) + "\n\n# Analysis\n\n- Bare";
      };
      check_bodies(heading, {{body("[E2]"), ""}, {body(""), "uncited_finding"}, {body("`[E2]`"), "uncited_finding"}});
    }
  }
  check_bodies("## Key findings\n", {{"### Speed\nOne [E1]\n### Two is better", "uncited_finding"},
                                     {"**Speed**\n- One [E1]\n\n**Cost**\n- Two", "uncited_finding"},
                                     {"- One [E9]", "unknown_citation uncited_finding"},
                                     {"- One [E1]\n\nAnd so:", "uncited_finding"}});
}

TEST_CASE("titles and labels in bold need no blank line") {
  check_bodies("**Summary**\nBare.\n**Key findings**\n", {{"One [E1].\n\n**Analysis**\nBare.", ""},
                                                          {"One.\n\n**Analysis**\nSo [E1].", "uncited_finding"},
                                                          {"Two things stand out.\n- One [E1]", ""},
                                                          {"**Speed**\nOne [E1].\n\n**Cost**\nTwo [E2].", ""},
                                                          {"- One [E1]\n\n**Cost**\n- Two", "uncited_finding"}});
  check_bodies("## Key findings\n", {{"**Speed:** One [E1]\n**Cost**: Two [E2]", ""},
                                     {"**Speed:** One [E1]\n**Cost**: Two", "uncited_finding"},
                                     {"**Speed:** It is\n**much** faster [E1]", ""},
                                     {"**It is fast [E1]**\nand stays so.", ""},
                                     {"✅ One [E1]\n✅ Two", "uncited_finding"}});
  CHECK(core::check_citations("**Key findings**\n**A:** One [E1]\n**B:** Two", evidence()).problems.at(0).line == 3);
}

TEST_CASE("a citation links to its evidence or to nothing") {
  check_bodies(k_good_start, {{"So [E1](http://www.a.example/1/) and [E2](#references).", ""},
                              {"So [E1](https://b.example/2).", "wrong_link"},
                              {"So [[E1]](https://made-up.example).", "wrong_link"},
                              {"So [E1: Caches](https://made-up.example).", "wrong_link"},
                              {"So [E9: Caches](https://a.example/1).", "unknown_citation"},
                              {"[E1]: https://a.example/1\n[E2]: https://b.example/2.", ""},
                              {"[E1]: https://a.example/1\n[E2]: https://made-up.example", "wrong_link"},
                              {"1. [E9]: https://made-up.example", "unknown_citation"}});
}

TEST_CASE("an aside in a block quote is no quotation, but may hold one") {
  check_bodies(k_good_start, {{"> **Note:** the evidence is thin.", ""},
                              {"> ⚠️ **Caveat**: only one source says so [E1].", ""},
                              {"> [!WARNING]\n> The evidence is thin.", ""},
                              {"> **Note:** it says \"nobody wrote this\" [E1].", "misquotation"},
                              {"> \"Note: nobody wrote this\" [E1]", "misquotation"},
                              {"> Note that nobody wrote this [E1]", "misquotation"}});
}

TEST_CASE("a report without findings, or past the limits, fails") {
  check_bodies("", {{"", "no_key_findings"},
                    {"## Summary\n- One [E1]", "no_key_findings"},
                    {"## Key findings\n## Next\n- One [E1]", "no_key_findings"},
                    {"## Key findings\n- [E1]\n-", "no_key_findings"},
                    {"```markdown\n## Key findings\n- One [E1]\n```", "no_key_findings"}});
  CHECK(problems_in(k_good_start + std::string(300'000, 'x')) == "report_too_large");
  CHECK(problems_in(k_good_start + std::string(100'000, '>')) == "report_too_large");
  CHECK(problems_in(k_good_start + join(Strings(501, "\"caches in practice\" [E1]"))) == "report_too_large");
  CHECK(problems_in(k_good_start + join(Strings(2000, "[E1-E3]"))) == "report_too_large");
}

TEST_CASE("a quotation must be in the source that it cites") {
  for (const char* form : {"It says \"{}\" [E1].",
                           "[E1] says “{}.”",
                           "„{}“ [E1]",
                           "« {} » [E1]",
                           "\" {} \" [E1]",
                           "他说「{}」[E1]。",
                           "他说\"{}\"[E1]。",
                           "It's ‘{}’ [E1]",
                           "It's '{}' [E1]",
                           "*\"{} [E1]\"*",
                           "It says \"{}\". [E1] Not so [E2].",
                           "See [E1]. It says \"{}\".",
                           "\"{}\" [E1], unlike [E2]",
                           "> {} [E1]",
                           "> {}\n> — The authors [E1]",
                           "> {}\n>\n> — The authors [E1]",
                           "[E1] says:\n\n> \"{}\"",
                           "> \"{},\" they say [E1].",
                           "- [E1] says:\n  > {}",
                           "| a | b |\n|-|-|\n| \"{}\" | [E1] |",
                           "[E1] says \"{}"}) {
    const auto saying = [&](const char* words) { return replace_all(form, "{}", words); };
    check_bodies(k_good_start, {{saying("and it can't go stale"), ""},
                                {saying("and it can go stale"), "misquotation"},
                                {saying("bounded queues shed load"), "misquotation"}});
  }
  for (const auto& [words, is_there] :
       std::vector<std::pair<std::string, bool>>{{"[T]he cache **cut** `latency`", true},
                                                 {"the cache ... go stale", true},
                                                 {"cache cut […] by 3.5", true},
                                                 {"caches in practice", true},
                                                 {"eviction is the\nhard part", true},
                                                 {"ещё один важный", true},
                                                 {"延迟降低了一半", true},
                                                 {"growth was −5%", true},
                                                 {"go stale ... the cache", false},
                                                 {"cut latency by 3", false},
                                                 {"cut latency by 35", false},
                                                 {"growth was 5%", false},
                                                 {"ache cut latency", false},
                                                 {"ms and it can", false},
                                                 {"延迟增加了一半", false},
                                                 {"go stale ... the hard part", false}}) {
    check_bodies(k_good_start, {{"So “" + words + "” [E1-E3].", is_there ? "" : "misquotation"}});
  }
  check_bodies(k_good_start, {{"They say \"nobody ever wrote this\".", "uncited_quotation"},
                              {"> Nobody wrote this", "uncited_quotation"},
                              {"A \"hot path\" on a 5\" disk isn't the users' fault in the '90s [E1].", ""},
                              {"# What is \"a very fast cache\"?", ""}});
}

TEST_CASE("a list of references adds to no count") {
  const std::string body = "## Key findings\n\n- One [E1][E1]\n- Two\n\n## Sources\n\n- [E2] Queues";
  const core::CitationCheck check = core::check_citations(body, evidence());
  CHECK(check.cited == Strings{"E1"});
  CHECK(check.never_cited == Strings{"E2", "E3"});
  CHECK(check.sections == Strings{"Key findings", "Sources"});
  CHECK(std::vector{check.citations, check.findings, check.grounded_findings} == std::vector{2, 2, 1});
  CHECK(check.problems.at(0).message.starts_with("line 4: the key finding \"Two\""));
}

TEST_CASE("whatever a body holds, its page has no live markup and an unknown id fails it") {
  const Strings pieces = {"\n",
                          "\n\n",
                          "- ",
                          "> ",
                          "## ",
                          "**",
                          "`",
                          "\"",
                          "“",
                          "”",
                          "'",
                          "[",
                          "]",
                          "![",
                          "](",
                          ")",
                          "[E1]",
                          "[E2-",
                          "|",
                          "\n|-|\n",
                          " ",
                          "words",
                          "\xFF",
                          "<script>",
                          "<img src=x>",
                          "<!--",
                          "-->",
                          "[a](javascript:x)",
                          "![a](https://x.example)",
                          "<JAVASCRIPT:x>",
                          "..."};
  std::mt19937 random(8);
  for (int round = 0; round < 200; ++round) {
    std::string body = std::string(k_good_start) + "So [E9].\n\n";
    for (int count = 0; count < 25; ++count) {
      body += pick(pieces, random);
    }
    CAPTURE(body);
    REQUIRE(mentions(problems_in(body), "unknown_citation"));
    const std::string page = lower(research::report_html({"<script>", body, evidence()}));
    REQUIRE_FALSE((mentions(page, "<script") || mentions(page, "<img") || mentions(page, "href=\"javascript")));
  }
}

TEST_CASE("a report is its body, the evidence that it cites and the sources that failed") {
  core::ReportParts parts{"Why?",
                          "## Key findings\r\n- One [E2]",
                          evidence(),
                          {{.source = "arxiv", .query = "b", .code = "timeout", .reason = "no\n# answer [E1]"},
                           {.source = "tavily"},
                           {.source = "arxiv", .query = "a", .code = "bad_reply"},
                           {.source = "arxiv"}}};
  parts.evidence[1].title = "<b>[x](y)";
  const std::string markdown = core::report_markdown(parts);
  CHECK(markdown == parts.body +
                        "\n\n## References\n\n- [E2] \\<b\\>\\[x\\](y), <https://b.example/2> (from tavily)\n\n"
                        "## Failed sources\n\nThe report lacks what these searches would have found.\n\n"
                        "- arxiv: 2 of 3 searches failed\n  - a: bad\\_reply\n  - b: no # answer \\[E1\\]\n");
  std::swap(parts.searches[0], parts.searches[2]);
  const Json report = research::report_json(parts);
  CHECK(report["markdown"] == markdown);
  CHECK(report["evidence"][0]["cited"] == false);
  CHECK(report["evidence"][1]["cited"] == true);
  CHECK(report["failed_sources"][0]["failures"][1]["code"] == "timeout");
}

TEST_CASE("canned results depend on the query, and a forced error is known to have fired") {
  const auto canned = tools::parse_canned_searches(R"({
    "canned_results": {"tavily": [{"title": "The queues"}, {"title": "Cache and queue", "relevance_score": 0.9}, {"title": "Cache", "query_contains": "Eviction"}]},
    "forced_errors": {"arxiv": [{"query_contains": "cache", "error": "timeout"}, {"query_contains": "never"}]}})");
  const auto titles = [&](const char* source, const char* query, int count) {
    Strings found;
    for (const core::Hit& hit : canned.search(source, query, count).hits) {
      found.push_back(hit.title);
    }
    return join(found);
  };
  CHECK(titles("tavily", "caches or a queue", 5) == "Cache and queue, The queues");
  CHECK(titles("tavily", "queue eviction", 2) == "Cache, The queues");
  CHECK(titles("tavily", "the moon", 5).empty());
  CHECK(titles("arxiv", "queue", 5).empty());
  const core::Search failed = canned.search("arxiv", "Caches", 5);
  CHECK(failed.reason == "timeout");
  REQUIRE(canned.unfired({failed}).size() == 1);
  CHECK(canned.unfired({failed})[0].query_contains == "never");
  CHECK(error_code_of([] { tools::parse_canned_searches(R"({"canned_results": {"a": [{"titel": "x"}]}})"); }) ==
        "unknown_key");
}

TEST_CASE("a query for arXiv asks for every keyword") {
  CHECK(tools::arxiv_expression("What is non-invasive (MRI)?") == "all:non AND all:invasive AND all:MRI");
  CHECK(tools::arxiv_expression("\"chain of thought\" and GPT-4.5 \"x") ==
        "all:\"chain of thought\" AND all:GPT AND all:4.5 AND all:x");
  CHECK(tools::arxiv_expression("ti:cache OR cat:cs.OS") == "ti:cache OR cat:cs.OS");
}

TEST_CASE("an MCP tool's results are found in each form of reply") {
  const auto said = [](const std::string& text) { return Json{{"content", {{{"type", "text"}, {"text", text}}}}}; };
  const Json list = parse_json(R"([{"title": "A", "link": "https://a.example", "summary": "One"}])");
  const Json linked = parse_json(R"({"content": [{"type": "text", "text": "Found 1"},
    {"type": "resource_link", "name": "A", "uri": "https://a.example", "description": "One"}]})");
  const std::string labelled = "Detailed results:\n\nTitle: A\r\nDescription: One\r\nURL: https://a.example\r\n";
  for (const Json& reply :
       {Json{{"structuredContent", {{"pages", list}}}}, Json{{"structuredContent", {{"result", labelled}}}},
        said(dump_json({{"results", list}})), said(dump_json(list[0])), said(labelled), linked}) {
    CAPTURE(dump_json(reply));
    const auto hits = tools::hits_in_mcp_result(reply);
    REQUIRE(hits.size() == 1);
    CHECK(fmt::format("{} {} {}", trim(hits[0].title), hits[0].url, trim(hits[0].snippet)) ==
          "A https://a.example One");
  }
  CHECK(tools::hits_in_mcp_result(said("See https://a.example")).at(0).url.empty());
  for (const char* nothing : {"", "[]", R"({"results": []})", "No results found."}) {
    CHECK(tools::hits_in_mcp_result(said(nothing)).empty());
  }
}
