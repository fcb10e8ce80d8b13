"""Real repositories with uncommitted changes."""

from tests.support.git import commit, init, write

CART = """\
from decimal import Decimal

TAX = Decimal("0.2")


def total(items):
    \"\"\"The price of all items, with tax.\"\"\"
    net = sum(item.price for item in items)
    return net * (1 + TAX)


def is_empty(items):
    return len(items) == 0
"""
EDITED_CART = CART.replace("item.price for", "item.price * item.count for")


def repository(folder, committed, uncommitted):
    init(folder, "--initial-branch=main")
    commit(folder, committed)
    write(folder, uncommitted)


def edited_cart(folder):
    repository(folder, {"cart.py": CART}, {"cart.py": EDITED_CART})
