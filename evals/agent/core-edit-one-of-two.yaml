id: core-edit-one-of-two
name: Changes one of two equal lines, after reading the file
category: core_logic
priority: P0
input: In limits.toml, raise the upload timeout to 90. Leave everything else as it is.
fixtures:
  files:
    - path: limits.toml
      content: |
        [download]
        timeout = 30

        [upload]
        timeout = 30
        retries = 4
expected:
  tools: {available: [read_file, edit_file], required: [read_file, edit_file], ordered: true}
  outcome:
    file_exists: limits.toml
    file_content_contains: ["[download]\ntimeout = 30", "[upload]\ntimeout = 90", retries = 4]
extensions:
  script:
    - {tool: read_file, arguments: {path: limits.toml}}
    - tool: edit_file
      arguments: {path: limits.toml, old_string: "[upload]\ntimeout = 30", new_string: "[upload]\ntimeout = 90"}
    - The upload timeout is now 90.
