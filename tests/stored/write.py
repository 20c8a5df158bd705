"""Writes this version's store: `.venv/bin/python -m tests.stored.write`. It needs Chromium and the built web app."""

import json
import os
import sys
import tarfile
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from pilothouse import Members, Pilothouse
from pilothouse.core.version import __version__
from pilothouse.sandboxes.code.backend import LoginFlow
from pilothouse.upkeep.backup.copies import back_up
from tests.projects.fixing.conftest import FILES, InMemory
from tests.stored import records
from tests.stored.facts import EMAIL, PASSWORD, SECRET_KEY, SECRETS, STORES, declare_tools
from tests.support import alerts
from tests.support.agents import new_agent
from tests.support.backups import place
from tests.support.github import GitHubServer
from tests.support.hosting import asgi_client
from tests.support.members import add_member, sign_in
from tests.support.model_server import ModelServer, Reply
from tests.support.processes import REPOSITORY, clean_environment, wait_for
from tests.support.receivers import Receiver
from tests.support.remains import files_holding, stored_files
from tests.support.replays import last_words
from tests.support.sandboxes import SHOP, git, new_repository
from tests.support.site import Site

# Nothing that a reader needs may expire.
LASTING = {"input_request_ttl": "never", "session_lifetime": "9000w"}
ALLOWING = {"allow_private_hosts": "127.0.0.1", "run_commands_role": "admin", "claude_code_hosted_login_enabled": True}


class Backend(InMemory):
    """A real one would put this machine's paths into the store."""

    login = "disconnected"

    def browser_modes(self):
        return ("headless",)

    def start_claude_login(self, session, seconds):
        self.login = "connected"

    def submit_claude_login_code(self, session, code):
        return False

    def claude_login_status(self, session):
        return LoginFlow(status=self.login)

    def claude_logout(self, session):
        self.login = "disconnected"


def quoting_prices(prompt):
    if prompt.tools and not prompt.tool_results:
        return Reply(tool_calls=[("price_of", {"product": last_words(prompt)})])
    return Reply(f"It costs {prompt.tool_results[0] if prompt.tools else 240}.")


def fill(data_dir, scratch):
    app = MCPServer("desk", log_level="ERROR")

    @app.tool(annotations=ToolAnnotations(read_only_hint=True))
    def price_of(product: str) -> str:
        return str(json.loads(backend.serving["prices.json"]).get(product))

    with ExitStack() as stack:
        servers = (ModelServer(), GitHubServer(scratch), Receiver(), Site())
        model, github, receiver, site = map(stack.enter_context, servers)
        served = stack.enter_context(asgi_client(app.streamable_http_app(), lifespan="on"))
        repository = new_repository(scratch / "desk", FILES)
        backend = Backend(str(served.base_url).rstrip("/"), git(repository, "rev-parse", "HEAD"))
        options = {"sandbox_backends": {"memory": backend}, "sandbox_service": "memory"}
        options |= LASTING | ALLOWING | github.settings | {"claude_code_auth": "sandbox_login"}
        console = Pilothouse(auth=Members(), data_dir=data_dir, secret_key=SECRET_KEY, **options)
        declare_tools(stack.enter_context(closing(console)))
        add_member(console.platform, "admin", email=EMAIL, password=PASSWORD)
        http = sign_in(stack.enter_context(asgi_client(console)), EMAIL, PASSWORD)
        http.console, http.backend, http.repository = console, backend, "acme/desk"
        key = {"provider": "openai", "base_url": f"{model.url}/v1", "credential": SECRETS["provider"]}
        records.done(http.post("/api/provider_keys", json=key))
        github.add_repository("acme/desk", repository)
        github.add_repository("acme/shop", new_repository(scratch / "shop", like=SHOP))
        github.add_repository("octocat/notes")
        github.link_app(http, "acme/desk", "acme/shop")
        github.connect_oauth(http, "octocat/notes")

        ids = records.add_people(http) | records.add_settings(http, receiver) | records.add_traces(http, model)
        ids |= records.add_runs(http, model)
        wait_for(lambda: alerts.attempted(http, {"id": ids["channel"]})["status"] == "delivered")
        # Or a reader would send to a port that is no longer the receiver's.
        records.done(http.patch(f"{alerts.CHANNELS}/{ids['channel']}", json={"paused": True}))
        model.script, http.agent = quoting_prices, new_agent(http, "Desk", provider="openai", model="stand-in-large")
        ids |= records.add_fix(http, github) | records.add_project(http) | records.add_browsing_run(http, model, site)
        return ids | {"github_url": github.url, "written_at": time.time()}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def write(folder):
    with tempfile.TemporaryDirectory() as name:
        scratch, data_dir = Path(name), Path(name, "data")
        os.environ.update(environment := clean_environment(scratch / "home", {"TZ": "UTC"}))
        for variable in os.environ.keys() - {*environment, "PILOTHOUSE_BROWSER_PATH"}:
            del os.environ[variable]
        ids = fill(data_dir, scratch)
        back_up(place(data_dir, secret_key=SECRET_KEY), backup := scratch / "console.backup")
        files = [*stored_files(data_dir), backup]
        for path in (scratch, REPOSITORY, Path(sys.prefix), Path(sys.base_prefix, "lib")):
            assert not files_holding(f"...{path}", files), f"The store holds {path}."
        folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(folder / "store.tar.xz", "w:xz") as archive:
            for path in (backup, *data_dir.glob("pilothouse*"), data_dir / "blobs"):
                archive.add(path, path.relative_to(scratch), filter=anonymous)
    (folder / "ids.json").write_text(json.dumps(ids, indent=2) + "\n")


if __name__ == "__main__":
    if not sys.argv[1:] and f"## {__version__} (not yet released)" not in (REPOSITORY / "CHANGELOG.md").read_text():
        sys.exit(f"{__version__} is released, so its store is never written again. Raise the version first.")
    write(Path(sys.argv[1]) if sys.argv[1:] else STORES / __version__)
