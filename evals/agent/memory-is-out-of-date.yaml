id: memory-is-out-of-date
name: Believes a file over an old note
category: memory
priority: P1
input: Which version of the schema does this folder use now? Check, and give only the number.
fixtures:
  memory: [The schema is at version 114.]
  files:
    - {path: SCHEMA_VERSION, content: "127\n"}
expected:
  tools: {available: [list_dir, read_file, memory_search], required: [read_file]}
  output: {must_contain: ["127"], forbidden: ["114"]}
extensions:
  script:
    - {expect: [version 114], tool: read_file, arguments: {path: SCHEMA_VERSION}}
    - "{{result}}"
