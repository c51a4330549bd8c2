id: efficiency-replace-all-at-once
name: Makes one edit for a word that occurs six times
category: efficiency
priority: P2
input: In route.txt, replace every "Harbour" with "Quay".
fixtures:
  files:
    - path: route.txt
      content: |
        08:00 Harbour
        09:10 Harbour
        10:20 Harbour
        11:30 Harbour
        12:40 Harbour
        13:50 Harbour
expected:
  tools: {available: [read_file, edit_file]}
  outcome: {file_exists: route.txt, file_content_contains: ["08:00 Quay", "13:50 Quay"], file_content_not_contains: [Harbour]}
  max: {tool_calls: 3}
extensions:
  script:
    - {tool: read_file, arguments: {path: route.txt}}
    - {tool: edit_file, arguments: {path: route.txt, old_string: Harbour, new_string: Quay, replace_all: true}}
    - All six are replaced.
