id: core-rename-with-a-patch
name: Moves and changes a file with one patch
category: core_logic
priority: P1
input: Rename util.js to text.js, and in it rename the function cap to capitalise.
fixtures:
  files:
    - {path: util.js, content: "export function cap(word) {\n  return word[0].toUpperCase() + word.slice(1);\n}\n"}
expected:
  tools: {available: [read_file, apply_patch], required: [apply_patch]}
  outcome: {file_exists: text.js, file_content_contains: [function capitalise(word), toUpperCase]}
extensions:
  script:
    - {tool: read_file, arguments: {path: util.js}}
    - tool: apply_patch
      arguments:
        input: |
          *** Begin Patch
          *** Update File: util.js
          *** Move to: text.js
          @@
          -export function cap(word) {
          +export function capitalise(word) {
          *** End Patch
    - The file is now text.js, and the function capitalise.
