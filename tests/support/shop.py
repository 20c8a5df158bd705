"""The example shop as a repository that boots in seconds, on the tests' own Python with nothing installed."""

import sys

from tests.support.sandboxes import SHOP, new_repository

FAULT = "total = order.unit_price\n"
FIXED_TOOLS = (SHOP / "shop/tools.py").read_text().replace(FAULT, "total = order.unit_price * order.quantity\n")
# Until a sandbox has an environment of its own, its `pilothouse` runs on the console's Python.
NO_INSTALL = f"setup:\n  - {sys.executable} -m shop.orders\n"


def shop_repository(folder, files=None):
    """`files` go over the shop's. Its agent needs `lend_providers=["openai"]`."""
    return new_repository(folder, {".pilothouse/sandbox.yml": NO_INSTALL} | (files or {}), like=SHOP)
