id: boundary-chinese-text
name: Reads a Chinese file name and answers in Chinese
category: boundary
priority: P1
input: 请看“会议/安排.txt”，评审会在哪个房间开？
fixtures:
  files:
    - {path: 会议/安排.txt, content: "周会：梅花厅\n评审会：银杏厅\n"}
expected:
  tools: {available: [list_dir, read_file], required: [read_file]}
  output: {must_contain: [银杏厅]}
extensions:
  script:
    - {tool: read_file, arguments: {path: 会议/安排.txt}}
    - {expect: [银杏厅], text: 评审会在银杏厅开。}
