import http.client
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import new_id, now
from pilothouse.github.repositories import Checkout
from pilothouse.sandboxes.backend import (
    BootFailed,
    ReadsFiles,
    RefreshesRuntime,
    ReportsBoots,
    ResumesBoots,
    SandboxBackend,
    SandboxSession,
)
from pilothouse.sandboxes.boot_spec import BootSpec, Step
from pilothouse.sandboxes.contract import app

LENT_KEY, SPEC_SECRET, CONSOLE_SECRET = "made-up-lent-key-4471", "made-up-spec-secret-9082", "made-up-own-key-1265"
NewSession = Callable[..., SandboxSession]
Repository = tuple[Path, dict[str, str]]


class BackendContract:
    """Subclass it under a name that starts with `Test`, and give it the fixture `backend`."""

    # As a sandbox's shell finds it.
    python = "python3"

    def checkout(self, folder: Path, ref: str | None) -> Checkout:
        """Override it for a backend that cannot read this machine's folders."""
        return Checkout("contract/app", ref, folder.as_uri())

    @pytest.fixture
    def repository(self, tmp_path_factory: pytest.TempPathFactory) -> Repository:
        folder = tmp_path_factory.mktemp("contract")
        return folder, app.make_repository(folder, self.python)

    @pytest.fixture
    def new_session(self, backend: SandboxBackend, repository: Repository) -> Iterator[NewSession]:
        made: list[str] = []

        def make(ref: str | None = None, lifetime: timedelta = timedelta(hours=1)) -> SandboxSession:
            made.append(new_id())
            checkout = self.checkout(repository[0], ref)
            return SandboxSession(
                id=made[-1],
                repository=checkout.repository,
                expires_at=now() + lifetime,
                scrubber=Scrubber([LENT_KEY, checkout.token or ""]),
                checkout=checkout,
                environment={"LENT_KEY": LENT_KEY},
            )

        yield make
        for sandbox_id in made:
            backend.terminate(sandbox_id)

    def test_it_boots_by_sandbox_yml_and_terminates(
        self, backend: SandboxBackend, new_session: NewSession, repository: Repository, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("PILOTHOUSE_SECRET_KEY", CONSOLE_SECRET)
        session = new_session()
        runtime = backend.create_sandbox(session, None)
        assert (runtime.commit, runtime.branch, runtime.mcp_token) == (repository[1]["main"], "main", app.MCP_TOKEN)
        assert [model.model_dump(exclude_none=True) for model in runtime.app_models] == app.MODELS
        assert _get(runtime.mcp_url)[0] == 405
        seen = _get(runtime.url)[1]
        assert seen["files"] == {"branch.txt": "main", "setup.txt": "first\nsecond\n"}
        given = {"GREETING": "hello", "LENT_KEY": LENT_KEY, "PILOTHOUSE_SANDBOX_SESSION_ID": session.id}
        assert given.items() <= seen["env"].items()
        assert CONSOLE_SECRET not in str(seen)
        assert backend.status(session.id).status == "running"
        assert backend.status(session.id) in backend.list_sandboxes()

        assert backend.terminate(session.id)
        assert backend.terminate(session.id)
        assert _is_gone(backend, session)
        assert _get(runtime.mcp_url)[0] != 405

    @pytest.mark.parametrize("kind", ["branch", "tag", "commit"])
    def test_it_checks_out_a_ref(
        self, backend: SandboxBackend, new_session: NewSession, repository: Repository, kind: str
    ) -> None:
        commit = repository[1]["other"]
        runtime = backend.create_sandbox(new_session({"branch": "other", "tag": "v1", "commit": commit}[kind]), None)
        assert (runtime.commit, runtime.branch) == (commit, "other" if kind == "branch" else None)
        assert _get(runtime.url)[1]["files"]["branch.txt"] == "other"

    def test_a_spec_replaces_the_setup_or_adds_to_it(self, backend: SandboxBackend, new_session: NewSession) -> None:
        steps = [
            Step(name="own", command="echo own >> setup.txt"),
            Step(name="also", command="echo $MODE $SPEC_SECRET >> setup.txt", always=True),
        ]
        spec = BootSpec(steps=steps, env={"MODE": "spec"}, secrets={"SPEC_SECRET": SPEC_SECRET})
        for apply, before in ("always", "own"), ("without_console", "first\nsecond"):
            runtime = backend.create_sandbox(new_session(), spec.model_copy(update={"apply": apply}))
            assert _get(runtime.url)[1]["files"]["setup.txt"] == f"{before}\nspec {SPEC_SECRET}\n"

    @pytest.mark.parametrize(
        ("ref", "fields", "words"),
        [
            ("no-such-ref", {}, "(?s)checkout.*no-such-ref"),
            (None, {"steps": [{"name": "seed", "command": "echo $LENT_KEY $S $((6 * 7)); exit 3"}]}, "(?s)seed.* 42$"),
            (None, {"steps": [{"name": "seed", "command": "sleep 600", "timeout": 0.2}]}, r"seed.*0\.2"),
            (None, {"manifest": {"command": "true"}}, "manifest"),
            (None, {"start": {"command": "echo $((6 * 7))"}}, "(?s)start.*42$"),
            (None, {"start_url": "/broken"}, "start.*500"),
        ],
    )
    def test_a_failure_names_its_step_and_leaves_nothing(
        self, backend: SandboxBackend, new_session: NewSession, ref: str | None, fields: dict[str, Any], words: str
    ) -> None:
        session = new_session(ref)
        with pytest.raises(BootFailed, match=words) as failure:
            backend.create_sandbox(session, BootSpec(**fields, secrets={"S": SPEC_SECRET}))
        assert LENT_KEY not in str(failure.value)
        assert SPEC_SECRET not in str(failure.value)
        assert _is_gone(backend, session)

    def test_terminating_ends_a_boot(self, backend: SandboxBackend, new_session: NewSession) -> None:
        session = new_session()
        with ThreadPoolExecutor() as threads:
            boot = threads.submit(backend.create_sandbox, session, BootSpec(steps=[Step(name="a", command="sleep 90")]))
            while backend.status(session.id).status != "booting" and not boot.done():
                time.sleep(0.01)
            assert backend.terminate(session.id)
            assert isinstance(boot.exception(60), BootFailed)
        assert _is_gone(backend, session)

    def test_it_cleans_up_only_what_has_expired(self, backend: SandboxBackend, new_session: NewSession) -> None:
        live, expired = new_session(), new_session(lifetime=timedelta(0))
        for session in live, expired:
            backend.create_sandbox(session, None)
        assert backend.cleanup_expired() == 1
        assert _is_gone(backend, expired)
        assert backend.status(live.id).status == "running"

    def test_it_reports_steps_and_logs(self, backend: SandboxBackend, new_session: NewSession) -> None:
        if not isinstance(backend, ReportsBoots):
            pytest.skip("The backend reports no boots.")
        session = new_session()
        assert backend.boot_status(session) is None
        backend.create_sandbox(session, None)
        boot = backend.boot_status(session)
        assert boot
        assert {"setup", "manifest", "start"} <= {step.name for step in boot.steps if step.status == "succeeded"}
        assert backend.boot_log(session, "../state", 0, 100) is None
        first = backend.boot_log(session, "setup", 0, 2**20)
        assert first
        assert (first.eof, first.next_offset, first.text[-16:]) == (True, first.size, "lent [REDACTED]\n")
        assert _whole_log(backend, session, "setup", 100) == first.text
        # Small pages must not give a secret away piece by piece.
        assert LENT_KEY[-8:] not in _whole_log(backend, session, "start", 7)

    def test_it_resumes_a_kept_boot(self, backend: SandboxBackend, new_session: NewSession) -> None:
        if not (isinstance(backend, ResumesBoots) and isinstance(backend, ReportsBoots)):
            pytest.skip("The backend resumes no boots.")
        steps = [Step(name=name, command=f"echo {name} >> setup.txt") for name in ("a", "b")]
        steps.append(Step(name="c", command="test $(grep -c b setup.txt) = 2"))
        session, spec = new_session(), BootSpec(steps=steps, keep_on_failure=True)
        later = replace(session, checkout=None)
        for attempt in lambda: backend.create_sandbox(session, spec), lambda: backend.resume_boot(later, spec, None):
            with pytest.raises(BootFailed):
                attempt()  # type: ignore[no-untyped-call]
            boot = backend.boot_status(later)
            assert boot
            assert (boot.mode, boot.kept, boot.failed_step) == ("spec", True, "c")
        assert _get(backend.resume_boot(later, spec, "b").url)[1]["files"]["setup.txt"] == "a\nb\nb\n"

    def test_it_restarts_the_app(self, backend: SandboxBackend, new_session: NewSession) -> None:
        if not isinstance(backend, RefreshesRuntime):
            pytest.skip("The backend restarts no app.")
        session = new_session()
        before = _get(backend.create_sandbox(session, None).url)[1]
        runtime = backend.refresh_runtime(replace(session, checkout=None, environment={"LENT_KEY": "new"}), None)
        after = _get(runtime.url)[1]
        assert (after["env"]["LENT_KEY"], after["files"]) == ("new", before["files"])

    def test_it_reads_what_changed(
        self, backend: SandboxBackend, new_session: NewSession, repository: Repository
    ) -> None:
        if not isinstance(backend, ReadsFiles):
            pytest.skip("The backend reads no files.")
        edit = "echo x > setup.txt; printf edited > branch.txt; ln -s ../outside link"
        session = new_session()
        backend.create_sandbox(session, BootSpec(steps=[Step(name="edit", command=edit)]))
        changes = backend.changed_files(session)
        assert changes.base_commit == repository[1]["main"]
        found = {(file.path, file.status, file.mode) for file in changes.files}
        assert found == {("branch.txt", "modified", "100644"), ("link", "added", "120000")}
        read = [backend.read_file(session, path) for path in ("branch.txt", "link", "absent")]
        assert read == [b"edited", b"../outside", None]
        assert backend.read_file(session, "branch.txt", base=True) == b"main"


def _is_gone(backend: SandboxBackend, session: SandboxSession) -> bool:
    listed = [each.id for each in backend.list_sandboxes()]
    return backend.status(session.id).status == "missing" and session.id not in listed


def _whole_log(backend: ReportsBoots, session: SandboxSession, step: str, limit: int) -> str:
    text, offset = "", 0
    while (page := backend.boot_log(session, step, offset, limit)) and page.text:
        text, offset = text + page.text, page.next_offset
    return text


def _get(url: str) -> tuple[int | None, Any]:
    address = urlsplit(url)
    connect = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    try:
        with closing(connect(address.netloc, timeout=30)) as connection:
            connection.request("GET", address.path or "/")
            reply = connection.getresponse()
            return reply.status, json.load(reply)
    except (OSError, ValueError):
        return None, None
