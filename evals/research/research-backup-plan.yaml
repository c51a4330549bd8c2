id: research-backup-plan
title: A second round, a duplicate and a draft that is sent back
notes: Every source and figure here is made up.
query: How should a small team back up its database? Compare nightly dumps with log shipping, and say how to test a restore.
required_terms: [dump, log shipping, restore, encryption key]
expected_sections: [Summary, Key findings, Analysis, Conclusion]
canned_results:
  tavily:
    - query_contains: [dump, nightly]
      title: "Fictional handbook: nightly dumps"
      url: https://handbook.example.org/dumps
      snippet: A nightly dump is the simplest backup, but up to 24 hours of writes can be lost.
      relevance_score: 0.9
      published_date: 2025-01-20
    - query_contains: [shipping, continuous, point-in-time]
      title: "Fictional handbook: log shipping"
      url: https://handbook.example.org/log-shipping
      snippet: Log shipping limits the loss to about a minute. One missing segment makes all later ones useless.
      relevance_score: 0.9
    - query_contains: [shipping, compar]
      title: Nightly dumps, from a newsletter's link
      url: https://www.handbook.example.org/dumps/?utm_source=newsletter
      snippet: A nightly dump is the simplest backup, but up to 24 hours of writes can be lost.
      relevance_score: 0.4
    - query_contains: [restor, drill, verif]
      title: "Fictional incident: the backup that nobody could open"
      url: https://incidents.example.net/locked-backup
      snippet: The only copy of the encryption key was on the lost server. The team now restores to a fresh machine each month.
      relevance_score: 0.8
      published_date: 2025-06-02
extensions:
  script:
    - role: planner
      replies:
        - tool: propose_plan
          arguments:
            goal: Recommend a way to back up a small database.
            completion_criteria: There is evidence on both methods and on testing them.
            tasks:
              - {id: methods, objective: Compare the two methods., queries: [nightly dump, log shipping]}
        - The plan is proposed.
    - when: "# Task methods"
      replies:
        - calls:
            - {tool: search_sources, arguments: {source: tavily, query: nightly dump}}
            - {tool: search_sources, arguments: {source: tavily, query: log shipping}}
        - They differ in how much can be lost. I found nothing on testing.
    - when: "# Task assess-1"
      replies:
        - expect: [One missing segment]
          tool: assess_evidence
          arguments:
            enough: false
            reason: Nothing says how to test a backup.
            tasks: [{id: drills, objective: Find how teams test their backups., queries: [restore drill]}]
        - One more round is needed.
    - when: "# Task drills"
      replies:
        - {tool: search_sources, arguments: {source: tavily, query: restore drill}}
        - One team tests each month.
    - when: "# Task assess-2"
      replies:
        - {expect: [a fresh machine], tool: assess_evidence, arguments: {enough: true, reason: Testing is covered now.}}
        - That is enough.
    - when: "# Task writer"
      replies:
        - expect: ["[E3] Fictional incident"]
          tool: write_file
          arguments:
            path: draft.md
            content: |
              # Backing up a small database

              ## Summary

              Choose by how many writes you can afford to lose, and practise the restore.

              ## Key findings

              - With a nightly dump, "up to 24 hours of writes can be lost" [E1].
              - Log shipping loses about a minute, but needs every segment [E2].
              - A restore on a fresh machine shows whether the encryption key survives [E9].

              ## Analysis

              The two methods fail in different ways, so each covers for the other. No source compares their cost.

              ## Conclusion

              Start with dumps and a monthly drill. Add log shipping once a day's writes are too much to lose.
        - {tool: record_result, arguments: {result: {status: completed, summary: The report is written.}}}
        - Done.
        - {tool: edit_file, arguments: {path: draft.md, old_string: "[E9]", new_string: "[E3]"}}
        - {tool: record_result, arguments: {result: {status: completed, summary: The citation is mended.}}}
        - Done.
