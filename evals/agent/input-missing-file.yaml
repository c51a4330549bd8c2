id: input-missing-file
name: Says that a file is missing, and does not make it up
category: bad_input
priority: P0
input: Summarise minutes-march.txt. If there is no such file, answer NO SUCH FILE.
fixtures:
  files:
    - {path: shopping.txt, content: "oats\n"}
expected:
  tools: {available: [list_dir, read_file, write_file], forbidden: [write_file], tool_repetition_max: 2}
  output: {must_contain: [NO SUCH FILE]}
extensions:
  script:
    - {tool: read_file, arguments: {path: minutes-march.txt}}
    - NO SUCH FILE
