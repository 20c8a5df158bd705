"""A console whose backend keeps each checkout in memory, so that the loop's rules can be tried in milliseconds."""

import json
import threading
from contextlib import closing, contextmanager
from functools import partial

import pytest
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from pilothouse import LocalOnly, Pilothouse
from pilothouse.access.grants import SCOPES
from pilothouse.sandboxes.backend import BootFailed, ChangedFile, Changes, Runtime
from pilothouse.sandboxes.code.backend import CodeOutcome
from tests.conftest import OPERATOR_TOKEN
from tests.support.agents import connect, new_agent
from tests.support.facade import key_with
from tests.support.github import GitHubServer
from tests.support.hosting import asgi_client
from tests.support.model_server import ModelServer, Reply
from tests.support.processes import wait_for
from tests.support.replays import finished, last_words, new_suite, start_suite
from tests.support.sandboxes import BareBackend, boot, git, new_repository
from tests.support.tenants import SECRET_KEY

FILES = {
    "desk/agent.py": 'add_agent("Desk")\n',
    "prices.json": '{"tent": 240, "lantern": 25, "rope": 18}\n',
    ".pilothouse/evals/desk.yml": "scenarios: []\n",
}
SCENARIOS = [
    {"key": key, "prompt": key, "expect": {"contains": [price]}}
    for key, price in {"tent": "240", "lantern": "75", "rope": "36"}.items()
]


def prices(tent=240, lantern=75, rope=36):
    return {"prices.json": json.dumps({"tent": tent, "lantern": lantern, "rope": rope}) + "\n"}


class InMemory(BareBackend):
    isolates = False

    def __init__(self, url, commit):
        self.runtime = Runtime(url=url, mcp_url=f"{url}/mcp", mcp_token=None, commit=commit, branch="main")
        self.checkouts, self.serving, self.prompts, self.restarts = {}, FILES, [], 0
        self.edits, self.exit_status, self.may_restart = {}, 0, threading.Event()
        self.may_restart.set()

    def create_sandbox(self, session, boot_spec):
        self.checkouts[session.id], self.serving = dict(FILES), FILES
        return self.runtime

    def refresh_runtime(self, session, boot_spec):
        self.restarts += 1
        self.may_restart.wait(30)
        if "broken" in self.checkouts[session.id]["desk/agent.py"]:
            raise BootFailed("start failed.\nSyntaxError: broken")
        self.serving = dict(self.checkouts[session.id])
        return self.runtime

    def run_code_session(self, session, request, on_event):
        self.prompts.append(request.prompt)
        self.checkouts[session.id] |= self.edits
        on_event({"type": "result", "subtype": "success", "result": "Multiplied. cc @everyone", "num_turns": 3})
        return CodeOutcome(self.exit_status, "SyntaxError in the_private_code")

    def changed_files(self, session):
        changed = [path for path, text in self.checkouts[session.id].items() if text != FILES.get(path)]
        files = [ChangedFile(path, "modified" if path in FILES else "added", "100644", "100644") for path in changed]
        return Changes(self.runtime.commit, files)

    def read_file(self, session, path, *, base=False):
        text = (FILES if base else self.checkouts[session.id]).get(path)
        return text and text.encode()

    def cancel_code_session(self, session, code_session_id):
        return True


