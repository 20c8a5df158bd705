"""What the console does around a backend, seen through one that runs nothing."""

import threading

import pytest

from pilothouse import LocalOnly
from pilothouse.core.errors import Misconfigured
from pilothouse.sandboxes.backend import BootFailed, Runtime, SandboxStatus
from pilothouse.sandboxes.ending import reap
from tests.support.processes import wait_for
from tests.support.sample_trace import sample_trace
from tests.support.sandboxes import boot, new_repository, settled, start

PROVIDER_KEY = "made-up-provider-key-8830"


class Remembering:
    isolates = True

    def __init__(self):
        self.sessions, self.refusals, self.on_boot = {}, 0, lambda session: None

    def create_sandbox(self, session, boot_spec):
        self.on_boot(session)
        self.sessions[session.id] = session
        url = "http://sandbox.invalid"
        return Runtime(url=url, mcp_url=f"{url}/mcp", mcp_token="made-up-token", commit="c" * 40, branch="main")

    def status(self, sandbox_id):
        return SandboxStatus(id=sandbox_id, status="running" if sandbox_id in self.sessions else "missing")

    def terminate(self, sandbox_id):
        self.refusals -= 1
        if self.refusals < 0:
            self.sessions.pop(sandbox_id, None)
        return self.refusals < 0

    def list_sandboxes(self):
        return [self.status(each) for each in self.sessions]

    def cleanup_expired(self):
        return 0


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return new_repository(tmp_path_factory.mktemp("repository"))


@pytest.fixture
def backend():
    return Remembering()


@pytest.fixture
def http(operating, backend):
    return operating(sandbox_backends={"mine": backend}, sandbox_service="mine", max_sandboxes=2)


def test_a_sandbox_is_lent_what_was_allowed_and_its_trace_key_ends_with_it(http, backend, repository):
    http.post("/api/provider_keys", json={"provider": "openai", "credential": PROVIDER_KEY}).raise_for_status()
    refused = http.post("/api/sandboxes", json={"repository": str(repository), "lend_providers": ["anthropic"]})
    assert (refused.status_code, "Anthropic has no key" in refused.text) == (422, True)
    plain, lent = boot(http, repository), boot(http, repository, lend_providers=["openai"])
    assert PROVIDER_KEY not in str(dict(backend.sessions[plain["id"]].environment))
    environment = backend.sessions[lent["id"]].environment
    assert environment["OPENAI_API_KEY"] == PROVIDER_KEY
    assert http.post("/api/sandboxes", json={"repository": str(repository)}).status_code == 409
    assert "made-up-token" not in http.get("/api/sandboxes").text

    key = {"Authorization": environment["OTEL_EXPORTER_OTLP_HEADERS"].partition("=")[2].replace("%20", " ")}
    assert http.post("/api/traces", json=sample_trace("a" * 32), headers=key).status_code == 202
    assert http.get("/api/traces", headers=key).status_code == 403
    backend.refusals = 1
    assert http.delete(f"/api/sandboxes/{lent['id']}").json()["sandbox"]["status"] == "expired"
    assert http.post("/api/traces", json=sample_trace("b" * 32), headers=key).status_code == 401

    wait_for(lambda: backend.refusals == 0)
    reap(http.console.evaluations.runs.sandboxes)
    wait_for(lambda: list(backend.sessions) == [plain["id"]])


def test_a_boot_that_fails_or_is_stopped_leaves_nothing(http, backend, repository):
    def refuse(session):
        raise BootFailed(f"setup failed.\n{session.environment['OTEL_EXPORTER_OTLP_HEADERS']}")

    backend.on_boot = refuse
    failed = settled(http, start(http, repository))
    assert failed["error_message"] == "setup failed.\nAuthorization=Bearer%20[REDACTED]"
    assert http.post(f"/api/sandboxes/{failed['id']}/resume_boot").status_code == 422

    begun, stopped = threading.Event(), threading.Event()
    backend.on_boot = lambda _: (begun.set(), stopped.wait(30))
    path = f"/api/sandboxes/{start(http, repository)['id']}"
    assert begun.wait(30)
    http.delete(path).raise_for_status()
    wait_for(lambda: backend.refusals == -2)
    stopped.set()
    wait_for(lambda: backend.refusals == -3 and not backend.sessions)
    assert http.get(path).json()["sandbox"]["status"] == "expired"
    assert http.get("/api/api_keys").json()["api_keys"] == []


@pytest.mark.parametrize("ref", ["--upload-pack=x", "a b", "a..b", "+main", "main:other", "HEAD~1", "a\0"])
def test_a_ref_that_git_would_read_as_more_than_a_name_is_refused(operator, repository, ref):
    reply = operator.post("/api/sandboxes", json={"repository": str(repository), "ref": ref})
    assert (reply.status_code, "ref: it is not a name" in reply.text) == (422, True)


def test_sandboxes_need_the_operator_and_are_off_on_a_shared_console(operator, hosted, repository):
    new = {"repository": str(repository)}
    with operator.__class__(base_url=operator.base_url, trust_env=False, verify=False) as anyone:
        assert "operator token" in anyone.post("/api/sandboxes", json=new).json()["error"]
    shared = hosted(auth=lambda _: "someone", permission_checker=lambda *_: True)
    assert shared.post("/api/sandboxes", json=new).json()["code"] == "sandboxes_disabled"
    assert "LOCAL_SANDBOXES_ENABLED" in shared.get("/api/sandboxes").json()["backend"]["unavailable_because"]


@pytest.mark.parametrize("options", [{"sandbox_service": "other"}, {"sandbox_backends": {"mine": object()}}])
def test_a_backend_that_cannot_work_stops_the_start(new_console, options):
    with pytest.raises(Misconfigured, match="sandbox_"):
        new_console(auth=LocalOnly(), **options)
