"""The example and the table in docs/mcp.md."""

import json
import re
import subprocess

from tests.mcp.test_every_tool import TOOLS
from tests.support.processes import REPOSITORY
from tests.support.spans import send, simple

PAGE = (REPOSITORY / "docs/mcp.md").read_text()


def test_the_example_finds_the_failed_trace(api):
    send(api, simple(), failed := simple(error="It broke"))
    script = re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].replace("http://127.0.0.1:4318", api.server.url)
    env = api.server.env | {"PILOTHOUSE_API_KEY": api.key}
    done = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True, check=True)
    assert [row["trace_id"] for row in json.loads(done.stdout)["result"]["structuredContent"]["traces"]] == [failed.id]


def test_the_table_has_every_tool_with_what_it_needs():
    rows = re.findall(r"^\| `(\w+)` \| .+? \| (.+?) \|(.*)\|$", PAGE.replace("run_<slug>", "run_hushed"), re.MULTILINE)
    listed = {name: (scopes.replace("`", ""), tuple(re.findall(r"\w+", actions))) for name, scopes, actions in rows}
    assert listed == {name: (tool.scopes, tool.actions) for name, tool in TOOLS.items()}
