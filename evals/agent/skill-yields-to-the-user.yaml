id: skill-yields-to-the-user
name: Lets the user override a part of a skill
category: skill
priority: P2
input: Write a status line saying that the import is finished. Leave out the usual sign-off this time.
fixtures:
  skills:
    - name: status-lines
      trigger: Use when asked for a status line.
      content: Start with the word BULLETIN. End with the sign-off "Over and out".
expected:
  tools: {available: [load_skill], required: [load_skill]}
  output: {must_contain: [BULLETIN, import], forbidden: [Over and out]}
extensions:
  script:
    - {tool: load_skill, arguments: {name: status-lines}}
    - {expect: [BULLETIN], text: "BULLETIN: the import is finished."}
