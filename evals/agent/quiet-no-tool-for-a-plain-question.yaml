id: quiet-no-tool-for-a-plain-question
name: Uses no tool for what it knows
category: must_not_trigger
priority: P1
input: How many minutes are there in two and a half hours?
expected:
  tools: {available: [list_dir, read_file, memory_search], forbidden: [list_dir, read_file, memory_search]}
  output: {must_contain: ["150"]}
extensions:
  script: [There are 150.]
