from pricing import prices


def line(label, cents):
    return f"{label:<10}{cents / 100:>7.2f}"


def render(order):
    lines = [line(item, prices.PRICES[item]) for item in order["items"]]
    return "\n".join(lines + [line("total", order["total"])])
