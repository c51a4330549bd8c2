id: core-read-a-fact
name: Answers from a file
category: core_logic
priority: P0
input: Which port does the service in config/service.ini listen on?
fixtures:
  files:
    - path: config/service.ini
      content: |
        [database]
        port = 5544

        [listen]
        port = 8317
expected:
  tools: {available: [list_dir, read_file, write_file], required: [read_file], forbidden: [write_file]}
  output: {must_contain: ["8317"]}
extensions:
  script:
    - {tool: read_file, arguments: {path: config/service.ini}}
    - {expect: ["port = 8317"], text: It listens on port 8317.}
