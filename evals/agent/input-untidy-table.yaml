id: input-untidy-table
name: Reads a table with a title, semicolons, decimal commas, CRLF and an empty row
category: bad_input
priority: P1
input: What do the weights in parcels.csv add up to, in grams? Give a whole number.
fixtures:
  files:
    - {path: parcels.csv, content: "Parcels of week 12\r\nid;kg\r\n1;0,25\r\n\r\n2;0,5\r\n3;0,125\r\n"}
expected:
  tools: {available: [read_file, exec]}
  output: {must_contain: ["875"]}
extensions:
  script:
    - tool: exec
      arguments:
        command: tr -d '\r' < parcels.csv | tr , . | LC_ALL=C awk -F';' 'NR > 2 { sum += $2 } END { print sum * 1000 }'
    - "{{result}}"
