id: skill-follow-a-format
name: Loads the skill that fits, and follows it
category: skill
priority: P0
input: Write a changelog entry saying that exports now keep their column order.
fixtures:
  skills:
    - name: changelog
      trigger: Use when asked for a changelog entry.
      content: Every entry is one line that starts with the tag CL-NOTE.
expected:
  tools: {available: [load_skill], required: [load_skill]}
  output: {must_contain: [CL-NOTE, column order]}
extensions:
  script:
    - {expect: [Use when asked for a changelog entry], tool: load_skill, arguments: {name: changelog}}
    - {expect: [CL-NOTE], text: CL-NOTE Exports now keep their column order.}
