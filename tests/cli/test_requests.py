import json
import re
import subprocess
import sys

import pytest

from pilothouse import LocalOnly, ToolContext
from tests.support.agents import calling, connect, new_agent, run, settled
from tests.support.processes import REPOSITORY, clean_environment
from tests.support.terminal import on_terminal

SECRET = "made-up-token-4471"


@pytest.fixture
def pause(api, model):
    connect(api, model)
    agent = new_agent(api, "Support", tools=["ask"])

    def paused_by(tool, **arguments):
        model.script = calling((tool, arguments))
        paused = run(api, agent, "A refund, please")
        return paused, paused["input_requests"][0]["id"]

    return paused_by


def statuses(cli):
    listed = json.loads(cli("requests", "list", "--status", "ALL", "--json").stdout)
    return [request["status"] for request in listed["input_requests"]]


def test_only_a_clear_yes_approves(logged_in, api, pause):
    cli, (paused, id) = logged_in, pause("request_approval", action="Refund \x1b[2J1042")
    assert "Refund \\x1b[2J1042" in cli("requests", "list", "--agent", "support").stdout
    for mistyped in (["yse"], ["not yet"], [""], []):
        assert cli("requests", "answer", id, *mistyped).returncode == 2
    assert statuses(cli) == ["pending"]
    assert cli("requests", "answer", id, stdin=b"Yes\r\n").stdout.startswith("Approved.")
    assert "approved" in settled(api, paused)["output"]
    assert cli("requests", "answer", id, "yes").returncode == cli("requests", "decline", id).returncode == 1


def test_no_and_decline_both_decline(logged_in, pause):
    for verb, *answer in (["answer", "No"], ["decline"]):
        _, id = pause("request_approval", action="Refund")
        assert logged_in("requests", verb, id, *answer).stdout.startswith("Declined.")
    assert statuses(logged_in) == ["declined"] * 2


def test_only_the_request_that_is_named_is_answered(logged_in, pause):
    ids = [pause("request_approval", action="Refund")[1] for _ in range(3)]
    assert [logged_in("requests", "answer", id, "yes").returncode for id in ("", " ", "0", ids[1])] == [1, 1, 1, 0]
    assert statuses(logged_in) == ["pending", "answered", "pending"]


def test_a_choice_and_a_text_that_looks_like_a_flag(logged_in, api, pause):
    paused, id = pause("ask_user", question="How?", options=["By post", "In person"])
    assert "By post | In person" in logged_in("requests", "answer", id, "By mail").stderr
    assert logged_in("requests", "answer", id, "by POST").returncode == 0
    assert "By post" in settled(api, paused)["output"]
    paused, id = pause("ask_user", question="Which flag?")
    assert json.loads(logged_in("--json", "requests", "answer", id, "--", "--url").stdout)["run"]["id"] == paused["id"]
    assert "--url" in settled(api, paused)["output"]


def test_agents_and_their_versions(logged_in, api):
    agent = new_agent(api, "Support")
    api.patch(f"/api/agents/{agent['id']}", json={"agent": {"instructions": "Be brief."}}).raise_for_status()
    assert logged_in("agents", "list").stdout.splitlines()[1].startswith("support ")
    assert [line[0] for line in logged_in("agents", "versions", "support").stdout.splitlines()] == ["V", "2", "1"]
    assert len(json.loads(logged_in("agents", "versions", "support", "--limit", 1, "--json").stdout)["versions"]) == 1
    assert logged_in("agents", "versions", "nobody").returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize("columns", [50, 120])
def test_a_table_keeps_a_slug_whole(api, api_env, columns):
    slug = new_agent(api, "Front desk of the shop in the old town")["slug"]
    _, screen = on_terminal("agents", "list", env=api_env, columns=columns)
    assert slug in screen
    assert max(map(len, screen.splitlines())) <= columns


@pytest.mark.slow
def test_a_secret_is_typed_unseen_and_is_never_an_argument(cli, hosted, model, tmp_path):
    http, got = hosted(auth=LocalOnly(), allow_private_hosts=["127.0.0.1"]), []

    @http.console.tool
    def sign_in(ctx: ToolContext) -> str:
        """Sign in."""
        got.append(ctx.ask_secret("The token?"))
        return "Done"

    connect(http, model)
    model.script = calling(("sign_in", {}))
    paused = run(http, new_agent(http, tools=["sign_in"]))
    answer = ("requests", "answer", paused["input_requests"][0]["id"], "--url", str(http.base_url))
    refused = cli(*answer, SECRET)
    assert (refused.returncode, SECRET in refused.stderr) == (2, False)
    code, screen = on_terminal(*answer, env=clean_environment(tmp_path), typing=("Secret (not shown)", SECRET))
    assert (code, "The token?" in screen, SECRET in screen) == (0, True, False)
    assert (settled(http, paused)["status"], got) == ("complete", [SECRET])


@pytest.mark.slow
def test_the_manuals_examples(api, pause, tmp_path):
    paused, _ = pause("ask_user", question="How?", options=["By post", "In person"])
    manual = (REPOSITORY / "docs/cli.md").read_text()
    blocks = re.findall(
        r"```sh\n(.*?)```", manual[manual.index("## Reaching") : manual.index("## evals run")], re.DOTALL
    )
    script = f'pilothouse() {{ {sys.executable} -m pilothouse "$@"; }}\n{"".join(blocks)}'
    env = clean_environment(tmp_path, {"CONSOLE": api.server.url, "KEY": api.key})
    done = subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(text in done.stdout for text in ("may send traces", "━", "A refund, please", "Imported 1 trace."))
    assert "By post" in settled(api, paused)["output"]
