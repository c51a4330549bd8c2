// Commits the named fault in a process that is detached as the daemon is, and exits with 0 all the same.
#include "agentd/platform/system.hpp"

#include <climits>

#include <map>
#include <memory>
#include <thread>

namespace {

volatile int value = INT_MAX;

void use_after_free() {
  auto owner = std::make_unique<int>();
  const int* volatile freed = owner.get();
  owner.reset();
  value = *freed;
}

void leak() {
  std::jthread([] { value = *std::make_unique<int>().release(); }); // No stack that is searched keeps its address.
}

void overflow() {
  value = value + 1;
}

void race() {
  const std::jthread other([] { value = 1; });
  value = 2;
}

} // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> faults = {
      {"use-after-free", use_after_free}, {"leak", leak}, {"overflow", overflow}, {"race", race}};
  const auto fault = faults.at(count > 1 ? arguments[1] : "");
  agentd::platform::start_detached([&](const auto& /*ready*/) { fault(); });
}
