"""The examples in docs/traces.md and docs/metrics.md, run in order as they stand."""

import json
import re
import subprocess

from tests.support.processes import REPOSITORY


def test_the_examples_tell_one_story(serve):
    server = serve()
    text = "".join((REPOSITORY / "docs" / page).read_text() for page in ("traces.md", "metrics.md"))
    script = "\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("http://127.0.0.1:4318", server.url)
    script = script.replace("curl ", "curl -w '\\n' ")
    printed = subprocess.run(["sh", "-ec", script], env=server.env, capture_output=True, text=True, check=True).stdout
    price, found, score, exported, deleted, report = map(json.loads, filter(None, printed.splitlines()))
    assert price["price"]["model"] == "gpt-4o"
    assert [row["cost"] for row in found["traces"]] == [(310 * 2 + 42 * 8) / 1e6]
    assert exported["scores"] == [score["score"]]
    assert (deleted, report["range"]) == ({"deleted": 1, "more": False}, "7d")
