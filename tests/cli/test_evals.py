import json
import signal
import subprocess
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.agents import connect, new_agent
from tests.support.local_server import Answer, LocalServer
from tests.support.model_server import Reply
from tests.support.processes import PILOTHOUSE, clean_environment, free_port, run_pilothouse, wait_for
from tests.support.suites import read

SUITE = """\
suite: desk
groups:
  - key: orders
    scenarios:
      - {key: where, prompt: "Where is it?", expect: {contains: [Friday]}}
      - {key: refund, prompt: "Refund it.", expect: {contains: [refunded]}}
"""
TARGET = """\
import os

def answer(prompt):
    if "Refund" in prompt:
        raise RuntimeError(f"\\x1b[2J[bold] {os.environ.get('SHOP_API_KEY')} was refused")
    return "It left the depot today, and arrives on Friday."
"""
ON_TARGET = ("run", "desk.yml", "--target", "desk:answer")


@pytest.fixture
def env(tmp_path):
    (tmp_path / "desk.yml").write_text(SUITE)
    (tmp_path / "desk.py").write_text(TARGET)
    # Never the usual port, where the developer's own console may be.
    return clean_environment(tmp_path, {"PILOTHOUSE_URL": f"http://127.0.0.1:{free_port()}"})


@pytest.fixture
def evals(env):
    return lambda *arguments, **more: run_pilothouse("evals", *arguments, env=env | more)


@pytest.fixture
def support(api, model, env):
    connect(api, model)
    env |= {"PILOTHOUSE_URL": api.server.url, "PILOTHOUSE_API_KEY": api.key}
    return new_agent(api, "Support")


class Console(LocalServer):
    def __init__(self, *answers):
        self.answers, self.bodies = list(answers), []

    def answer(self, path, headers, body):
        self.bodies.append(body)
        return self.answers.pop(0)

    def answer_get(self, path, headers):
        return self.answer(path, headers, b"")


def as_json(status, body):
    return Answer(status, json.dumps(body).encode())


