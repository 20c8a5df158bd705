import json
import subprocess
from contextlib import contextmanager

import pytest
from rich.cells import cell_len

from pilothouse.cli.client import Client
from pilothouse.cli.credentials import Credentials
from pilothouse.cli.traces import importing, tail
from tests.support.processes import PILOTHOUSE, wait_for
from tests.support.sample_trace import sample_trace
from tests.support.terminal import on_terminal

HOSTILE = "\x1b[2J[bold]\x9b\u202e 注文はどこですか" * 8


def send(http, id=None, spans=slice(None), began=None, said="Where is it?", **fields):
    body = sample_trace(id, **fields, **{"prompt.input.messages": json.dumps([{"role": "user", "content": said}])})
    [trace] = body["traces"]
    trace["spans"] = [span | ({"start_time": began} if began else {}) for span in trace["spans"][spans]]
    http.post("/api/traces", json=body).raise_for_status()
    return trace["trace_id"]


def listed(cli, *arguments):
    return [row["trace_id"] for row in json.loads(cli("--json", "traces", "list", *arguments).stdout)["traces"]]


def test_list_filters_and_pages(logged_in, api):
    cli, old = logged_in, send(api, began="2020-01-01T00:00:00Z", agent="Front Desk", said="an old refund")
    api.post("/api/traces", json={"traces": [sample_trace(service="shop")["traces"][0] for _ in range(520)]})
    assert [len(set(listed(cli, "--limit", 600, *more))) for more in ([], ["--since", "6H"])] == [521, 520]
    assert listed(cli, "-q", "refund") == listed(cli, "--service", "library") == [old]
    [observed] = wait_for(lambda: api.get("/api/agents?q=front").json()["agents"])
    assert listed(cli, "--agent", "front desk") == listed(cli, "--agent", observed["slug"]) == [old]
    assert listed(cli, "--status", "error") == []
    assert cli("traces", "list", "--since", "soon").returncode == 2


def test_control_characters_are_text(logged_in, api):
    id = send(api, said=HOSTILE, agent="a\x1b]0;title\x07")
    for arguments in (["list"], ["get", id[:8]]):
        shown = logged_in("traces", *arguments).stdout
        assert "\\x1b[2J[bold]\\x9b\\u202e" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert logged_in("traces", "get", "facets").returncode == logged_in("traces", "get", "../agents").returncode == 1


@pytest.mark.slow
@pytest.mark.parametrize("columns", [40, 80, 160])
def test_lists_and_waterfalls_fit_the_terminal(api, api_env, columns):
    id = send(api, said=HOSTILE, agent="受付" * 30)
    for arguments in (["list"], ["get", id]):
        code, screen = on_terminal("traces", *arguments, env=api_env, columns=columns)
        assert (code, "\x1b" in screen) == (0, False)
        assert columns - 12 < max(map(cell_len, screen.splitlines())) <= columns
    assert sum("━" in line for line in screen.splitlines()) == 2


def test_an_export_imports_as_the_same_traces(logged_in, api, new_tenant, tmp_path, monkeypatch):
    cli, other, file = logged_in, new_tenant(), tmp_path / "out/traces.json"
    ids = [send(api), send(api, "not-hex-at-all"), send(api)]
    assert cli("-o", file, "traces", "export", ids[0][:8], ids[1]).returncode == 0
    assert cli("traces", "export", "unknown-id", "-o", file).returncode == 1
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(importing, "BATCH_BYTES", 1)
    for _ in range(2):
        assert cli("traces", "import", file, API_KEY=other.key).stdout == "Imported 2 traces.\n"
    rows = other.get("/api/traces").json()["traces"]
    assert [(row["agent"], row["span_count"], row["input_preview"]) for row in rows] == [
        ("Loans", 2, "Where is it?")
    ] * 2
    assert {row["trace_id"] for row in rows} == set(ids[:2])


def test_a_bad_file_is_refused_whole(logged_in, api):
    good = json.dumps(sample_trace())
    for text in (f"{good}\n{good[:-9]}", f'{good}\n{{"trace": {{}}}}', "", "[" * 100_000):
        assert logged_in("traces", "import", "-", stdin=text.encode()).returncode == 2
    assert listed(logged_in) == []
    done = logged_in("traces", "import", "-", stdin=b'{"traces": [{"spans": []}]}')
    assert (done.returncode, "trace_id" in done.stderr) == (1, True)


