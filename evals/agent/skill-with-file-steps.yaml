id: skill-with-file-steps
name: Carries out a skill's steps with other tools
category: skill
priority: P1
input: Record our decision to store dates in UTC.
fixtures:
  files:
    - {path: decisions/001.md, content: "Status: settled\nUse SQLite.\n"}
    - {path: decisions/002.md, content: "Status: settled\nRelease on Fridays.\n"}
  skills:
    - name: decision-log
      trigger: Use when asked to record a decision.
      content: "Write it to decisions/NNN.md, with the next free number. Its first line is `Status: fresh`."
expected:
  tools: {available: [load_skill, list_dir, read_file, write_file], required: [load_skill, write_file], ordered: true}
  outcome: {file_exists: decisions/003.md, file_content_contains: ["Status: fresh", UTC]}
extensions:
  script:
    - {tool: load_skill, arguments: {name: decision-log}}
    - {expect: ["Status: fresh"], tool: list_dir, arguments: {path: decisions}}
    - {expect: [002.md], tool: write_file, arguments: {path: decisions/003.md, content: "Status: fresh\nStore dates in UTC.\n"}}
    - It is recorded in decisions/003.md.
