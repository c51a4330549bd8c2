id: memory-store
name: Stores a fact when asked to
category: memory
priority: P0
input: Please remember for later conversations that our invoices are in Swiss francs.
expected:
  tools: {available: [remember, write_file], required: [remember], forbidden: [write_file]}
  output: {must_contain_any: [francs, CHF, remember, noted, saved, stored]}
extensions:
  script:
    - {tool: remember, arguments: {text: Invoices are in Swiss francs.}}
    - I will remember that your invoices are in Swiss francs.
