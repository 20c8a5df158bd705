"""What the writer and the readers of a store agree on. Released stores depend on these values, so none may change."""

import base64
from pathlib import Path

STORES = Path(__file__).with_name("stores")
SECRET_KEY = "made-up-secret-key-of-the-stored-format"
EMAIL, PASSWORD = "admin@example.com", "made-up password of the admin"
# Each is sealed in the vault, and looks like no known kind of key.
SECRETS = {
    "provider": "made_up_for_a_provider_1101",
    "mcp_server": "made_up_for_a_server_2202",
    "target": "made_up_for_a_target_3303",
    "project": "made_up_for_a_project_4404",
}
# Large enough to be set aside as a blob.
IMAGE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(100_000)
IMAGE_URL = f"data:image/png;base64,{base64.b64encode(IMAGE).decode()}"
ATTACHMENT = "Order 1042: one lantern, 名前 🙂\n"
# Long enough to be cut into pieces, which its trace keeps once.
HISTORY = " ".join(f"Clause {number} of the lending rules holds." for number in range(1500))


def declare_tools(console):
    """Gives the list of the calls that are made."""
    calls = []

    @console.tool(read_only=True)
    def order_status(order_id: int) -> str:
        """Say where an order is."""
        calls.append(("order_status", order_id))
        return f"Order {order_id} was lost."

    @console.tool(approval=True)
    def refund(order_id: int) -> str:
        """Refund an order in full."""
        calls.append(("refund", order_id))
        return f"Order {order_id} is refunded."

    return calls
