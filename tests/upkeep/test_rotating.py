"""After a rotation the new key opens everything, and the old one nothing."""

import pytest

from pilothouse import PilothouseError
from pilothouse.access import sealing
from pilothouse.upkeep import rotating
from pilothouse.upkeep.rotating import rotate_key
from tests.support.agents import agent_named, answer, calling, run, settled
from tests.support.backups import every_row, fill_every_table, opened, place
from tests.support.processes import wait_for
from tests.support.sample_trace import sample_trace
from tests.support.tenants import SECRET_KEY

NEW_KEY, VALUE = "made-up-new-secret-key-8842", "made-up-provider-key-5521"
slow = pytest.mark.slow


def sealed_values(platform):
    rows = [row for table in every_row(platform).values() for row in table if row["tenant_id"]]
    return [(name, value) for row in rows for name, value in row.items() if name.startswith("sealed")]


@pytest.mark.parametrize("database_url", ["sqlite", pytest.param("postgres", marks=slow)], indirect=True)
def test_every_sealed_value_moves_and_a_server_with_the_old_key_stops(tmp_path, database_url):
    with opened(place(tmp_path, database_url)) as old:
        fill_every_table(old)
        for key, said in ((None, "must come from you"), ("short", "at least 16"), (SECRET_KEY, "the one in use")):
            with pytest.raises(PilothouseError, match=said):
                rotate_key(old, key)
        count = rotate_key(old, NEW_KEY)
        late = old.vault.seal(b"a page of a journal", b"its run")
        with pytest.raises(PilothouseError, match="has been rotated"), old.database.write("default") as session:
            old.vault.put(session, "provider", VALUE)
        with pytest.raises(PilothouseError, match="has been rotated"), old.database.across_tenants(write=True):
            pass
    with pytest.raises(PilothouseError, match="secret key is not"), opened(place(tmp_path, database_url)):
        pass
    with opened(place(tmp_path, database_url, secret_key=NEW_KEY)) as new:
        assert len(sealed_values(new)) == count >= 8
        for name, value in sealed_values(new):
            assert new.vault.unseal(value, b"") == name.encode()
            assert sealing.own_key_of(value, [old.master_key.derive("vault")]) is None
        assert new.vault.unseal(late, b"its run") == b"a page of a journal"


@slow
@pytest.mark.parametrize("step", ["stage_key", "unlock"])
def test_a_crash_before_or_after_the_commit_loses_nothing(tmp_path, monkeypatch, step):
    settings, real = place(tmp_path, secret_key=None), getattr(rotating, step)

    def crash(*arguments):
        if step == "stage_key":
            real(*arguments)
        raise KeyboardInterrupt

    with opened(settings) as platform, monkeypatch.context() as patch:
        with platform.database.write("default") as session:
            for number in range(250):
                platform.vault.put(session, f"provider-{number}", VALUE)
        first = (tmp_path / "secret_key").read_text()
        patch.setattr(rotating, step, crash)
        with pytest.raises(KeyboardInterrupt):
            rotate_key(platform, None)
    with opened(settings) as platform:
        assert ((tmp_path / "secret_key").read_text() == first) == (step == "stage_key")
        assert rotate_key(platform, None) == 250
    with opened(settings) as platform, platform.database.read("default") as session:
        assert {platform.vault.get(session, name) for name in platform.vault.names(session, "")} == {VALUE}


@slow
def test_a_run_that_paused_before_the_rotation_goes_on_after_it(serve, model, tmp_path):
    model.script = calling(("refund", {}))
    server = serve("--app", "tests.runs.shop_app:console", env={**model.environment, "NOTES": tmp_path})
    scopes = "runs:read,traces:write,workflows:run,approvals:write"
    with server.client(server.run("keys", "create", "--name", "all", "--scopes", scopes).stdout.strip()) as http:
        with opened(place(server.data_dir, secret_key=None)) as platform, platform.database.write("default") as session:
            platform.vault.put(session, "provider", VALUE)
        paused = run(http, agent_named(http, "Configured"))
        done = server.run("rotate-key")
        assert "under the new key" in done.stdout, done.stderr
        wait_for(lambda: "has been rotated" in http.post("/api/traces", json=sample_trace()).text)
        assert answer(http, paused["input_requests"][0]).status_code == 503
        assert http.get("/healthz?ready=true").status_code == 503
        server.restart()
        answer(http, paused["input_requests"][0]).raise_for_status()
        assert settled(http, paused)["output"] == "did refund"
