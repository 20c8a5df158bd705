"""The examples in docs/ci.md, and those of `evals` in docs/cli.md, run in order as they stand."""

import re
import subprocess
import sys

import pytest
import yaml

from tests.support.agents import connect, new_agent
from tests.support.processes import REPOSITORY, clean_environment
from tests.support.suites import read

MANUAL = (REPOSITORY / "docs/ci.md").read_text()


@pytest.fixture
def shell(tmp_path, model):
    for name, text in re.findall(r"```(?:yaml|python)\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def run(script, **more):
        script = f'pilothouse() {{ {sys.executable} -m pilothouse "$@"; }}\n{script}'
        env = clean_environment(tmp_path, model.environment | more)
        done = subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.mark.slow
def test_the_commands_tell_one_story(shell, api, model):
    connect(api, model)
    new_agent(api, "Support")
    blocks = re.findall(r"```sh\n(.*?)```", MANUAL, re.DOTALL)
    blocks += re.findall(r"```sh\n(pilothouse evals.*?)```", (REPOSITORY / "docs/cli.md").read_text(), re.DOTALL)
    script = "".join(blocks).replace(
        "curl http://127.0.0.1:4318", f"curl -f --oauth2-bearer {api.key} {api.server.url}"
    )
    output = shell(script, PILOTHOUSE_URL=api.server.url, PILOTHOUSE_API_KEY=api.key)
    assert (output.count("PASSED"), output.count("No change")) == (5, 1)
    rows = read(api, "/api/evaluations")["evaluations"]
    assert {(row["agent"]["name"], row["name"], row["run_count"]) for row in rows} == {
        ("Support", "desk", 2),
        ("Front desk", "desk", 2),
        ("Front desk", "smoke", 1),
        ("Front desk", "archive", 1),
    }


def test_the_pytest_example(shell):
    output = shell(f"{sys.executable} -m pytest -v --disable-plugin-autoload test_desk.py")
    assert "test_scenario[and_when] PASSED" in output
    assert "3 passed" in output


@pytest.mark.slow
def test_the_workflow_with_and_without_a_baseline(shell, tmp_path):
    steps = yaml.safe_load((tmp_path / ".github/workflows/evals.yml").read_text())["jobs"]["gate"]["steps"]
    [gate] = [step["run"] for step in steps if step.get("name") == "Gate"]
    for has_baseline in (False, True):
        shell(gate, GITHUB_STEP_SUMMARY="summary")
        assert ("Against the baseline" in (tmp_path / "summary").read_text()) == has_baseline
    assert {path.name for path in (tmp_path / "reports").iterdir()} == {"junit.xml", "report.html"}
