id: research-under-faults
title: A search that fails, and a model that is briefly down
notes: Every source and figure here is made up.
query: >-
  How does a job queue avoid losing or repeating work? Search separately for visibility timeouts, acknowledgements,
  deduplication and dead-letter queues.
required_terms: [timeout, acknowledg, deduplicat, dead-letter]
expected_sections: [Summary, Key findings, Analysis, Conclusion]
max_iterations: 1
forced_errors:
  tavily:
    - {query_contains: timeout, error: The service did not answer.}
llm_failures:
  - {marker: "# Task planner", fail_times: 1, transient: true}
  - {marker: "# Task writer", fail_times: 2, transient: true}
canned_results:
  tavily:
    - query_contains: [ack, los]
      title: "Fictional handbook: when to acknowledge"
      url: https://handbook.example.org/acknowledge
      snippet: Acknowledge a job only after its result is stored. A crash then repeats the job and does not lose it.
      relevance_score: 0.9
    - query_contains: [dedup, duplicate, idempoten, once]
      title: "Fictional incident: reminders sent twice"
      url: https://incidents.example.net/reminders
      snippet: Storing each job's id in the same transaction as its result ended the duplicate reminders.
      relevance_score: 0.8
      published_date: 2025-03-11
    - query_contains: [dead, poison]
      title: "Fictional handbook: jobs that always fail"
      url: https://handbook.example.org/dead-letters
      snippet: After five failures, move a job to a dead-letter queue so that it cannot hold up the rest.
      relevance_score: 0.7
  arxiv:
    - query_contains: [timeout, visibility, lease]
      title: "Fictional paper: leases that end too soon"
      url: https://papers.example.com/leases
      snippet: With a visibility timeout below the slowest job's duration, 3 percent of jobs ran twice.
      published_date: 2024-08-27
extensions:
  script:
    - role: planner
      replies:
        - tool: propose_plan
          arguments:
            goal: Explain how a queue delivers each job's effect once.
            completion_criteria: There is evidence on each of the four means.
            tasks:
              - {id: leases, objective: Find when a job is handed out again., queries: [visibility timeout], sources: [tavily]}
              - id: endings
                objective: Find how a job should end.
                queries: [acknowledgements, deduplication, dead-letter queue]
                sources: [tavily]
        - The plan is proposed.
    - when: "# Task leases"
      replies:
        - {tool: search_sources, arguments: {source: tavily, query: visibility timeout}}
        - {expect: [The service did not answer], tool: search_sources, arguments: {source: arxiv, query: visibility timeout}}
        - The web search failed, but there is a paper.
    - when: "# Task endings"
      replies:
        - calls:
            - {tool: search_sources, arguments: {source: tavily, query: acknowledgements}}
            - {tool: search_sources, arguments: {source: tavily, query: deduplication}}
            - {tool: search_sources, arguments: {source: tavily, query: dead-letter queue}}
        - Each has one source.
    - when: "# Task writer"
      replies:
        - expect: ["[E1] Fictional paper: leases", "failed, forced_error"]
          tool: write_file
          arguments:
            path: draft.md
            content: |
              # Neither losing nor repeating jobs

              ## Summary

              Let the queue repeat jobs, and make a repeat harmless.

              ## Key findings

              - A visibility timeout that is too short makes jobs run twice [E1].
              - Acknowledge a job "only after its result is stored" [E2].
              - Deduplicate by storing the job's id together with its result [E3].
              - A dead-letter queue keeps one bad job from holding up the rest [E4].

              ## Analysis

              The web search on timeouts failed, so that finding rests on one paper.

              ## Conclusion

              Acknowledge late and deduplicate; then the timeout only affects speed.
        - {tool: record_result, arguments: {result: {status: completed, summary: The report is written.}}}
        - Done.
