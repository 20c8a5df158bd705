"""The examples in docs/data.md, run in order as they stand."""

import json
import re
import shlex
import subprocess

import pytest

from tests.support.processes import PILOTHOUSE, REPOSITORY
from tests.support.spans import listed, send, simple


@pytest.mark.slow
def test_the_examples_do_what_the_page_says(serve, tmp_path):
    import pyarrow.parquet

    server, kept = serve(), simple(error="Down")
    with server.client() as http:
        send(http, kept, simple(ago=40 * 86_400), simple(attributes={"user.id": "customer-42"}))
        refused = server.run("data", "erase", "customer-42", "--url", server.url)
        assert (refused.returncode, "This deletes 1 trace, for good. Add --yes" in refused.stderr) == (2, True)
        mistyped = server.run("data", "compact", "--data-dir", tmp_path / "elsewhere")
        assert (mistyped.returncode, "There is no console at" in mistyped.stderr) == (1, True)
        examples = "".join(re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/data.md").read_text(), re.DOTALL))
        script = f'pilothouse() {{ {shlex.join(PILOTHOUSE)} "$@"; }}\n{examples}'
        env = server.env | {"PILOTHOUSE_URL": server.url}
        done = subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert listed(http) == [kept.id]
    for line in ("Write to [REDACTED:email] about [REDACTED]", "This would delete 1 trace.", "Deleted 1 trace."):
        assert line in done.stdout
    assert json.loads((tmp_path / "failures.jsonl").read_text())["trace_id"] == kept.id
    assert pyarrow.parquet.read_table(tmp_path / "week.parquet")["trace_id"].to_pylist() == [kept.id]
