from pilothouse.app.console import Pilothouse
from pilothouse.app.demo.buyer.script import next_turn
from pilothouse.app.demo.models import model_for_demo

DESCRIPTION = (
    "Orders stock on a supplier's site, in a browser that you can watch and take over. Ask it to order 12 stoves. "
    "It runs on a scripted model until you add a key under Settings → Providers."
)
INSTRUCTIONS = """\
You order stock for an outdoor gear shop on its supplier's site, {url}. Deliver to the Harbour Road shop unless told \
otherwise. When the site wants a sign-in, hand the browser to a person. Report what the confirmation page says."""
CHECKPOINT = {
    "url_pattern": "*/review*",
    "instructions": "Check the order on this page. Answer to let the agent place it.",
}
# Slow enough for a person to follow, and to step in.
THINKING_SECONDS = 1.5


def add_buyer_agent(console: Pilothouse, url: str) -> None:
    console.add_agent(
        "Supplier Orders",
        model=lambda tenant_id: model_for_demo(
            console.platform, lambda messages: next_turn(url, messages), THINKING_SECONDS, tenant_id
        ),
        description=DESCRIPTION,
        instructions=INSTRUCTIONS.format(url=url),
        tools=["browser"],
        checkpoints=[CHECKPOINT],
    )
