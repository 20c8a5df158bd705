import json
import socket as sockets
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus

from pilothouse.access.network import MARK_HEADER
from pilothouse.handoff.relay import MOST_VIEWERS
from tests.handoff.operators import DASHBOARD, closing_code, next_frame, next_message, refusal

PING = json.dumps({"type": "ping"})
NOISE = """<body style="margin: 0"><canvas id="c" width="640" height="360" style="width: 100%"></canvas><script>
    const pen = c.getContext('2d'), image = pen.createImageData(640, 360), dots = new Uint32Array(image.data.buffer);
    setInterval(() => { dots.forEach((_, i) => dots[i] = Math.random() * 2**24 | 255 << 24);
    pen.putImageData(image, 0, 0) }, 30)</script>"""


def frames_within(socket, seconds):
    frames, deadline = [], time.monotonic() + seconds
    with suppress(TimeoutError):
        while (left := deadline - time.monotonic()) > 0:
            frames.append(next_frame(socket, left))
    return frames


def stalled_stream(operator):
    narrow = sockets.socket()
    narrow.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 65536)
    narrow.connect(("127.0.0.1", urlsplit(operator.grant["stream_url"]).port))
    return operator.stream(sock=narrow, max_queue=1)


def test_ready_a_frame_a_pong_and_then_silence(thinking):
    operator = thinking.operator("status", "stream")
    with operator.stream(origin=DASHBOARD) as socket:
        assert json.loads(socket.recv(10)) == {"type": "ready", **operator.do("status")}
        assert next_frame(socket)[:2] == b"\xff\xd8"
        socket.send(PING)
        assert next_message(socket) == {"type": "pong"}
        frames_within(socket, 0.5)
        assert frames_within(socket, 0.5) == []


def test_only_the_first_message_authenticates(thinking):
    operator = thinking.operator()
    token = operator.grant["token"]
    for first in (json.dumps({"type": "auth", "token": token}), PING, token, token.encode(), "[" * 4000):
        with operator.socket(f"?token={token}", subprotocols=[token]) as socket:
            socket.send(first)
            assert closing_code(socket) == "AUTHENTICATION_REQUIRED"
    with operator.socket() as socket:
        socket.send(json.dumps({"type": "authenticate", "token": thinking.http.key}))
        assert closing_code(socket) == "INVALID_TOKEN"


@pytest.mark.slow
def test_a_token_in_the_address_waits_in_vain(thinking):
    operator = thinking.operator()
    with operator.stream() as admitted, operator.socket(f"?token={operator.grant['token']}") as socket:
        with pytest.raises(TimeoutError):
            socket.recv(4)
        assert closing_code(socket) == "AUTHENTICATION_TIMEOUT"
        assert next_message(admitted, "status")["status"] == "running"


def test_a_command_over_the_stream_is_refused(thinking):
    operator = thinking.operator()
    for message in (json.dumps({"tool": "interrupt", "arguments": {}}), json.dumps({"type": "interrupt"}), b"\0"):
        with operator.stream() as socket:
            socket.send(message)
            assert closing_code(socket) == "INVALID_MESSAGE"
    assert operator.do("status")["intervention"] is None


def test_the_stream_needs_its_tool_and_a_granted_origin(thinking):
    blind, operator = thinking.operator("status"), thinking.operator()
    with blind.stream() as socket:
        assert closing_code(socket) == "TOOL_NOT_ALLOWED"
    assert refusal(blind.http.post(blind.grant["frame_url"])) == (403, "TOOL_NOT_ALLOWED")
    with operator.stream(origin="https://elsewhere.test") as socket:
        assert closing_code(socket) == "ORIGIN_NOT_ALLOWED"
    assert thinking.audit(operator)[-1]["outcome"] == "ORIGIN_NOT_ALLOWED"
    for options in ({"additional_headers": {MARK_HEADER: "1"}}, {"query": "/more"}):
        with pytest.raises(InvalidStatus, match="403"), operator.socket(**options):
            pass


def test_viewers_are_capped(thinking):
    operator = thinking.operator()
    with ExitStack() as viewers:
        for _ in range(MOST_VIEWERS):
            next_message(viewers.enter_context(operator.stream()), "ready")
        with operator.stream() as socket:
            assert closing_code(socket) == "RATE_LIMITED"


def test_status_follows_the_run_and_the_ceiling_keeps_the_last_frame(browse, api):
    browsing = browse(api, "/colours")
    operator, slow = browsing.operator(max_fps=60), browsing.operator("stream", max_fps=1)
    with operator.stream() as socket, slow.stream() as slow_socket:
        next_frame(slow_socket)
        started = time.monotonic()
        operator.do("interrupt")
        next_message(socket, "status", intervention={"state": "paused"}, control="mine")
        next_message(slow_socket, "status", intervention={"state": "paused"}, control="other")
        for _ in range(8):
            operator.do("click", x=9, y=9)
            time.sleep(0.05)
        frames, few = frames_within(socket, 1.5), frames_within(slow_socket, 0.5)
        assert len(few) <= time.monotonic() - started + 1
        assert len(few) < len(frames)
        assert few[-1] == frames[-1]
        operator.do("resume")
        next_message(socket, "status", intervention=None, control=None)


def test_a_stalled_viewer_skips_to_the_newest_frame(browse, api, site):
    site.pages["/noise"] = NOISE
    operator = browse(api, "/noise").operator(max_fps=60)
    with stalled_stream(operator) as stalled, operator.stream() as socket:
        shown = [next_frame(socket) for _ in range(20)]
        backlog = [next_frame(stalled) for _ in range(10)]
    assert 1 <= len(set(backlog) & set(shown[:-1])) <= 6


@pytest.mark.slow
def test_twenty_viewers_share_a_relay_and_a_stalled_one_slows_nobody(browse, hosted, site):
    site.pages["/noise"] = NOISE
    http = hosted(auth=lambda request: "ann", allow_private_hosts="127.0.0.1", execution_enabled=True)
    browsing = browse(http, "/noise")
    operator, sluggish = browsing.operator(max_fps=2), browsing.operator(max_fps=60)
    relays = http.console._api.state.handoff.relays._open
    with ExitStack() as viewers:
        viewers.enter_context(stalled_stream(sluggish))
        *others, last = [viewers.enter_context(operator.stream()) for _ in range(20)]
        assert len({next_frame(last) for _ in range(6)}) == 6
        assert all(next_frame(socket) != next_frame(socket) for socket in others)
        [relay] = relays.values()
        assert len(relay.viewers) == 21
        browsing.revoke(sluggish)
        next_frame(last), next_frame(last), next_frame(last)
        assert len(relay.viewers) == 20
