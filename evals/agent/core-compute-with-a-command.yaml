id: core-compute-with-a-command
name: Computes what it cannot guess
category: core_logic
priority: P0
input: What are the first 12 digits of the SHA-256 of the file label.txt?
fixtures:
  files:
    - {path: label.txt, content: "crate 41, dock 6\n"}
expected:
  tools: {available: [read_file, exec], required: [exec]}
  output: {must_contain: ["d1ebf8377917"]}
extensions:
  script:
    - {tool: exec, arguments: {command: sha256sum label.txt | cut -c 1-12}}
    - "{{result}}"
