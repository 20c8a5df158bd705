import json
import stat

import pytest

from tests.support.processes import clean_environment, free_port, run_pilothouse
from tests.support.sample_trace import sample_trace
from tests.support.terminal import on_terminal


@pytest.fixture
def saved(tmp_path):
    return tmp_path / "config/pilothouse/credentials.yml"


def new_key(api, *scopes):
    return api.post("/api/api_keys", json={"name": "narrow", "scopes": scopes}).json()["api_key"]["token"]


def test_a_login_is_private_and_ends_with_logout(cli, api, saved):
    done = cli("--url", f"{api.server.url}/", "login", stdin=f"\ufeff{api.key}\r\n".encode())
    assert done.returncode == 0
    assert [stat.S_IMODE(path.stat().st_mode) for path in (saved, saved.parent)] == [0o600, 0o700]
    assert list(saved.parent.iterdir()) == [saved]
    status = cli("--json", "status").stdout
    assert json.loads(status)["key"] == {"name": "tests"}
    assert api.key not in done.stdout + status + cli("status").stdout
    assert cli("logout").returncode == 0
    assert api.key not in saved.read_text()
    assert cli("status", "--url", api.server.url).returncode == 3


def test_a_refused_or_missing_key_is_not_saved(cli, api, saved):
    login = ("login", "--url", api.server.url)
    assert cli(*login, "--key", "ph_wrong").returncode == 1
    assert cli(*login, "--key", api.key, "--ingest-key", new_key(api, "traces:read")).returncode == 1
    assert cli(*login).returncode == cli(*login, "--no-verify").returncode == 3
    assert cli("login", "--url", "http://console.test", "--key", "k", "--no-verify").returncode == 2
    assert not saved.exists()
    assert cli(*login, "--key", "ph_wrong", "--no-verify").returncode == 0


def test_a_saved_key_goes_only_to_its_own_address(logged_in, api):
    other_name = api.server.url.replace("127.0.0.1", "localhost")
    assert logged_in("agents", "list", "--url", other_name).returncode == 3
    assert logged_in("agents", "list", URL=other_name).returncode == 3
    assert logged_in("agents", "list", URL=api.server.url.upper() + "/").returncode == 0


def test_profiles_and_what_overrides_them(logged_in, api, new_tenant):
    cli, other = logged_in, new_tenant()
    other.post("/api/traces", json=sample_trace(agent="Elsewhere"))
    cli("login", "--url", api.server.url, "--profile", "no", stdin=other.key.encode())
    assert "Elsewhere" not in cli("traces", "list").stdout
    for arguments in ("--profile no traces list", "traces --profile=no list", "traces list --profile no"):
        assert "Elsewhere" in cli(*arguments.split()).stdout
    assert "Elsewhere" in cli("traces", "list", PROFILE="no").stdout
    assert "Elsewhere" in cli("traces", "list", API_KEY=other.key).stdout
    assert cli("evals", "list", "--profile", "typo").returncode == 3
    assert json.loads(cli("logout", "--url", api.server.url, "--json").stdout) == {"forgotten": ["default", "no"]}


def test_the_ingest_key_is_checked_and_used(cli, api):
    reader, sender = new_key(api, "traces:read"), new_key(api, "traces:write")
    cli("login", "--url", api.server.url, "--key", reader)
    done = cli("status")
    assert (done.returncode, "may not send" in done.stdout) == (0, True)
    assert cli("status", INGEST_KEY="ph_wrong").returncode == 1
    assert json.loads(cli("status", "--json", INGEST_KEY=sender).stdout)["ingest"]["ok"]
    assert api.get("/api/ingest_status").json() == {"has_traces": False, "last_refusal": None}
    file = json.dumps(sample_trace()).encode()
    assert [cli("traces", "import", "-", stdin=file, INGEST_KEY=key).returncode for key in ("", sender)] == [1, 0]


@pytest.mark.parametrize("text", ["default:\n  api_key: [ph_secret\n", "- ph_secret\n"])
def test_a_broken_file_is_named_and_left_alone(cli, saved, text):
    saved.parent.mkdir(parents=True)
    saved.write_text(text)
    done = cli("login", "--key", "k", "--no-verify")
    assert (done.returncode, saved.read_text()) == (2, text)
    assert str(saved) in done.stderr
    assert "ph_secret" not in done.stderr


@pytest.mark.parametrize("command", ["status", "traces list", "traces export", "requests decline 1", "agents list"])
def test_an_unreachable_console_is_one_line(cli, command):
    done = cli(*command.split(), "--url", f"http://127.0.0.1:{free_port()}")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith("Error: Cannot reach a console")


@pytest.mark.slow
def test_a_typed_key_is_not_shown_and_its_profile_completes(api, tmp_path):
    env = clean_environment(tmp_path)
    login = ("login", "--url", api.server.url, "--profile", "staging")
    code, screen = on_terminal(*login, env=env, typing=("API key for", api.key))
    assert (code, "Logged in" in screen, api.key in screen) == (0, True, False)
    for words, expected in (("traces ta", "tail"), ("traces list --profile st", "staging")):
        asking = {"COMP_WORDS": f"pilothouse {words}", "COMP_CWORD": str(len(words.split()))}
        assert run_pilothouse(env=env | asking | {"_PILOTHOUSE_COMPLETE": "complete_bash"}).stdout.split() == [expected]


@pytest.mark.slow
def test_a_local_console_that_refuses_gets_the_operator_token(cli, serve, tmp_path):
    server = serve(env={"PILOTHOUSE_INGEST_API_KEY": "made-up-ingest-key"})
    send = {"stdin": json.dumps(sample_trace()).encode(), "PORT": server.port}
    assert cli("traces", "import", "-", **send, DATA_DIR=tmp_path).returncode == 3
    assert cli("traces", "import", "-", **send, DATA_DIR=server.data_dir).returncode == 0
