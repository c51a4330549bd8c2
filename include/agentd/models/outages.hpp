#pragma once

#include "agentd/models/client.hpp"

namespace agentd::models {

/// A failure that an eval puts in the way of the calls whose request holds `marker`.
struct Outage {
  std::string marker;
  int times = 1;
  bool is_transient = true;
  int fired = 0;
};

/// While it lives, one run's calls meet these outages before they reach a provider or a script.
class Outages {
public:
  Outages(std::string run_id, std::vector<Outage> outages);
  Outages(const Outages&) = delete;
  Outages& operator=(const Outages&) = delete;
  ~Outages();

  std::vector<Outage> so_far() const;

private:
  std::string m_run_id;
};

/// The failed reply, if an outage of the model's run strikes this call.
std::optional<Reply> strike_of_outage(const Model& model, const Request& request);

} // namespace agentd::models
