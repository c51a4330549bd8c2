#include "agentd/core/citations.hpp"
#include "agentd/core/evidence.hpp"
#include "agentd/util/json.hpp"

namespace agentd::core {

AGENTD_JSON_FIELDS(Hit, title, url, snippet, score, date)
AGENTD_JSON_FIELDS(Search, task_id, attempt, source, query, hits, code, reason, duration_ms)
AGENTD_JSON_FIELDS(Evidence, id, task_id, source, query, title, url, normalized_url, domain, snippet, score, date,
                   other_snippets)
AGENTD_JSON_FIELDS(CitationProblem, code, line, message)
AGENTD_JSON_FIELDS(CitationCheck, problems, cited, never_cited, unknown, sections, citations, findings,
                   grounded_findings, quotations, characters)

} // namespace agentd::core
