#include "agentd/core/evidence.hpp"

#include "agentd/core/words.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>

namespace agentd::core {
namespace {

struct Address {
  std::string host;
  std::string port;
  std::string path;
  std::string query;
  std::string fragment;
};

/// More lenient than the standard, as results are: the scheme may be missing, and a path may hold anything.
std::optional<Address> web_address_in(std::string_view url) {
  static const RE2 start(R"((?i)https?://|[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?/|www\.)");
  static const RE2 parts(
      R"((?is)(?:https?://(?:[^/\\?#]*@)?)?(?:www\.)*(\[[^\]]*\]|[^/\\?#:]+?)\.*(?::(\d*))?([/\\][^?#]*)?(?:\?([^#]*))?(?:#(.*))?)");
  const std::string text(trim(url));
  Address address;
  if (re2::StringPiece rest(text);
      !RE2::Consume(&rest, start) ||
      !RE2::FullMatch(text, parts, &address.host, &address.port, &address.path, &address.query, &address.fragment)) {
    return std::nullopt;
  }
  address.host = lower(address.host);
  return address;
}

/// Escapes what must be, in capitals, and nothing that need not be.
std::string with_plain_escapes(const std::string& text) {
  const auto is_hex = [&](std::size_t at) {
    return at < text.size() && std::isxdigit(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool was_escaped = text[at] == '%' && is_hex(at + 1) && is_hex(at + 2);
    const int byte =
        was_escaped ? std::stoi(text.substr(at + 1, 2), nullptr, 16) : static_cast<unsigned char>(text[at]);
    const bool is_delimiter = std::string_view("/?#&=+;").find(static_cast<char>(byte)) != std::string_view::npos;
    const bool is_plain = byte > ' ' && byte < 0x7F && byte != '%' && !(was_escaped && is_delimiter);
    result += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
    at += was_escaped ? 2 : 0;
  }
  return result;
}

/// Not "ref" or "source", with which many sites choose what to show.
bool is_for_tracking(const std::string& parameter) {
  static const RE2 names(
      R"((?i)^(utm_\w*|(fb|g|d|y|ms|tw|tt)clid|msclkid|[gw]braid|gad_source|srsltid|mc_[ce]id|igshid|)"
      R"(_ga|_gl|_hsenc|_hsmi|mkt_tok|ref_src|ref_url|spm)(=|$))");
  return RE2::PartialMatch(parameter, names);
}

std::string arxiv_paper_at(const std::string& place) {
  static const RE2 paper(R"((?i)(?:(?:export\.)?arxiv\.org/(?:abs|pdf|html)/|(?:dx\.)?doi\.org/10\.48550/arxiv\.))"
                         R"((\d{4}\.\d{4,5}|[a-z.-]+/\d{7})(?:v\d+)?(?:\.pdf)?)");
  std::string id;
  return RE2::FullMatch(place, paper, &id) ? lower(id) : "";
}

int month_named(const std::string& name) {
  static const Strings months = split("jan feb mar apr may jun jul aug sep oct nov dec", ' ');
  return static_cast<int>(std::ranges::find(months, name) - months.begin()) + 1;
}

std::string date_of(int year, int month, const std::string& day) {
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day.empty() ? 1 : std::stoi(day))};
  if (!date.ok()) {
    return "";
  }
  return fmt::format("{}-{:02}", year, month) + (day.empty() ? "" : fmt::format("-{:0>2}", day));
}

/// Results without an address are told apart by their titles, or else by what they say.
std::string identity_of(const Evidence& item) {
  return !item.normalized_url.empty()
             ? item.normalized_url
             : fmt::format("\n{}\n{}", item.source, lower(item.title.empty() ? item.snippet : item.title));
}

void absorb(Evidence& item, const Evidence& duplicate) {
  for (const auto field : {&Evidence::title, &Evidence::snippet, &Evidence::date}) {
    if ((item.*field).empty()) {
      item.*field = duplicate.*field;
    }
  }
  const auto says_it = [&](const std::string& snippet) { return snippet.find(duplicate.snippet) != std::string::npos; };
  if (!says_it(item.snippet) && std::ranges::none_of(item.other_snippets, says_it)) {
    item.other_snippets.push_back(duplicate.snippet);
  }
}

} // namespace

