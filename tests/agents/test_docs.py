"""The examples in docs/agents.md, run in order as they stand."""

import json
import re
import subprocess

from tests.support.processes import REPOSITORY


def test_the_examples_tell_one_story(api):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/agents.md").read_text(), re.DOTALL))
    script = script.replace("http://127.0.0.1:4318", api.server.url)
    script = script.replace("curl ", f"curl -w '\\n' -H 'Authorization: Bearer {api.key}' ")
    done = subprocess.run(["sh", "-ec", script], env=api.server.env, capture_output=True, text=True, check=True)
    changed, versions, export, cards, analytics, runs = map(json.loads, done.stdout.splitlines())
    assert changed["agent"]["version_number"] == 2
    assert versions["versions"][0]["diff"] == {"limits": {"from": {}, "to": {"max_turns": 8}}}
    assert (export["filename"], cards["agents"][0]["slug"]) == ("support_agent.py", "support")
    assert (analytics["period_days"], runs["runs"]) == (7, [])
