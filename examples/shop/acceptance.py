"""What discount codes must do. No card may change this file."""

from orders.checkout import place
from receipts.text import render

assert place(["tea", "mug"])["total"] == 1650
assert place(["tea", "mug"], code="FIVE")["total"] == 1150
assert "discount    -5.00" in render(place(["mug"], code="FIVE"))
assert "discount" not in render(place(["mug"]))