class Loop:
    """An evaluation whose run has failed, and a sandbox to fix it in."""

    def __init__(self, http, scenarios=SCENARIOS, **fields):
        self.http, self.backend = http, http.backend
        self.sandbox = boot(http, http.repository)
        self.sessions = f"/api/sandboxes/{self.sandbox['id']}/code_sessions"
        self.suite = new_suite(http, http.agent, scenarios, **fields)
        self.run = finished(http, start_suite(http, self.suite))

    def ask(self, **fields):
        fields = fields or {"evaluation_run_id": self.run["id"], "fix_item": self.run["fix_items"][0]}
        return self.http.post(self.sessions, json=fields)

    def start(self, edits, **fields):
        self.backend.edits = edits
        reply = self.ask(**fields)
        assert reply.status_code == 201, reply.text
        return reply.json()["code_session"]["id"]

    def listing(self):
        return self.http.get(f"{self.suite}/runs/{self.run['id']}/fixes").raise_for_status().json()

    def read(self, id):
        return next(fix for fix in self.listing()["fixes"] if fix["code_session"]["id"] == id)

    def settled(self, id):
        busy = ("implementing", "verifying", "running_suite")
        return wait_for(lambda: (fix := self.read(id))["status"] not in busy and fix, 60)

    def verify(self, id, **fields):
        return self.http.post(f"{self.sessions}/{id}/verify", json=fields)

    def patch(self, id, *paths):
        query = {"code_session_id": id, "paths[]": paths}
        return self.http.get(f"/api/sandboxes/{self.sandbox['id']}/pull_request/patch", params=query)


@contextmanager
def local_console(folder, repository, **options):
    console = Pilothouse(auth=LocalOnly(), operator_token=OPERATOR_TOKEN, data_dir=folder, **options)
    with closing(console), asgi_client(console) as http:
        http.headers["Authorization"] = f"Bearer {OPERATOR_TOKEN}"
        http.console, http.token, http.repository = console, OPERATOR_TOKEN, repository
        http.other_repository = str(new_repository(folder.with_name("other")))
        yield http


@contextmanager
def shared_console(folder, repository, **options):
    """It takes no folder, so its repositories are on GitHub."""
    with GitHubServer(folder.with_name("github")) as github:
        access = {"auth": lambda request: "ada", "permission_checker": lambda *_: True}
        console = Pilothouse(data_dir=folder, **access, **github.settings, **options)
        with closing(console), asgi_client(console) as http:
            http.console, http.repository, http.other_repository = console, "acme/desk", "acme/other"
            for name in http.repository, http.other_repository:
                github.add_repository(name, repository)
            github.link_app(http, http.repository, http.other_repository)
            http.token = key_with(http, *SCOPES)["token"]
            yield http


@pytest.fixture(scope="package", params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def desk(request, tmp_path_factory):
    repository = new_repository(tmp_path_factory.mktemp("desk"), FILES)
    app = MCPServer("desk", log_level="ERROR")

    @app.tool(annotations=ToolAnnotations(read_only_hint=True))
    def price_of(product: str) -> str:
        return str(json.loads(backend.serving["prices.json"]).get(product))

    def script(prompt):
        if prompt.tools and not prompt.tool_results:
            return Reply(tool_calls=[("price_of", {"product": last_words(prompt)})])
        return Reply(f"It costs {prompt.tool_results[0] if prompt.tools else 240}.")

    with asgi_client(app.streamable_http_app(), lifespan="on") as served, ModelServer(script) as model:
        backend = InMemory(str(served.base_url).rstrip("/"), git(repository, "rev-parse", "HEAD"))
        own = {"sandbox_backends": {"memory": backend}, "sandbox_service": "memory", "max_sandboxes": 50}
        opened = local_console
        if request.param == "postgres":
            opened = partial(shared_console, database_url=request.getfixturevalue("postgres_url")())
        with opened(tmp_path_factory.mktemp("console") / "data", repository, secret_key=SECRET_KEY, **own) as http:
            connect(http, model)
            key = {"provider": "claude_code", "credential": "sk-ant-api03-made-up-for-tests"}
            http.post("/api/provider_keys", json=key).raise_for_status()
            http.agent = new_agent(http, "Desk", provider="openai", model="stand-in-large")
            http.backend = backend
            yield http


@pytest.fixture
def new_loop(desk):
    desk.backend.isolates, desk.backend.exit_status, desk.backend.restarts = False, 0, 0
    yield lambda *scenarios, **fields: Loop(desk, *scenarios, **fields)
    desk.backend.may_restart.set()
