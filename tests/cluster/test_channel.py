import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from pilothouse.access.master_key import MasterKey
from pilothouse.sandboxes.backend import ChangedFile, Changes
from pilothouse.sandboxes.boot_spec import BootSpec, Step
from pilothouse.sandboxes.holding.channel import Channel, shaped

KEY = MasterKey("made-up", b"salt")


@pytest.fixture
def connect():
    """Call it with the holder that the caller means, for both channels and their sockets."""

    def open_both(holder_id):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        near = stack.enter_context(socket.create_connection(listener.getsockname()))
        far = stack.enter_context(listener.accept()[0])
        with ThreadPoolExecutor(1) as thread:
            calling = thread.submit(Channel, near, KEY, holder_id, is_caller=True)
            answering = Channel(far, KEY, "here", is_caller=False)
            return calling.result(), answering, near, far

    with ExitStack() as stack:
        yield open_both


def test_what_a_backend_takes_and_gives_arrives_whole(connect):
    calling, answering, *_ = connect("here")
    spec = BootSpec(steps=[Step(name="seed", command="true")], secrets={"TOKEN": "made-up-4242"})
    changes = Changes("c" * 40, [ChangedFile("caf\udce9.txt", "added", "100644")])
    for value, shape in [(spec, BootSpec | None), (changes, Changes), (b"\xff\0", bytes | None), (None, type(None))]:
        calling.send(value)
        assert shaped(answering.receive(30), shape) == value


def test_a_frame_is_unreadable_on_the_way_and_cannot_be_sent_twice(connect):
    calling, answering, near, far = connect("here")
    calling.send("made-up-4242")
    frame = far.recv(1000, socket.MSG_PEEK)
    assert b"made-up" not in frame
    assert answering.receive(30) == "made-up-4242"
    near.sendall(frame)
    with pytest.raises(ConnectionError):
        answering.receive(30)


def test_a_process_that_has_taken_over_a_holders_port_is_not_taken_for_it(connect):
    with pytest.raises(ConnectionError, match="not this holder"):
        connect("elsewhere")
