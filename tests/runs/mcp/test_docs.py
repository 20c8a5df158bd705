"""The example in docs/tools.md, run as it stands."""

import json
import re
import subprocess

from tests.support.processes import REPOSITORY, clean_environment


def test_the_example_gives_an_agent_two_of_a_server_s_tools(operator, shop, tmp_path):
    (script,) = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/tools.md").read_text(), re.DOTALL)
    script = script.replace("http://127.0.0.1:4318/", str(operator.base_url.join("/")))
    script = script.replace("http://127.0.0.1:8000/mcp", shop.url).replace("curl ", "curl -w '\\n' ")
    env = clean_environment(tmp_path, {"SHOP_TOKEN": shop.token})
    printed = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True, check=True).stdout
    added, _, listed = map(json.loads, printed.splitlines())
    assert added["server"]["error"] is None
    assert [(row["name"], row["configured_by"]) for row in listed["tools"]] == [
        ("cancel_order", ["Desk"]),
        ("find_order", ["Desk"]),
    ]
