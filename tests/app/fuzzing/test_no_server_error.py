"""Schemathesis against every route. FUZZ_FLAGS replaces the seeded, short search with one of your own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from pilothouse.access.grants import SCOPES
from pilothouse.access.hooks import Hooks, Members
from pilothouse.access.platform import open_platform
from pilothouse.core.settings import Settings
from tests.app.routes import fill
from tests.support.processes import clean_environment
from tests.support.tenants import SECRET_KEY

FLAGS = shlex.split(os.environ.get("FUZZ_FLAGS", "--phases fuzzing --max-examples 5 --seed 1"))
# The event stream never ends, and takes what its poll takes. What deletes goes last, so the rest finds its records.
DELETES = "^DELETE |/api/data/"
KEEPING = ["--exclude-name-regex", DELETES, "--exclude-path", "/api/events"]
DELETING = ["--include-name-regex", DELETES]


@pytest.mark.slow
def test_no_request_gets_a_5xx(serve, database_url, model, tmp_path):
    env = {"PILOTHOUSE_DATABASE_URL": database_url or "", "PILOTHOUSE_SECRET_KEY": SECRET_KEY}
    server = serve("--app", "tests.app.fuzzing.sealed", env=env | {"OPEN_PORTS": urlsplit(model.url).port})
    key = server.run("keys", "create", "--name", "fuzzer", "--scopes", ",".join(SCOPES)).stdout.strip()
    settings = Settings(data_dir=server.data_dir, database_url=database_url, secret_key=SECRET_KEY)
    with server.client(key) as http:
        http.platform = open_platform(settings, Hooks(auth=Members()))
        ids = fill(http, model)
        http.platform.close()
    own = {"RECORD_IDS": json.dumps(ids), "SCHEMATHESIS_HOOKS": "tests.app.fuzzing.hooks"}
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *FLAGS]
    command += ["--checks", "not_a_server_error", "--header", f"Authorization: Bearer {key}", "--no-shrink"]
    command += ["--suppress-health-check", "all", "--generation-database", "none", "--request-timeout", "60"]
    for chosen in (KEEPING, DELETING):
        done = subprocess.run(
            [*command, *chosen], env=clean_environment(tmp_path, own), cwd=tmp_path, capture_output=True, text=True
        )
        print(done.stdout, done.stderr)
        assert done.returncode == 0, server.output
