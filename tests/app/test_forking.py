import subprocess
import sys

import httpx
import pytest

from tests.support.processes import clean_environment, client, free_port, wait_for
from tests.support.sample_trace import sample_trace

PRICED = {"llm.model": "gpt-4o", "gen_ai.usage.input_tokens": 10}
APP = """
import os
from pilothouse import Pilothouse

console = Pilothouse(auth=lambda request: str(os.getpid()))
if os.environ["USED_BEFORE_FORK"]:
    console.start()
application = console.wsgi
"""


@pytest.mark.slow
@pytest.mark.parametrize("used_before_fork", ["", "yes"])
def test_workers_forked_from_a_preloaded_console_share_its_data(tmp_path, database_url, used_before_fork):
    (tmp_path / "preloaded.py").write_text(APP)
    settings = {"PILOTHOUSE_DATABASE_URL": database_url or "", "PILOTHOUSE_SECRET_KEY": "made-up-4242"}
    env = clean_environment(tmp_path / "home", settings | {"USED_BEFORE_FORK": used_before_fork})
    address = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "gunicorn", "--preload", "--workers=2", f"--bind={address}", "preloaded"]
    workers, sent = set(), 0

    def is_up():
        try:
            return http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen(command, cwd=tmp_path, env=env) as gunicorn, client(f"http://{address}") as http:
        try:
            wait_for(is_up)
            while sent < 10 or len(workers) < 2:
                assert sent < 400, "One worker took every request."
                assert http.post("/api/traces", json=sample_trace(**PRICED)).status_code == 202
                assert http.post("/api/api_keys", json={"name": "new"}).status_code == 201
                sent += 1
                workers.add(http.get("/api/console").json()["user"])
            assert len(http.get("/api/api_keys").json()["api_keys"]) == sent
            assert len(http.get("/api/traces", params={"per_page": 500}).json()["traces"]) == sent
        finally:
            gunicorn.terminate()
