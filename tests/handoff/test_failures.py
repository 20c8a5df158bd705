"""What an operator is told when the browser itself is in trouble."""

import pytest

from pilothouse import LocalOnly
from pilothouse.browser.client import Browser, BrowserRefused
from pilothouse.browser.sessions import Browsers
from pilothouse.handoff import audit, gateway
from tests.handoff.operators import closing_code, next_message, refusal

pytestmark = pytest.mark.slow


def test_each_failure_has_its_code_and_leaves_the_grant_standing(browse, hosted, monkeypatch):
    http = hosted(auth=LocalOnly(), allow_private_hosts="127.0.0.1")
    browsing = browse(http)
    operator = browsing.operator().take_over()

    with monkeypatch.context() as patch:
        patch.setattr(gateway, "COMMAND_SECONDS", 0.2)  # The browser looks for a selector for a second.
        assert refusal(operator.send("click", selector="#absent")) == (504, "COMMAND_TIMEOUT")

    async def cut_off(_):
        raise BrowserRefused("gone", "The connection broke.")
        yield

    with monkeypatch.context() as patch:
        patch.setattr(Browser, "watch", cut_off)
        with operator.stream() as socket:
            assert closing_code(socket) == "STREAM_FAILED"

    def refuse(*_):
        raise BrowserRefused("failed", "Chromium did not start.")

    with monkeypatch.context() as patch:
        patch.setattr(Browsers, "ensure_open", refuse)
        assert refusal(http.post(browsing.path, json={})) == (503, "BROWSER_UNAVAILABLE")

    with monkeypatch.context() as patch:
        patch.setattr(audit, "MOST_UNWRITTEN", -1)
        assert refusal(operator.send("status")) == (503, "overloaded")
        with operator.stream() as socket:
            assert closing_code(socket) == "overloaded"

    with operator.stream() as socket:
        assert next_message(socket, "ready")["control"] == "mine"
    assert ("click", "COMMAND_TIMEOUT") in [(each["tool"], each["outcome"]) for each in browsing.audit(operator)]