def test_a_failing_target_exits_4_and_writes_every_report_without_its_key(evals, tmp_path):
    files = [part for name in ("json", "junit", "html", "markdown") for part in (f"--{name}", f"out/{name}")]
    done = evals(*ON_TARGET, *files, SHOP_API_KEY="sk-made-up-0123456789")
    assert done.returncode == 4, done.stderr
    assert "default passed 1 of 2 (50%), and needs 100%." in done.stdout
    assert "[2J[bold] [REDACTED] was refused" in done.stdout
    assert "\x1b" not in done.stdout
    written = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert len(written) == 4
    assert not any("sk-made-up" in text for text in written.values())
    assert [case.get("name") for case in ElementTree.fromstring(written["junit"]).iter("testcase")] == [
        "where",
        "refund",
    ]
    assert "The gate failed" in written["markdown"]
    assert evals(*ON_TARGET, "--min-pass-rate", "50%").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("run", "gone.yml", "--target", "desk:answer"), "no file gone.yml"),
        (("run", "broken.yml", "--agent", "support"), "ine 2"),
        (("run", "desk.yml", "--target", "desk:missing"), "names no function"),
        ((*ON_TARGET, "--keys", "were"), "key were"),
        ((*ON_TARGET, "--baseline", "desk.yml"), "not a JSON report"),
        ((*ON_TARGET, "--min-pass-rate", "80"), "from 0 to 1"),
        (("list", "--url", "http://console.invalid"), "Use https://"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_command_that_cannot_be_read_exits_2(evals, tmp_path, arguments, cause):
    (tmp_path / "broken.yml").write_text("suite: broken\ngroups: [}\n")
    done = evals(*arguments)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_each_way_that_a_console_fails_is_one_line_and_its_own_code(evals, api):
    moved = Answer(307, headers={"Location": api.server.url})
    with Console(moved, as_json(404, {"error": "Nothing is here.", "code": "no_such_route"})) as other:
        outcomes = [evals("list", *url) for url in ([], *[["--url", each.url] for each in (api.server, other, other)])]
    assert [(done.returncode, done.stderr.count("\n")) for done in outcomes] == [(1, 1), (3, 1), (1, 1), (5, 1)]
    for done, cause in zip(outcomes, ("Cannot reach", "PILOTHOUSE_API_KEY", "redirects", "Nothing"), strict=True):
        assert cause in done.stderr


def test_the_publisher_tries_again_under_the_same_id_but_not_after_a_refusal(evals):
    receipt = {"id": "1", "evaluation_id": "2", "run_id": "r", "status": "complete", "url": "http://127.0.0.1/r"}
    answers = Answer(502), as_json(201, receipt | {"run_id": "other"}), as_json(200, receipt)
    with Console(*answers, as_json(409, {"error": "Taken.", "code": "conflict"})) as console:
        flags = (*ON_TARGET, "--keys", "where", "--publish", "--run-id", "r", "--url", console.url)
        assert evals(*flags).returncode == 0
        assert (len(console.bodies), len(set(console.bodies))) == (3, 1)
        assert (evals(*flags).returncode, len(console.bodies)) == (1, 4)


def test_a_file_refreshes_its_evaluation_and_the_gate_goes_from_4_to_0(evals, api, support, tmp_path):
    done = evals("run", "desk.yml", "--agent", "support")
    assert (done.returncode, "missing content" in done.stdout) == (4, True), done.stderr
    [evaluation] = read(api, "/api/evaluations")["evaluations"]
    scenarios = f"/api/evaluations/{evaluation['id']}/scenarios"
    api.post(scenarios, json={"scenarios": [{"key": "saved", "prompt": "From a trace"}]}).raise_for_status()
    (tmp_path / "desk.yml").write_text(SUITE.replace("refunded", "depot"))
    assert evals("run", "desk.yml", "--agent", "support").returncode == 0
    rows = read(api, scenarios)["scenarios"]
    assert [(row["key"], row["enabled"]) for row in rows] == [("where", True), ("refund", True), ("saved", False)]
    api.patch(f"{scenarios}/{rows[1]['id']}", json={"scenario": {"enabled": False}}).raise_for_status()
    done = evals("run", "desk.yml", "--agent", "support")
    assert (done.returncode, "left out 1 of the scenarios" in done.stdout) == (4, True)


def test_a_capped_run_is_not_green(evals, support):
    flags = ("--max-cost", "0.00000001", "--concurrency", "1", "--min-pass-rate", "0")
    done = evals("run", "desk.yml", "--agent", "support", *flags)
    assert (done.returncode, "after 1 of 2 replays" in done.stdout) == (4, True), done.stdout + done.stderr


def test_ctrl_c_cancels_the_run(api, model, support, env):
    model.script = lambda _: Reply("Thinking it over.", pause=over)
    over, command = threading.Event(), [*PILOTHOUSE, "evals", "run", "desk.yml", "--agent", "support"]
    with subprocess.Popen(command, env=env, cwd=env["HOME"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as gate:
        try:
            assert gate.stderr.readline().startswith(b"Run 1: ")
            wait_for(lambda: model.prompts)
            gate.send_signal(signal.SIGINT)
            assert gate.wait(30) == 4
        finally:
            over.set()
            gate.kill()
    assert read(api, "/api/evaluations")["evaluations"][0]["latest_run"]["status"] == "cancelled"


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM], ids=lambda sign: sign.name)
def test_a_targets_run_that_is_interrupted_reports_what_it_has(evals, tmp_path, sign):
    # The signal lands on the target's thread, while the main one sleeps.
    stall = f"import signal, time; time.sleep(0.1); signal.raise_signal({sign.value}); time.sleep(120)"
    stalling = TARGET.replace("raise", f"{stall}; raise")
    (tmp_path / "desk.py").write_text(stalling)
    done = evals(*ON_TARGET, "--concurrency", "1", "--json", "out.json", "--junit", "out.xml")
    assert (done.returncode, done.stderr, "cancelled after 1 of 2" in done.stdout) == (4, "", True), done.stdout
    assert [each["scenario_key"] for each in json.loads((tmp_path / "out.json").read_text())["results"]] == ["where"]


def test_an_app_behind_its_own_sign_in_runs_in_process(evals, model, env):
    Path(env["HOME"], "shop.py").write_text(
        "from pilothouse import Pilothouse\n"
        "console = Pilothouse(auth=lambda request: None)\n"
        "console.add_agent('Support', model='gpt-5-mini')\n"
    )
    flags = ("--agent", "support", "--app", "shop:console", "--group", "orders", "--keys", "where")
    done = evals("run", "desk.yml", *flags, **model.environment)
    assert (done.returncode, len(model.prompts)) == (0, 1), done.stdout + done.stderr
