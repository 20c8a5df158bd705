"""`console.instrument()`, in a process of its own."""

import textwrap

import pytest

from pilothouse import KeysOnly, Pilothouse, PilothouseError
from tests.support.processes import wait_for

PRELUDE = """
import multiprocessing, os
from opentelemetry import trace
from pilothouse import LocalOnly, Pilothouse

console = Pilothouse(auth=LocalOnly(), data_dir="data")
tracer = trace.get_tracer("test")

def work(name):
    said = {"gen_ai.operation.name": "chat", "llm.prompt": "hello " + name}
    tracer.start_span(name, attributes=said).end()
"""


@pytest.mark.slow
def test_spans_are_stored_at_exit_and_from_forked_children(host, serve):
    main = """
        console.instrument()
        sending = console.instrument()
        def in_child(name):
            child = multiprocessing.get_context("fork").Process(target=work, args=[name])
            child.start()
            child.join()
        in_child("before-the-store-opened")
        work("flushed")
        assert sending.flush(60)
        in_child("after-the-store-opened")
        tracer.start_span("SELECT", attributes={"db.system": "sqlite"}).end()
        work("at-exit")
    """
    host.python("-c", PRELUDE + textwrap.dedent(main))

    with serve("--data-dir", host.folder / "data").client() as http:
        stored = http.get("/api/traces").json()["traces"]
    names = ["at-exit", "after-the-store-opened", "flushed", "before-the-store-opened"]
    assert [(trace["name"], trace["input_preview"]) for trace in stored] == [(name, f"hello {name}") for name in names]


def test_a_multi_tenant_console_needs_to_know_whose_traces_they_are(tmp_path):
    console = Pilothouse(auth=KeysOnly(), data_dir=tmp_path, multi_tenant=True)
    with pytest.raises(PilothouseError, match="tenant"):
        console.instrument()


def test_a_traced_wsgi_host_stores_its_own_requests_and_not_the_consoles(host):
    app = """
        from flask import Flask
        console.instrument()
        mounted = console.wrap_wsgi(Flask(__name__))
        def application(environ, start_response):
            with tracer.start_as_current_span(environ["PATH_INFO"]):
                return list(mounted(environ, start_response))
    """
    (host.folder / "shop.py").write_text(PRELUDE + textwrap.dedent(app))
    host.serve("gunicorn", "shop")
    host.traces()
    host.http.get("/checkout")
    assert [trace["name"] for trace in wait_for(host.traces)] == ["/checkout"]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["over HTTP", "directly"])
def test_a_span_past_the_consoles_limit_costs_only_its_largest_value(how, host, serve):
    server = serve("--data-dir", host.folder / "data")
    start = "console.instrument()" if how == "directly" else f"pilothouse.instrument({server.url!r})"
    main = f"""
        import pilothouse
        sending = {start}
        with tracer.start_as_current_span("run"):
            tracer.start_span("huge", attributes={{"page": os.urandom(35 * 2**20).hex(), "kept": 1}}).end()
            work("small")
        assert sending.flush(100)
    """
    host.python("-c", PRELUDE + textwrap.dedent(main))

    with server.client() as http:
        [row] = http.get("/api/traces").json()["traces"]
        spans = http.get(f"/api/traces/{row['trace_id']}").json()["trace"]["spans"]
    assert [span["name"] for span in spans] == ["run", "huge", "small"]
    assert spans[1]["attributes"] == {"page": "[73,400,325 bytes left out: too large to send]", "kept": 1}


@pytest.mark.slow
def test_children_forked_while_the_store_is_busy_lose_nothing(host, serve):
    main = """
        sending = console.instrument()
        for _ in range(20):
            work("parent")
            assert sending.flush(60)
            child = multiprocessing.get_context("fork").Process(target=work, args=["child"])
            child.start()
            child.join()
    """
    host.python("-c", PRELUDE + textwrap.dedent(main))

    with serve("--data-dir", host.folder / "data").client() as http:
        assert [trace["name"] for trace in http.get("/api/traces").json()["traces"]] == ["child", "parent"] * 20
