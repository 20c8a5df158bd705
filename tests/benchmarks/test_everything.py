import json
import subprocess
import sys

import pytest

from tests.support.processes import REPOSITORY, clean_environment


@pytest.mark.slow
def test_every_door_is_timed_or_excused(tmp_path):
    figures = tmp_path / "figures.json"
    command = [sys.executable, "-m", "benchmarks.everything", "--scale", "2", "--rounds", "0", "--json", figures]
    env = clean_environment(tmp_path / "home")
    done = subprocess.run(command, cwd=REPOSITORY, env=env, capture_output=True, text=True, timeout=1200, check=False)
    assert done.returncode == 0, done.stdout.rpartition("\n\n")[2] + done.stderr

    timed = json.loads(figures.read_text())["large"]["timed"]
    # Through the trace store's own cursors, and through SQLAlchemy from each door.
    for label in ("http GET /api/traces", "http GET /api/runs", "mcp agents_list", "cli keys list", "page /projects"):
        assert timed[label]["samples"][0]["queries"] > 0, label
