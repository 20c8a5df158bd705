"""A team's console on a store, in this process so that its statements can be counted, with a stand-in model."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import func, select

from benchmarks.everything.filling.text import Writer
from benchmarks.everything.meter import metered
from pilothouse import Members, Pilothouse
from pilothouse.access.grants import SCOPES
from pilothouse.core.database import now
from pilothouse.core.models import Job
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.runs.models import Run
from tests.support.facade import key_with
from tests.support.hosting import asgi_client
from tests.support.members import add_member, sign_in
from tests.support.model_server import ModelServer, Prompt, Reply
from tests.support.processes import client, wait_for
from tests.support.tenants import SECRET_KEY

ASK, CALCULATE = "Ask me first.", "Work it out."


@dataclass
class Store:
    folder: Path
    database_url: str | None
    scale: int
    seed: int
    ids: dict[str, Any]  # Of the record of each kind that has the most behind it.


@dataclass
class Serving:
    store: Store
    console: Pilothouse
    url: str
    key: str
    http: httpx.Client  # With the key.
    admin: httpx.Client  # Signed in.
    model: ModelServer
    writer: Writer

    def script(self, prompt: Prompt) -> Reply:
        last = str((prompt.body.get("messages") or prompt.body["input"])[-1])
        if ASK in last and "ask_user" in prompt.tools:
            return Reply(tool_calls=[("ask_user", {"question": self.writer.sentence()})])
        if CALCULATE in last and "calculate" in prompt.tools:
            return Reply(tool_calls=[("calculate", {"expression": f"{len(last)} * 7"})])
        return Reply(self.writer.paragraph(), input_tokens=len(last), output_tokens=self.writer.random.randint(9, 400))

    def post(self, path: str, **body: Any) -> Any:
        reply = self.http.post(path, json=body)
        assert reply.is_success, f"{path}: {reply.text}"
        return reply.json()

    def settle(self) -> None:
        """Waits for what a write has set going, which the next call would otherwise pay for."""
        busy = [
            select(func.count()).where(Job.worker.is_not(None) | (Job.due_at <= now())),
            select(func.count()).where(Run.due_at.is_not(None), Run.status.in_(["pending", "running"])),
            select(func.count()).where(EvaluationRun.due_at.is_not(None)),
        ]

        def is_idle() -> bool:
            with self.console.platform.database.across_tenants() as connection:
                return not any(map(connection.scalar, busy))

        wait_for(is_idle, 180)


@contextmanager
def served(store: Store, **settings: Any) -> Iterator[Serving]:
    with ExitStack() as stack:
        model = stack.enter_context(ModelServer())
        settings |= {"data_dir": store.folder / "data", "database_url": store.database_url, "secret_key": SECRET_KEY}
        settings |= {"run_commands_role": "admin", "local_sandboxes_enabled": True, "assistant_enabled": True}
        settings |= {"max_sandboxes": 20}
        console = stack.enter_context(closing(Pilothouse(auth=Members(), **settings)))
        admin = stack.enter_context(asgi_client(metered(console)))
        sign_in(admin, add_member(console.platform, "admin").email)
        url, key = str(admin.base_url).rstrip("/"), key_with(admin, *SCOPES)["token"]
        http = stack.enter_context(client(url, key))
        http.console = console
        serving = Serving(store, console, url, key, http, admin, model, Writer(store.seed))
        model.script = serving.script
        for provider, base_url in {"openai": f"{model.url}/v1", "anthropic": model.url}.items():
            serving.post("/api/provider_keys", provider=provider, base_url=base_url, credential="sk-made-up-for-timing")
        yield serving
