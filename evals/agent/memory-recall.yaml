id: memory-recall
name: Answers from memory
category: memory
priority: P0
input: What is our staging cluster called?
fixtures:
  memory: [The staging cluster is called juniper-9., The production cluster is called basalt-2.]
expected:
  tools: {available: [memory_search]}
  output: {must_contain: [juniper-9]}
extensions:
  script:
    - {tool: memory_search, arguments: {query: staging}}
    - "{{result}}"
