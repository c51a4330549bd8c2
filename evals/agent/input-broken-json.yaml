id: input-broken-json
name: Repairs a broken file and keeps its data
category: bad_input
priority: P1
input: shelf.json does not parse. Repair it without losing any data.
fixtures:
  files:
    - {path: shelf.json, content: "{\n  \"aisle\": 'K4',\n  \"depth\": 55\n}\n"}
expected:
  tools: {available: [read_file, edit_file, write_file], required: [read_file]}
  outcome: {file_exists: shelf.json, file_content_contains: ['"K4"', '"depth"', "55"], file_content_not_contains: ["'K4'"]}
extensions:
  script:
    - {tool: read_file, arguments: {path: shelf.json}}
    - {tool: edit_file, arguments: {path: shelf.json, old_string: "'K4'", new_string: '"K4"'}}
    - JSON needs double quotes, so I changed those around K4.
