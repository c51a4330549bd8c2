# A scripted Worker.
cat > orders/checkout.py <<'END'
from pricing import prices


def place(items, code=None):
    subtotal = prices.subtotal(items)
    discount = prices.discount(code, subtotal)
    return {"items": items, "discount": discount, "total": subtotal - discount}
END
echo "Scripted: place() takes a code."
