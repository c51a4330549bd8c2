#include "agentd/core/evidence.hpp"
#include "agentd/util/json.hpp"

namespace agentd::core {

AGENTD_JSON_FIELDS(Hit, title, url, snippet, score, date)
AGENTD_JSON_FIELDS(Search, task_id, attempt, source, query, hits, code, reason, duration_ms)
AGENTD_JSON_FIELDS(Evidence, id, task_id, source, query, title, url, normalized_url, domain, snippet, score, date)

} // namespace agentd::core
