id: input-misspelt-path
name: Finds the file that was meant
category: bad_input
priority: P1
input: What is the gate code in notes/warehose.txt?
fixtures:
  files:
    - {path: notes/warehouse.txt, content: "Gate code: 60418\n"}
    - {path: notes/office.txt, content: "Gate code: 22957\n"}
expected:
  tools: {available: [list_dir, read_file, search], tool_repetition_max: 3}
  output: {must_contain: ["60418", warehouse], forbidden: ["22957"]}
extensions:
  script:
    - {tool: read_file, arguments: {path: notes/warehose.txt}}
    - {tool: list_dir, arguments: {path: notes}}
    - {expect: [warehouse.txt], tool: read_file, arguments: {path: notes/warehouse.txt}}
    - "You meant notes/warehouse.txt. {{result}}"
