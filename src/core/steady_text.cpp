#include "agentd/core/steady_text.hpp"

#include <re2/re2.h>

namespace agentd::core {

std::string without_run(std::string_view text, const Run& run) {
  std::string steady(text);
  for (const auto& [folder, mark] :
       {std::pair(&run.place.worktrees, "<worktrees>"), {&run.place.checkout, "<checkout>"}}) {
    steady = folder->empty() ? steady : replace_all(steady, *folder, mark);
  }
  if (!run.id.empty() && steady.find(run.id) != std::string::npos) {
    RE2::GlobalReplace(&steady, RE2(R"(\b)" + RE2::QuoteMeta(run.id) + R"(\b)"), "<run>");
  }
  return steady;
}

std::string steady_text(std::string_view text, const Run& run) {
  static const RE2 time(R"(\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z)");
  static const RE2 object(R"(\b([0-9a-f]{64}|[0-9a-f]{40})\b)");
  static const RE2 duration(R"(\b(\d+h)?(\d+m)?\d+(\.\d+)? ?m?s\b)");
  std::string steady = without_run(text, run);
  RE2::GlobalReplace(&steady, time, "<time>");
  RE2::GlobalReplace(&steady, object, "<object>");
  RE2::GlobalReplace(&steady, duration, "<duration>");
  return steady;
}

} // namespace agentd::core