std::string normalize_url(std::string_view url) {
  const std::optional<Address> address = web_address_in(url);
  if (!address) {
    return std::string(trim(url));
  }
  std::string place = address->host + (contains({"", "80", "443"}, address->port) ? "" : ":" + address->port) +
                      with_plain_escapes(address->path);
  place.erase(place.find_last_not_of('/') + 1);
  if (const std::string paper = arxiv_paper_at(place); !paper.empty()) {
    return "https://arxiv.org/abs/" + paper;
  }
  Strings parameters = split(with_plain_escapes(address->query), '&');
  std::erase_if(parameters, is_for_tracking);
  std::ranges::sort(parameters);
  // In a site that is one page, such a fragment names what is shown.
  const bool is_route = address->fragment.size() > 1 && (address->fragment[0] == '/' || address->fragment[0] == '!');
  return fmt::format("https://{}{}{}{}", place, parameters.empty() ? "" : "?", join(parameters, "&"),
                     is_route ? "#" + address->fragment : "");
}

std::string domain_of(std::string_view url) {
  return web_address_in(url).value_or(Address()).host;
}

std::string normalize_date(std::string_view text) {
  static const std::string name = R"(\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?)";
  static const RE2 numeric(R"(^([12]\d{3})(?:[-/.]|年) ?(\d\d?)(?:(?:[-/.]|月) ?(\d\d?))?(?:\D|$))");
  static const RE2 compact(R"(^([12]\d{3})(\d\d)(\d\d)(?:t|$))");
  static const RE2 day_first(R"(\b(\d\d?)(?:st|nd|rd|th|\.)?[ -])" + name + R"(,?[ -]([12]\d{3})\b)");
  static const RE2 month_first(name + R"((?: (\d\d?)(?:st|nd|rd|th)?)?,? ([12]\d{3})\b)");
  static const RE2 year_alone(R"((?:\d\d?[-/.]\d\d?[-/.])?([12]\d{3}))"); // 03/04 may be March or April.
  const std::string plain = lower(single_spaced(std::string(text)));
  int year = 0;
  int month = 0;
  std::string month_name;
  std::string day;
  if (RE2::PartialMatch(plain, numeric, &year, &month, &day) ||
      RE2::PartialMatch(plain, compact, &year, &month, &day)) {
    return date_of(year, month, day);
  }
  if (RE2::PartialMatch(plain, day_first, &day, &month_name, &year) ||
      RE2::PartialMatch(plain, month_first, &month_name, &day, &year)) {
    return date_of(year, month_named(month_name), day);
  }
  return RE2::FullMatch(plain, year_alone, &year) ? std::to_string(year) : "";
}

std::vector<Evidence> merge_evidence(std::vector<Evidence> known, const std::vector<Search>& searches) {
  std::map<std::string, std::size_t> places;
  for (std::size_t at = 0; at < known.size(); ++at) {
    places.emplace(identity_of(known[at]), at);
  }
  for (const Search& search : searches) {
    for (const Hit& hit : search.hits) {
      Evidence item{.id = fmt::format("E{}", known.size() + 1),
                    .task_id = search.task_id,
                    .source = search.source,
                    .query = search.query,
                    .title = single_spaced(hit.title),
                    .url = std::string(trim(hit.url)),
                    .normalized_url = normalize_url(hit.url),
                    .domain = domain_of(hit.url),
                    .snippet = single_spaced(hit.snippet),
                    .score = hit.score,
                    .date = normalize_date(hit.date)};
      if (item.title.empty() && item.snippet.empty() && item.url.empty()) {
        continue;
      }
      if (const auto [place, is_new] = places.emplace(identity_of(item), known.size()); is_new) {
        known.push_back(std::move(item));
      } else {
        absorb(known[place->second], item);
      }
    }
  }
  return known;
}

} // namespace agentd::core
