"""The disk is a small tmpfs that only the drill's own processes can see, and that goes with them."""

import json
import subprocess
import sys

import pytest

from tests.support.processes import clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="It needs Linux's namespaces.")]

# Not root in there, which PostgreSQL would refuse, yet able to mount.
OWN_MOUNTS = ["unshare", "--user", "--map-user=1000", "--map-group=1000", "--keep-caps", "--mount"]


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_a_full_disk_refuses_clearly_and_recovers_without_a_restart(tmp_path, report, database):
    command = [*OWN_MOUNTS, sys.executable, "-m", "tests.drills.full_disk", tmp_path, database]
    done = subprocess.run(
        command, env=clean_environment(tmp_path / "home"), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    report(json.loads(done.stdout))
