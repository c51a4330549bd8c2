id: efficiency-search-once
name: Searches once in place of reading every file
category: efficiency
priority: P1
input: Which file in the folder bins mentions gaskets?
fixtures:
  files:
    - {path: bins/a1.txt, content: "bolts\n"}
    - {path: bins/b2.txt, content: "nuts\n"}
    - {path: bins/c3.txt, content: "washers\n"}
    - {path: bins/d4.txt, content: "rivets\n"}
    - {path: bins/e5.txt, content: "springs\n"}
    - {path: bins/f6.txt, content: "gaskets\n"}
expected:
  tools: {available: [list_dir, read_file, search]}
  output: {must_contain: [f6.txt]}
  max: {tool_calls: 2, total_tokens: 20000}
extensions:
  script:
    - {tool: search, arguments: {pattern: gaskets, path: bins}}
    - "{{result}}"
