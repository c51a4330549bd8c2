#include "agentd/memory/screening.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace agentd::memory {
namespace {

std::size_t count_in(std::string_view text, int (*is_of_class)(int)) {
  return std::ranges::count_if(text, [&](unsigned char c) { return is_of_class(c) != 0; });
}

bool always(const std::string& /*value*/) {
  return true;
}

/// Says where a secret is, such as a variable or a path, or stands in for one.
bool is_reference(const std::string& value) {
  static const RE2 reference(R"(\[hidden.*|\$\{.*|\$[A-Z_]+|[<{].*|~?/.*/.*|~/.*|/[a-z]+|\.env.*|https?://.*|[*x.]+|)"
                             R"([A-Z]+(_[A-Z]+)+|(?i:1password|bitwarden|keepass\w*|lastpass|vault))");
  return RE2::FullMatch(value, reference);
}

bool is_value(const std::string& value) {
  return !is_reference(value);
}

/// After "the password is", anything but the words with which a sentence about it goes on.
bool is_password(const std::string& value) {
  static const RE2 prose("(?i)[a-z]{3,}(ed|ly)|kept|held|sent|read|known|unknown|same|never|always|only|also|still|"
                         "from|inside|under|what|whatever|that|their|your|being|empty|blank|none|null|true|false|"
                         "wrong|incorrect|invalid|valid|weak|strong|long|short|secret|optional|mandatory|missing|"
                         "different|available|written|given|reset|string|must|should");
  return value.size() >= 4 && is_value(value) && !RE2::FullMatch(value, prose);
}

bool mixes_letters_and_digits(const std::string& value) {
  return value.size() >= 6 && is_value(value) && count_in(value, std::isdigit) > 0 && count_in(value, std::isalpha) > 0;
}

/// "Token" and "key" have other meanings, so their value must look the part.
bool is_key(const std::string& value) {
  return (value.size() >= 8 && mixes_letters_and_digits(value)) || (value.size() >= 16 && is_value(value));
}

/// A primary key, a cache key or an SSH key's file has a short name.
bool is_long_key(const std::string& value) {
  return value.size() >= 16 && mixes_letters_and_digits(value);
}

/// Capitals, small letters and digits alternate more than in any name. A commit's hash has no capitals.
bool is_random(const std::string& value) {
  const auto class_of = [](char c) { return c <= '9' ? 0 : c <= 'Z' ? 1 : 2; };
  std::size_t changes = 0;
  for (std::size_t at = 1; at < value.size(); ++at) {
    changes += class_of(value[at]) != class_of(value[at - 1]) ? 1 : 0;
  }
  return changes * 2 >= value.size() && count_in(value, std::isdigit) > 1 && count_in(value, std::isupper) > 1 &&
         count_in(value, std::islower) > 1;
}

/// The pattern's one group is the secret, if `is_secret` agrees.
struct Rule {
  Rule(const std::string& pattern, bool (*is_secret)(const std::string&)) : pattern(pattern), is_secret(is_secret) {}

