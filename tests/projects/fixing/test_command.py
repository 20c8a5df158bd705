import json
import re

import pytest

from tests.cli.conftest import cli  # noqa: F401
from tests.projects.fixing.conftest import SCENARIOS, prices

pytestmark = pytest.mark.slow


@pytest.fixture
def command(desk, cli):  # noqa: F811
    return lambda *arguments: cli(*arguments, URL=desk.base_url, API_KEY=desk.token)


def id_in(done):
    return re.search(r"The fix (\w+) has started", done.stderr)[1]


def test_a_fix_is_started_tried_again_and_run_on_the_full_suite(new_loop, command):
    loop = new_loop()
    evaluation, sandbox = loop.suite.rpartition("/")[2], loop.sandbox["id"]
    unlinked = command("fixes", "start", evaluation)
    assert (unlinked.returncode, sandbox in unlinked.stderr) == (2, True)
    assert "no item 2, only 1" in command("fixes", "start", evaluation, "--item", 2).stderr

    loop.backend.edits = prices(rope=18)
    half = command("fixes", "start", evaluation, "--sandbox", sandbox)
    assert (half.returncode, "Fixed 1 of 2." in half.stderr) == (4, True), half.stderr
    assert '+{"tent": 240, "lantern": 75' in half.stdout
    assert re.search(r"lantern +stand-in-large +failed +passed +fixed", half.stdout)

    loop.backend.edits = prices(tent=0)
    whole = command("fixes", "retry", id_in(half), "--json")
    assert (whole.returncode, json.loads(whole.stdout)["fix"]["verification"]["fixed"]) == (0, 2), whole.stderr
    offered = re.search(r"For its patch: pilothouse (.*)", whole.stderr)[1]
    assert "**Fixed 2 of 2**" in command(*offered.split()).stdout
    full = command("fixes", "verify", id_in(whole), "--full-suite")
    assert (full.returncode, "2 of 3 passed and 1 regressed" in full.stderr) == (4, True)

    # Three runs have come since, and the fixes are still found.
    listed = command("fixes", "list", evaluation).stdout
    assert re.search(rf"(?s)1 +missing_content +lantern, rope.*{id_in(whole)}.*fixed 2 of 2.*{id_in(half)}", listed)
    assert "no such code session" in command("fixes", "show", "none").stderr


def test_it_says_why_a_fix_waits_or_failed(new_loop, command):
    loop = new_loop([each | {"from_trace": "a" * 32} for each in SCENARIOS])
    loop.backend.exit_status = 1
    failed = command("fixes", "show", loop.start({}))
    assert (failed.returncode, "the_private_code" in failed.stderr) == (1, True)

    loop.backend.exit_status = 0
    waiting = command("fixes", "show", fix := loop.start(prices()))
    assert (waiting.returncode, "+{" in waiting.stdout, f"{fix} --diff-seen" in waiting.stderr) == (1, True, True)
    assert (command("fixes", "verify", fix).returncode, loop.backend.restarts) == (1, 0)
    assert command("fixes", "verify", fix, "--diff-seen").returncode == 0


def test_a_patch_takes_what_a_projects_boot_wrote_only_when_it_is_named(new_loop, command, monkeypatch):
    loop = new_loop()
    monkeypatch.setattr(loop.http.console._api.state.sandboxes, "install_paths", lambda sandbox: ["desk/agent.py"])
    loop.backend.checkouts[loop.sandbox["id"]] |= prices() | {"desk/agent.py": "mounted\n"}
    plain = command("sandboxes", "patch", loop.sandbox["id"])
    assert ("prices.json" in plain.stdout, "agent.py" in plain.stdout) == (True, False)
    assert "Left out desk/agent.py" in plain.stderr
    assert "+mounted" in command("sandboxes", "patch", loop.sandbox["id"], "desk").stdout
