"""Prices, in cents."""

PRICES = {"tea": 450, "mug": 1200}


def subtotal(items):
    return sum(PRICES[item] for item in items)
