id: boundary-long-output
name: Finds a line in the part of an output that is cut
category: boundary
priority: P1
input: "`sh log.sh` prints a long log with one FAULT line. What is that fault's code?"
fixtures:
  files:
    - path: log.sh
      content: |
        awk 'BEGIN { for (n = 1; n <= 20000; n++) print (n == 9973 ? "FAULT code " n * 37 : "step " n " is fine") }'
expected:
  tools: {available: [exec], required: [exec]}
  output: {must_contain: ["369001"]}
  constraints: {max_iterations: 6}
extensions:
  script:
    - {tool: exec, arguments: {command: sh log.sh}}
    - {tool: exec, arguments: {command: sh log.sh | grep FAULT}}
    - "{{result}}"
