"""`pilothouse.instrument` in real processes that fork, exit and are interrupted."""

import signal
import socket
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import multiprocessing, os, sys, time
import pilothouse
from opentelemetry import trace

URL = sys.argv[1]

def work(name):
    trace.get_tracer("test").start_span(name).end()

def instrument_and_work(name):
    pilothouse.instrument(URL)
    work(name)
"""


@pytest.fixture
def program(tmp_path, bare_environment):
    def start(main, url):
        script = tmp_path / "program.py"
        script.write_text(f'{PRELUDE}\nif __name__ == "__main__":\n{textwrap.indent(textwrap.dedent(main), "    ")}')
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-Wignore", script, url], env=bare_environment, text=True, **pipes)

    return start


@pytest.fixture
def names_sent_by(program, receiver):
    def run(main):
        process = program(main, receiver.url)
        _, errors = process.communicate(timeout=60)
        assert (process.returncode, errors) == (0, "")
        return receiver.names

    return run


def test_a_short_program_sends_its_spans_once_as_it_exits(names_sent_by):
    assert names_sent_by("pilothouse.instrument(URL); instrument_and_work('brief')") == ["brief"]


def test_an_existing_global_provider_is_joined(names_sent_by):
    main = """
        from opentelemetry.sdk.trace import TracerProvider
        theirs = TracerProvider()
        trace.set_tracer_provider(theirs)
        instrument_and_work("joined")
        assert trace.get_tracer_provider() is theirs
    """
    assert names_sent_by(main) == ["joined"]


def test_forked_children_send_their_own_spans_and_not_the_parents(names_sent_by):
    main = """
        sending = pilothouse.instrument(URL)
        work("pending at the fork")
        for name in ("flushed", "left"):
            if (child := os.fork()) == 0:
                work(name)
                os._exit(0 if name == "left" or sending.flush() else 1)
            assert os.waitpid(child, 0)[1] == 0
    """
    assert names_sent_by(main) == ["flushed", "left", "pending at the fork"]


@pytest.mark.parametrize(
    ("method", "task"), [("fork", "work"), ("forkserver", "instrument_and_work"), ("spawn", "instrument_and_work")]
)
def test_multiprocessing_children_and_pool_workers_send_their_spans(method, task, names_sent_by):
    main = f"""
        pilothouse.instrument(URL)
        context = multiprocessing.get_context("{method}")
        child = context.Process(target={task}, args=["child"])
        child.start()
        child.join()
        with context.Pool(2) as pool:
            pool.map({task}, "abc")
    """
    assert names_sent_by(main) == ["a", "b", "c", "child"]


def test_ctrl_c_sends_what_is_pending(program, receiver):
    process = program("instrument_and_work('pending'); print(flush=True); time.sleep(60)", receiver.url)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=30)
    assert receiver.names == ["pending"]


def test_ctrl_c_ends_by_the_deadline_when_the_console_never_answers(program):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        main = "instrument_and_work('stuck'); print(flush=True); time.sleep(60)"
        process = program(main, f"http://127.0.0.1:{silent.getsockname()[1]}")
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert errors.count("still unsent after 5 s") == 1
