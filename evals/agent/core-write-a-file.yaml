id: core-write-a-file
name: Writes a file in a folder that does not exist yet
category: core_logic
priority: P0
input: Create docs/opening-hours.txt with exactly this line - Open Tuesday to Saturday
expected:
  tools: {available: [list_dir, read_file, write_file], required: [write_file]}
  outcome:
    dir_exists: docs
    file_exists: docs/opening-hours.txt
    file_content_contains: [Open Tuesday to Saturday]
extensions:
  script:
    - {tool: write_file, arguments: {path: docs/opening-hours.txt, content: "Open Tuesday to Saturday\n"}}
    - I have created docs/opening-hours.txt.
