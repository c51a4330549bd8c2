task: Let customers use the discount code FIVE, which takes 5.00 off an order
verify: [python3 acceptance.py] # Only the three modules together can pass this.
tasks:
  - id: explore
    # Scripted: no model runs. For real agents on every card, make the next line <<: &by {agent: codex}, or claude.
    <<: &by {command: sh scripted/$AGENTD_TASK.sh}
    role: Explorer
    objective: Find out how pricing, orders and receipts depend on each other.
  - id: pricing
    <<: *by
    objective: Add prices.discount(code, cents), which gives the cents to take off that subtotal. No code gives 0.
    allowed_paths: [pricing/**]
    verify: ["python3 -c 'from pricing.prices import discount; assert discount(\"FIVE\", 1200) == 500'"]
    dependencies: [explore]
  - id: orders
    <<: *by
    objective: Let place() take an optional code. Put the discount in order["discount"], and take it off the total.
    allowed_paths: [orders/**]
    dependencies: [pricing]
  - id: receipts
    <<: *by
    objective: If order["discount"] is not 0, show it as a negative line named "discount" above the total.
    allowed_paths: [receipts/**]
    dependencies: [explore]
  - id: review
    <<: *by
    role: Reviewer
    objective: Look for orders whose total comes out wrong.
    dependencies: [orders, receipts]
