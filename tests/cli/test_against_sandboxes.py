import json

import pytest

from tests.support.agents import agent_named, calling
from tests.support.checkout import TOKEN, console_with_checkout
from tests.support.replays import new_suite
from tests.support.sandboxes import boot

pytestmark = pytest.mark.slow


def test_a_suite_and_a_catalogs_set_run_against_a_sandbox(cli, tmp_path):
    with console_with_checkout(tmp_path) as world:
        http, world.model.script = world.http, calling(("look_up", {"order_id": 7}))
        id, scenario = boot(http, world.repository)["id"], {"key": "a", "prompt": "Hi", "contains": ["branch"]}
        new_suite(http, agent_named(http, "Support"), [scenario], name="Orders", stubbed_tools=["refund"])
        products = [{"key": "p", "agent": "support", "sets": [{"key": "s", "scenarios": [scenario]}]}]
        document = json.dumps({"catalog": "shop", "products": products})
        http.post("/api/scenario_catalogs", json={"document": document}).raise_for_status()

        def run(*arguments):
            return cli(*arguments, URL=http.base_url, API_KEY=TOKEN)

        assert run("evals", "run", "Orders").returncode == 4
        for command in (("evals", "run", "Orders"), ("catalogs", "run", "shop", "--wait")):
            done = run(*command, "--sandbox", id)
            assert (done.returncode, f"Against shop@main · {id[:8]}" in done.stdout) == (0, True), done.stderr
            assert "no such sandbox" in run(*command, "--sandbox", "0" * 24).stderr
            assert run(*command, "--sandbox", "").returncode == 2
        assert "cannot run against" in run("evals", "run", "suite.yml", "--target", "a:b", "--sandbox", id).stderr
