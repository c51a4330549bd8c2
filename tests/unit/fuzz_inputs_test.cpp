// Replays the fuzzers' seeds, and the inputs with which they found defects.
#include "../fuzz/target.hpp"
#include "agentd/platform/files.hpp"
#include "catch.hpp"

using namespace agentd;

TEST_CASE("each parser keeps its properties on its fuzzer's inputs", "[fuzz]") {
  const fs::path inputs = "tests/fuzz/inputs";
  for (const auto& [name, target] : fuzz::all_targets()) {
    int accepted = 0;
    for (const fs::path& file : fs::directory_iterator(inputs / name)) {
      INFO(file);
      CHECK_NOTHROW(accepted += fuzz::accepts(target, platform::read_file(file).value()) ? 1 : 0);
    }
    INFO(name);
    CHECK(accepted > 0); // Otherwise its fuzzer would start with nothing that gets past the first check.
  }
  CHECK(std::distance(fs::directory_iterator(inputs), {}) == std::ssize(fuzz::all_targets()));
}
