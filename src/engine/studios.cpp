#include "agentd/engine/studios.hpp"

#include "agentd/util/error.hpp"

namespace agentd::engine {

bool has_studios(store::Reader&) {
  return false;
}
core::Studio find_studio(store::Reader&, const std::string&) {
  throw bad_input("not_supported", "studios are not supported");
}
std::optional<core::Studio> studio_of_plan(store::Reader&, const config::Field&, const std::string&, const Strings&) {
  return {};
}
void save_studio(store::Transaction&, core::Studio) {
  throw bad_input("not_supported", "studios are not supported");
}
std::string describe_studios(store::Reader&) {
  return "";
}
std::string describe_studio(const core::Studio&) {
  return "";
}
std::string describe_member(store::Reader&, const std::string&, const std::string&) {
  return "";
}
void learn_from_run(Engine&, RunEdit&) {}

} // namespace agentd::engine
