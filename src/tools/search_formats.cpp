#include "agentd/tools/search_formats.hpp"

#include "agentd/attachments/xml.hpp"
#include "agentd/core/words.hpp"
#include "agentd/util/error.hpp"
#include "agentd/util/json.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace agentd::tools {
namespace {

using core::Hit;
using Hits = std::vector<Hit>;

Hit hit_in_object(const Json& object) {
  Hit hit{.title = first_text(object, {"title", "name"}),
          .url = first_text(object, {"url", "link", "href", "html_url", "uri"}),
          .snippet = first_text(
              object, {"snippet", "content", "text", "summary", "abstract", "description", "excerpt", "body"}),
          .date = first_text(object, {"published_date", "publishedDate", "published", "date", "updated"})};
  for (const char* key : {"relevance_score", "score"}) {
    if (const Json& score = member(object, key); score.is_number()) {
      hit.score = score.get<double>();
    }
  }
  return hit;
}

/// Lists as servers print them: lines such as "Title:" and "URL:", where each "Title:" starts a result.
Hits labelled_hits(const std::string& text) {
  static const RE2 labelled(
      R"((?i)\s*(?:\d+\. )?(title|url|link|description|content|snippet|summary|text|date|published(?: date)?): *(.*))");
  Hits hits;
  for (const std::string& line : split(text, '\n')) {
    std::string label;
    std::string value = line;
    RE2::FullMatch(line, labelled, &label, &value);
    label = lower(label);
    if (label == "title") {
      hits.push_back({.title = value});
    } else if (hits.empty()) {
      continue;
    } else if (label == "url" || label == "link") {
      hits.back().url = trim(value);
    } else if (label == "date" || label.starts_with("published")) {
      hits.back().date = value;
    } else {
      hits.back().snippet += value + "\n";
    }
  }
  return hits;
}

Hits hits_in_json(const Json& value);

/// Any other text is one result without an address: one that it mentions need not be where it came from.
Hits hits_in_text(const std::string& text) {
  static const RE2 nothing(R"((?i)\s*(no (\w+ )?(results?|matches|documents)\b.{0,100}|nothing found\.?)?\s*)");
  if (const Json json = json_or_null(text); json.is_structured()) {
    return hits_in_json(json);
  }
  if (Hits hits = labelled_hits(text); !hits.empty() || RE2::FullMatch(text, nothing)) {
    return hits;
  }
  return {{.snippet = text}};
}

Hits hits_in_json(const Json& value) {
  if (value.is_string()) {
    return hits_in_text(value.get<std::string>());
  }
  Hits hits;
  if (value.is_array()) {
    for (const Json& item : value) {
      const Hit hit = hit_in_object(item);
      const Hits more = hit.url.empty() && hit.snippet.empty() ? hits_in_json(item) : Hits{hit};
      hits.insert(hits.end(), more.begin(), more.end());
    }
    return hits;
  }
  if (!value.is_object() || value.empty()) {
    return hits;
  }
  for (const char* key : {"results", "result", "items", "hits", "documents", "papers", "matches", "data", "web"}) {
    if (const Json& inner = member(value, key); inner.is_structured() || (inner.is_string() && value.size() == 1)) {
      return hits_in_json(inner);
    }
  }
  Hit hit = hit_in_object(value);
  if (hit.url.empty() && hit.snippet.empty()) {
    const auto list = std::ranges::find_if(
        value, [](const Json& inner) { return inner.is_array() && (inner.empty() || inner[0].is_object()); });
    if (list != value.end()) {
      return hits_in_json(*list);
    }
    hit.snippet = dump_json(value);
  }
  return {hit};
}

} // namespace

std::string arxiv_expression(const std::string& query) {
  static const RE2 field(R"((^|[\s(])(all|ti|au|abs|cat|co|jr|rn):\S)");
  static const RE2 phrase_or_rest(R"re(["“]([^"”]*)["”]|([^"“]+|.))re");
  if (RE2::PartialMatch(query, field)) {
    return query;
  }
  Strings terms;
  re2::StringPiece rest(query);
  for (std::string phrase, other; RE2::Consume(&rest, phrase_or_rest, &phrase, &other);) {
    if (!core::keywords_in(phrase).empty()) {
      terms.push_back(fmt::format(R"(all:"{}")", join(core::words_in(phrase), " ")));
    }
    // Word by word, as arXiv has read the hyphen in "non-invasive" as NOT.
    for (const std::string& keyword : core::keywords_in(other)) {
      terms.push_back("all:" + keyword.substr(keyword.starts_with('-') ? 1 : 0));
    }
  }
  return join(terms, " AND ");
}

ArxivFeed read_arxiv_feed(const std::string& xml) {
  ArxivFeed feed;
  Hit entry;
  const auto on_open = [&](const attachments::Tag& tag) {
    if (tag.name == "entry") {
      entry = {};
    }
  };
  const auto on_close = [&](std::string_view name, const std::string& text) {
    static const std::map<std::string_view, std::string Hit::*> fields = {
        {"id", &Hit::url}, {"title", &Hit::title}, {"summary", &Hit::snippet}, {"published", &Hit::date}};
    feed.is_valid = name == "feed";
    if (const auto field = fields.find(name); field != fields.end()) {
      entry.*field->second = core::single_spaced(text);
    } else if (name == "totalResults") {
      feed.has_matches = text.find_first_of("123456789") != std::string::npos;
    } else if (name == "entry" && entry.url.find("arxiv.org/api/errors") != std::string::npos) {
      feed.error = entry.snippet.empty() ? entry.url : entry.snippet;
    } else if (name == "entry" && !entry.url.empty()) {
      feed.hits.push_back(entry);
    }
  };
  return attachments::parse_xml(xml, {on_open, on_close}).empty() ? feed : ArxivFeed();
}

Hits hits_in_mcp_result(const Json& result) {
  if (const Json& structured = member(result, "structuredContent"); structured.is_structured() && !structured.empty()) {
    return hits_in_json(structured);
  }
  Hits resources;
  Hits texts;
  for (const Json& block : member(result, "content")) {
    const std::string type = text_member(block, "type");
    if (type == "text") {
      std::ranges::move(hits_in_text(text_member(block, "text")), std::back_inserter(texts));
    } else if (type == "resource" || type == "resource_link") {
      resources.push_back(hit_in_object(type == "resource" ? member(block, "resource") : block));
    }
  }
  // Beside results with addresses, a bare text is a remark such as "Found 3 pages".
  std::ranges::move(texts, std::back_inserter(resources));
  if (std::ranges::any_of(resources, [](const Hit& hit) { return !hit.url.empty(); })) {
    std::erase_if(resources, [](const Hit& hit) { return hit.url.empty() && hit.title.empty(); });
  }
  return resources;
}

} // namespace agentd::tools
