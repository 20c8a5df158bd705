"""`console.instrument()`, in a process of its own."""

import textwrap

import pytest

from pilothouse import KeysOnly, Pilothouse, PilothouseError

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
