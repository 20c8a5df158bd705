"""The examples in docs/alerts.md, and the other doors."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.alerts import new_alert, new_channel, send_test
from tests.support.facade import call
from tests.support.processes import REPOSITORY
from tests.support.spans import send, simple

PAGE = (REPOSITORY / "docs/alerts.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_receiver_verifies_a_message(api, receiver):
    channel, names = new_channel(api, receiver), {}
    send_test(api, channel)
    exec(example("python"), names)
    said = names["receive"](receiver.received[0].body, receiver.received[0].headers, channel["secret"])
    assert said == f"A test from Pilothouse: {api.server.url}/alerts"


def test_mcp_lists_what_fires(api):
    send(api, simple(error="Boom"))
    new_alert(api, "cost", 100), new_alert(api, "error_rate", 5, "Errors", min_samples=1)
    assert [each["state"] for each in call(api, "alerts_list")["alerts"]] == ["firing", "ok"]
    (firing,) = call(api, "alerts_list", firing_only=True)["alerts"]
    assert (firing["reading"], firing["url"]) == ("100% over 1 request", f"{api.server.url}/metrics?range=1h")


@pytest.mark.slow
def test_the_commands(api, receiver):
    send(api, *(simple(error="Boom") for _ in range(10)), resource={"deployment.environment.name": "production"})
    env = api.server.env | {"PILOTHOUSE_URL": api.server.url, "PILOTHOUSE_API_KEY": api.key}
    env |= {"WEBHOOK_URL": receiver.url, "PATH": f"{Path(sys.executable).parent}:{env['PATH']}"}

    def sh(script):
        return subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)

    done = sh(example("sh"))
    assert done.returncode == 0, done.stderr
    secret, tested, added, *_ = done.stdout.splitlines()
    assert (secret[:6], tested, added.endswith("It is firing.")) == ("whsec_", "The receiver answered 200.", True)
    assert receiver.wait_for(2)[1].json["data"]["title"] == "Errors in production is firing"
    paused = sh("pilothouse alerts pause 'errors in production'; pilothouse channels pause 'On call'")
    assert paused.returncode == 0, paused.stderr
    assert sh("pilothouse alerts list; pilothouse channels list").stdout.count("paused") == 2
    gone = sh("pilothouse channels remove 'On call'; pilothouse channels test 'On call'")
    assert (gone.returncode, "No channel is named On call" in gone.stderr) == (1, True)
