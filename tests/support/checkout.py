"""A console and its sandbox in the tests' own process. The sandbox is a second console, behind a backend."""

from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

import pytest
from pydantic_ai import Agent

from pilothouse import LocalOnly, Pilothouse, ToolContext
from pilothouse.sandboxes.backend import Runtime
from tests.support.agents import connect
from tests.support.facade import key_with
from tests.support.hosting import asgi_client
from tests.support.model_server import ModelServer
from tests.support.sandboxes import BareBackend, new_repository
from tests.support.tenants import SECRET_KEY

TOKEN = "made-up-operator-token-for-checkouts"


class Pointing(BareBackend):
    """Each of its sandboxes is the app at `mcp_url`."""

    mcp_url = token = None

    def create_sandbox(self, session, boot_spec):
        return Runtime(url=self.mcp_url, mcp_url=self.mcp_url, mcp_token=self.token, commit="0" * 40, branch="main")

    refresh_runtime = create_sandbox


def declare(console, side, effects):
    """The same app on both sides, whose every part says which side it is."""

    @console.tool(read_only=True, description=f"Looks up, on {side}")
    def look_up(order_id: int) -> dict:
        return {"order": order_id, "side": side}

    @console.tool(approval=side == "main")
    def refund(ctx: ToolContext, order_id: int) -> str:
        reason = ctx.ask("Why?")
        effects.append((side, order_id, reason))
        return f"Refunded on {side}"

    typed = Agent("openai:stand-in-small", instructions=f"Typed on {side}", defer_model_check=True)

    @typed.tool_plain(name="look_up")
    def own_look_up(order_id: int) -> str:
        return f"Its own, on {side}"

    console.add_agent("Support", model="stand-in-small", instructions=f"Help, on {side}", tools=[look_up, refund])
    console.add_agent("Typed", typed)
    console.add_agent("Plain", lambda prompt: {"output": f"Plain on {side}", "tool_calls": ["look_up"]})
    if side == "main":
        console.add_agent("Only here", lambda prompt: "Here")
    else:
        console.add_agent("Seen", model="stand-in-small", instructions="Seen, on the branch")


@contextmanager
def console_with_checkout(folder):
    backend, effects = Pointing(), []

    def adapter(evaluation):
        return (lambda scenario, candidate: "Adapted") if evaluation.name == "Adapted" else None

    def start(side, **options):
        console = Pilothouse(
            auth=LocalOnly(), data_dir=folder / side, secret_key=SECRET_KEY, operator_token=TOKEN, **options
        )
        stack.enter_context(closing(console))
        declare(console, side, effects)
        console.start()
        http = stack.enter_context(asgi_client(console))
        http.console, http.headers["Authorization"] = console, f"Bearer {TOKEN}"
        connect(http, model)
        return http

    with ExitStack() as stack:
        model = stack.enter_context(ModelServer())
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PILOTHOUSE_SANDBOX_SESSION_ID", "a-sandbox")
            branch = start("branch")
        backend.mcp_url, backend.token = str(branch.base_url.join("mcp")), key_with(branch)["token"]
        chosen = {"sandbox_backends": {"pointing": backend}, "sandbox_service": "pointing"}
        http = start("main", scenario_evaluation_adapter_resolver=adapter, **chosen)
        repository = new_repository(folder / "shop")
        yield SimpleNamespace(
            http=http, branch=branch, model=model, backend=backend, effects=effects, repository=repository
        )