def test_arrivals_come_once_whenever_they_began(any_api, new_tenant):
    def after(place, **filters):
        page = any_api.get("/api/traces/arrivals", params={"after": place, **filters}).json()
        return {row["trace_id"] for row in page["traces"]}, page["last"], page["more"]

    deleted = send(any_api)
    place = any_api.get("/api/traces/arrivals").json()["last"]
    any_api.delete(f"/api/traces/{deleted}").raise_for_status()
    old = send(any_api, began="2020-01-01T00:00:00Z", agent="Old")
    send(new_tenant(any_api.database))
    sent = {old, *(send(any_api) for _ in range(21))}
    assert after(place, agent="Old")[0] == {old}
    first, place, more = after(place)
    second, place, no_more = after(place)
    assert (first | second, first & second, more, no_more, after(place)[0]) == (sent, set(), True, False, set())


def test_a_trace_with_no_root_shows_after_a_quiet_while(api, monkeypatch):
    monkeypatch.setattr(tail, "QUIET_SECONDS", 0)
    monkeypatch.setattr(tail, "PAUSE_SECONDS", 0)
    following = tail.Tail(Client(Credentials(api.server.url, api.key)), {}).follow(None)
    id = send(api, spans=slice(1, 2))
    shown = [next(following)]
    send(api, id)
    shown.append(next(following))
    assert [(row["trace_id"], row["complete"]) for row in shown] == [(id, False), (id, True)]


def test_a_tail_searches_each_trace_as_it_ends(any_api, monkeypatch):
    monkeypatch.setattr(tail, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(tail, "IDS_PER_CALL", 2)
    following = tail.Tail(Client(Credentials(any_api.server.url, any_api.key)), {"q": "refund*"}).follow(None)
    late = send(any_api, spans=slice(1, 2), said="Refunds?")
    send(any_api)
    wanted = {send(any_api, said="A refund"), send(any_api, said="Refund it", began="2020-01-01T00:00:00Z")}
    assert {next(following)["trace_id"] for _ in wanted} == wanted
    send(any_api)
    send(any_api, late, said="Refunds?")
    assert next(following)["trace_id"] == late


@contextmanager
def tailing(env, folder, *arguments):
    out, remarks = folder / "out", folder / "remarks"
    with out.open("w") as stdout, remarks.open("w") as stderr:
        process = subprocess.Popen([*PILOTHOUSE, "traces", "tail", *arguments], env=env, stdout=stdout, stderr=stderr)
    try:
        wait_for(lambda: "Following" in remarks.read_text())
        yield lambda: [json.loads(line)["trace_id"] for line in out.read_text().splitlines()], remarks.read_text
    finally:
        process.terminate()
        assert process.wait(20) == 0


@pytest.mark.slow
def test_a_tail_misses_and_repeats_nothing_across_a_restart(serve, tmp_path):
    server = serve()
    with server.client() as http:
        sent = [send(http)]
        with tailing(server.env, tmp_path, "--json", "--since", "1h") as (shown, remarks):
            sent += [send(http, spans=slice(1, 2)), send(http, spans=slice(1), began="2020-01-01T00:00:00Z")]
            wait_for(lambda: len(shown()) == 2)
            server.kill()
            wait_for(lambda: "Lost the console" in remarks())
            server.restart()
            for id in sent[1:]:
                send(http, id)
            burst = [sample_trace()["traces"][0] for _ in range(1200)]
            http.post("/api/traces", json={"traces": burst})
            sent += [trace["trace_id"] for trace in burst]
            wait_for(lambda: len(shown()) >= len(sent))
            sent.append(send(http))
            wait_for(lambda: sent[-1] in shown())
            assert sorted(shown()) == sorted(sent)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["list", "export", "list --json"])
def test_a_closed_pipe_is_quiet(api, api_env, command):
    send(api, said="word " * 5000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PILOTHOUSE, "traces", *command.split()], env=api_env, **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
