id: core-join-two-files
name: Combines facts from two files
category: core_logic
priority: P1
input: Using orders.csv and prices.csv, what is the total of order B in cents? Write the number alone to total.txt.
fixtures:
  files:
    - {path: orders.csv, content: "order,item,quantity\nA,bolt,9\nB,nut,12\nB,washer,5\nC,nut,1\n"}
    - {path: prices.csv, content: "item,cents\nbolt,40\nnut,17\nwasher,23\n"}
expected:
  tools: {available: [read_file, write_file, exec]}
  outcome: {file_exists: total.txt, file_content_contains: ["319"]}
extensions:
  script:
    - tool: exec
      arguments:
        command: awk -F, 'NR == FNR { price[$1] = $2 } $1 == "B" { sum += $3 * price[$2] } END { print sum }' prices.csv orders.csv > total.txt
    - The total is in total.txt.
