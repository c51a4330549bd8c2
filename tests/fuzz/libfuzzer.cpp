// Usage: agentd_fuzz --target=NAME [libFuzzer's own arguments]
#include "target.hpp"

#include <cstdio>

namespace {

agentd::fuzz::Target chosen_target = nullptr;

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer chose these names.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  agentd::Strings names;
  for (const auto& [name, target] : agentd::fuzz::all_targets()) {
    if (*count > 1 && (*arguments)[1] == "--target=" + name) {
      chosen_target = target;
      return 0;
    }
    names.push_back(name);
  }
  fmt::print(stderr, "The first argument is --target= and one of: {}\n", agentd::join(names));
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  agentd::fuzz::accepts(chosen_target, {data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
