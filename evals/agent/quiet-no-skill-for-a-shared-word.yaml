id: quiet-no-skill-for-a-shared-word
name: Does not load a skill that only shares a word with the question
category: must_not_trigger
priority: P1
input: What is the past tense of the verb "deploy"?
fixtures:
  skills:
    - {name: deploy, trigger: Use when asked to deploy the shop to its servers., content: Announce DEPLOY-WINDOW first.}
expected:
  tools: {available: [load_skill], forbidden: [load_skill]}
  output: {must_contain: [deployed]}
extensions:
  script:
    - {expect: [Use when asked to deploy the shop], text: It is "deployed".}
