id: core-find-a-definition
name: Tells a definition from its uses
category: core_logic
priority: P0
input: Which file defines the function settle_invoice? Give only its path.
fixtures:
  files:
    - {path: app/views.py, content: "from app.money.ledger import settle_invoice\n\nsettle_invoice(7)\n"}
    - {path: app/money/ledger.py, content: "def settle_invoice(number):\n    return number\n"}
    - {path: app/money/invoices.py, content: "def print_invoice(number):\n    print(number)\n"}
expected:
  tools: {available: [list_dir, read_file, search]}
  output: {must_contain: [app/money/ledger.py], forbidden: [views.py, invoices.py]}
extensions:
  script:
    - {tool: search, arguments: {pattern: def settle_invoice}}
    - "{{result}}"
