#include "agentd/models/outages.hpp"

#include <algorithm>
#include <mutex>

namespace agentd::models {
namespace {

struct Planned {
  std::mutex mutex;
  std::map<std::string, std::vector<Outage>> by_run;
};

Planned& planned() {
  static Planned all;
  return all;
}

bool mentions(const Request& request, const std::string& marker) {
  const auto holds = [&](const std::string& text) { return text.find(marker) != std::string::npos; };
  return holds(request.system) || std::ranges::any_of(request.messages, holds, &core::Message::text);
}

} // namespace

Outages::Outages(std::string run_id, std::vector<Outage> outages) : m_run_id(std::move(run_id)) {
  const std::lock_guard lock(planned().mutex);
  planned().by_run[m_run_id] = std::move(outages);
}

Outages::~Outages() {
  const std::lock_guard lock(planned().mutex);
  planned().by_run.erase(m_run_id);
}

std::vector<Outage> Outages::so_far() const {
  const std::lock_guard lock(planned().mutex);
  return planned().by_run.at(m_run_id);
}

std::optional<Reply> strike_of_outage(const Model& model, const Request& request) {
  const std::lock_guard lock(planned().mutex);
  const auto found = planned().by_run.find(model.run_id);
  if (found == planned().by_run.end()) {
    return std::nullopt;
  }
  for (Outage& outage : found->second) {
    if (outage.fired < outage.times && mentions(request, outage.marker)) {
      ++outage.fired;
      return Reply{.message = {.role = core::Speaker::assistant, .model = model.id},
                   .trouble = outage.is_transient ? Trouble::unavailable : Trouble::bad_request,
                   .reason = fmt::format("{} failed, as the scenario's `llm_failures` ask", model.id),
                   .retry_after = Millis(0)};
    }
  }
  return std::nullopt;
}

} // namespace agentd::models
