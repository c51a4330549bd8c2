from pricing import prices


def place(items):
    return {"items": items, "total": prices.subtotal(items)}
