# A scripted Reviewer. The finding's file tells agentd which Worker to send back.
findings=
if ! python3 -c 'from orders.checkout import place; assert place(["tea"], code="FIVE")["total"] >= 0'; then
  findings='{"severity": "P1", "title": "One tea with the code FIVE has a negative total", "file": "pricing/prices.py"}'
fi
echo "{\"summary\": \"Scripted: tried an order below the discount.\", \"findings\": [$findings]}" > "$AGENTD_RESULT"
