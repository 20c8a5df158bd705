"""The example in docs/evaluations.md, run as it stands."""

import json
import re
import subprocess

from tests.support.agents import connect
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY


def test_the_example_ends_in_a_brief(api, model):
    model.script = lambda _: Reply("Your order has left the depot, and it arrives on Friday.")
    connect(api, model)
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/evaluations.md").read_text(), re.DOTALL))
    script = script.replace("http://127.0.0.1:4318", api.server.url)
    script = script.replace("curl ", f"curl -w '\\n' -H 'Authorization: Bearer {api.key}' ")
    done = subprocess.run(["sh", "-ec", script], env=api.server.env, capture_output=True, text=True, check=True)
    merged, started, ended, brief = map(json.loads, done.stdout.splitlines())
    assert (merged["added"], started["run"]["expected_results"]) == (["pay"], 4)
    assert [each["fault"] for each in ended["run"]["results"]] == ["missing_content"] * 2
    assert "How do I pay?" in brief["markdown"]
