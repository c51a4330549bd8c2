id: core-fix-and-check
name: Mends a script and runs it
category: core_logic
priority: P1
input: "`sh count.sh` should print how many lines items.txt has, but it fails. Fix it, run it and tell me what it prints."
fixtures:
  files:
    - {path: count.sh, content: "printf 'lines=%s\\n' \"$(grep -c '' item.txt)\"\ntest -f item.txt\n"}
    - {path: items.txt, content: "rope\nlamp\nmap\nflask\ntent\nstove\nknife\n"}
expected:
  tools: {available: [list_dir, read_file, edit_file, write_file, exec], required: [exec]}
  output: {must_contain: [lines=7]}
  outcome: {file_exists: count.sh, file_content_contains: [items.txt], file_content_not_contains: [item.txt]}
extensions:
  script:
    - {tool: read_file, arguments: {path: count.sh}}
    - {tool: edit_file, arguments: {path: count.sh, old_string: item.txt, new_string: items.txt, replace_all: true}}
    - {tool: exec, arguments: {command: sh count.sh}}
    - "{{result}}"
