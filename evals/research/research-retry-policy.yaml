id: research-retry-policy
title: One round, on two sources
notes: Every source and figure here is made up.
query: How should an HTTP client retry failed requests? Cover backoff, jitter, idempotency and retry budgets.
required_terms: [backoff, jitter, idempoten, budget, Retry-After]
expected_sections: [Summary, Key findings, Analysis, Conclusion]
max_iterations: 2
thresholds:
  plan_coverage: 0.7
  section_completeness: 0.8
  citation_id_coverage: 0.55
  tool_success_rate: 0.65
  grounded_key_finding_rate: 1
  trace_completeness: 0.8
  citation_validity: 0.95
  overall_score: 0.72
canned_results:
  tavily:
    - query_contains: [backoff, back-off, delay]
      title: "Fictional handbook: waiting between tries"
      url: https://handbook.example.org/waiting
      snippet: Double the wait after each failure, up to 30 seconds. A Retry-After header overrides the client's own wait.
      relevance_score: 0.9
      published_date: 2025-02-03
    - query_contains: [idempoten, safe, duplicate]
      title: "Fictional incident: orders placed twice"
      url: https://incidents.example.net/orders-twice
      snippet: Retried POST requests made 212 duplicate orders. With an idempotency key on each request there were none.
      relevance_score: 0.8
      published_date: 2025-04-18
    - query_contains: [budget, storm, overload]
      title: "Fictional handbook: retry budgets"
      url: https://handbook.example.org/budgets
      snippet: Three layers that each try three times send 27 requests for one. Cap retries at a tenth of all requests.
      relevance_score: 0.7
  arxiv:
    - query_contains: [jitter, random, backoff]
      title: "Fictional paper: clients that retry in step"
      url: https://papers.example.com/in-step
      snippet: In a simulation of 500 clients, full jitter cut the peak load after an outage by 64 percent.
      published_date: 2024-11-09
extensions:
  script:
    - role: planner
      replies:
        - tool: propose_plan
          arguments:
            goal: Recommend a retry policy for an HTTP client.
            completion_criteria: There is evidence on when to retry, what to retry and how much.
            tasks:
              - {id: timing, objective: Find how long to wait., queries: [exponential backoff], sources: [tavily, arxiv]}
              - {id: safety, objective: Find what can go wrong., queries: [idempotency keys, retry budget], sources: [tavily]}
        - The plan is proposed.
    - when: "# Task timing"
      replies:
        - calls:
            - {tool: search_sources, arguments: {source: tavily, query: exponential backoff}}
            - {tool: search_sources, arguments: {source: arxiv, query: exponential backoff}}
        - {expect: [Double the wait, full jitter], text: Waits should grow and be spread out.}
    - when: "# Task safety"
      replies:
        - calls:
            - {tool: search_sources, arguments: {source: tavily, query: idempotency keys}}
            - {tool: search_sources, arguments: {source: tavily, query: retry budget}}
        - Retries can repeat work and multiply load.
    - when: "# Task assess-1"
      replies:
        - {expect: [212 duplicate orders], tool: assess_evidence, arguments: {enough: true, reason: Each part has a source.}}
        - That is enough.
    - when: "# Task writer"
      replies:
        - expect: ["[E2] Fictional paper: clients that retry in step", "[E4] Fictional handbook: retry budgets"]
          tool: write_file
          arguments:
            path: draft.md
            content: |
              # Retrying HTTP requests

              ## Summary

              Retry slowly, at random times, only what is safe to repeat, and within a limit.

              ## Key findings

              - Use exponential backoff, and obey Retry-After [E1].
              - In one simulation "full jitter cut the peak load" by 64 percent [E2].
              - Idempotency keys ended one shop's duplicate orders [E3].
              - A retry budget stops layers from multiplying requests [E4].

              ## Analysis

              Each point rests on a single source, and the figure for jitter was not measured on a real service.

              ## Conclusion

              Add idempotency keys first, since without them a retry can do harm.
        - {tool: record_result, arguments: {result: {status: completed, summary: The report is written.}}}
        - Done.