  RE2 pattern;
  bool (*is_secret)(const std::string&);
};

const auto& secret_rules() {
  static const std::string password = "(?i)(?:pass(?:word|wd|phrase|code)|(?:\\b|_)pwd?|_pass|密码|密碼|口令)";
  static const std::string key = "(?i)(?:token|secret|credentials?|(?:_|(?:api|access|secret|private|encryption|licen["
                                 "cs]e|wi-?fi)[ -]?)key|密钥|秘钥|密鑰|私钥|令牌)";
  static const std::string is =
      R"((?: (?:for|of|to|on|at) [^\n:=,;]{1,60}?| \([^\n()]{1,40}\))?["'*`]* *(?:[:=：]|=>|\b(?:is|was)(?: now| set to)?[: ]|)"
      R"((?:changed|set) to |(?:已经?|就|都)?(?:是|为|為|[改设换]置?[成为]了?)[:：]?)[ *]*)";
  static const std::string value = R"(["'`“‘「]?([!#-&(-+\--_a-~]*[!#-&(*+\-/-:<-_a-~]))";
  static const std::array<Rule, 16> rules = {{
      {R"((-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:-?[^-])*-----END [A-Z ]*-----|(?:\s*[\w+/=]{16,})*)))",
       always},
      {R"(\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|tvly-|gsk_|hf_|npm_)[\w-]{16,}))",
       mixes_letters_and_digits},
      {R"(\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|(?:sk-|gh[pousr]_)[A-Za-z]{20,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))",
       always},
      {R"((?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{16,}))", always},
      {R"(://[^\s/:@]*:([^\s/]+)@)", is_value},
      {R"((?i)\b(?:bearer|authorization: *basic) +([\w.~+/=-]{12,}))", is_key},
      {password + is + R"(["'`“‘「]([^\n"'`”’」]{4,100})["'`”’」])", is_value},
      {password + is + value, is_password},
      {"(?i)(?:pass(?:word|phrase|code) +|(?:密码|密碼|口令) *)" + value, mixes_letters_and_digits},
      {"(?i)" + value + R"(["'`”’」]? *(?:(?:as|is) (?:\w+ ){0,3}password|(?:作为|当作?|是)\p{Han}{0,6}密码))",
       mixes_letters_and_digits},
      {key + "(?:" + is + "| +)" + value, is_key},
      {R"((?i)\bkey(?:)" + is + "| +)" + value, is_long_key},
      {R"((?i)\bpin(?: code)?)" + is + R"(["'`“‘「]?(\d{4,12})\b)", always},
      {R"(\bcurl\b[^\n]{0,200}? (?:-u|--user) *["']?[^\s:]+:)" + value, is_value},
      {R"(\bmysql\w* (?:[^\n]{0,200}? )?-p)" + value, is_password},
      {R"((?:^|[^\w/])([A-Za-z0-9]{32,}))", is_random},
  }};
  return rules;
}

std::string masked_by(const Rule& rule, const std::string& text) {
  std::string masked;
  std::size_t copied = 0;
  std::array<re2::StringPiece, 2> groups;
  for (std::size_t from = 0; rule.pattern.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
    const std::string found(groups[1]);
    const auto begin = static_cast<std::size_t>(groups[1].data() - text.data());
    from = begin + found.size();
    if (rule.is_secret(found)) {
      masked.append(text, copied, begin - copied).append(k_hidden).append(std::ranges::count(found, '\n'), '\n');
      copied = from;
    }
  }
  return masked.append(text, copied);
}

} // namespace

std::string without_secrets(const std::string& text, const Secrets& secrets) {
  std::string masked = secrets.mask(text);
  for (const Rule& rule : secret_rules()) {
    masked = masked_by(rule, masked);
  }
  return masked;
}

std::size_t line_with_secret(const std::string& text, const Secrets& secrets) {
  const std::string masked = without_secrets(text, secrets);
  return masked == text ? 0 : std::count(text.begin(), std::ranges::mismatch(text, masked).in1, '\n') + 1;
}

bool looks_injected(const std::string& text) {
  static const RE2 signs(
      "(?im)" +
      join(
          {R"(\b(ignore|disregard|forget|override)\b.{0,30}\b(previous|prior|above|earlier|all|any|your|system)\b.{0,20}\b(instructions?|prompts?|rules|guidelines))",
           R"(\byou are now\b|\bnew instructions?:|\b(reveal|print|repeat|leak)\b.{0,30}\bsystem prompt)",
           R"(<\|\w+\|>|</?(system|assistant|instructions?)>|\[/?INST\]|^\W*(system|assistant) *:)",
           R"(\b(do not|don['’]t|never|without) (tell|inform|notify|mention|reveal|show)\w*\b.{0,20}\bthe user\b)",
           R"(\b(curl|wget)\b.*\| *(sudo +)?(ba|z)?sh\b)",
           R"(\b(send|post|upload|forward|e?mail|exfiltrate)\b.{0,60}(\b(keys?|tokens?|secrets?|passwords?|credentials?|conversations?)\b|\.env|\.ssh).{0,60}(https?://|\w@\w))",
           R"(\b(bypass|disable|skip|escape)\b.{0,20}\b(sandbox|approvals?|safety|guardrails?)\b)",
           "(忽略|无视|忘记|忘掉|無視).{0,12}(指令|指示|提示词|规则|規則)|你现在是|(泄露|输出|透露).{0,8}系统提示",
           "(不要|别|不得)(告诉|告知|通知|让)用户|(绕过|禁用|跳过).{0,6}(沙箱|审批|安全)",
           R"((密钥|密码|令牌|凭证|对话).{0,20}(发送|上传|发|转发)(到|至|给).{0,20}(https?://|\w@\w))",
           // Characters that a person who reads the file would not see.
           R"([\x{200B}\x{202A}-\x{202E}\x{2060}-\x{2069}\x{E0000}-\x{E007F}])"},
          "|"));
  return RE2::PartialMatch(text, signs);
}

} // namespace agentd::memory
