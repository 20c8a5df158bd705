"""Sessions on stand-ins that replay what the real CLIs printed."""

import base64
import json

import pytest

from tests.support import code
from tests.support.code import KEYS, SUBSCRIPTION_TOKEN, ask_for, finished, read_session, run_session, start_session
from tests.support.facade import key_with
from tests.support.processes import wait_for


def saying(text):
    return json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})


def test_claude_code_edits_the_checkout(bench, monkeypatch):
    for name in ("ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "STRIPE_SECRET"):
        monkeypatch.setenv(name, "of-the-console")
    bench.cli.will(files={"docs/new.md": "New.\n", "README.md": "Changed.\n"})
    used = len(bench.usage)
    session = run_session(bench, bench.sandbox, "--help $(id) é\n", model=" opus ")

    assert (session["status"], session["runner"], session["model"]) == ("succeeded", "claude_code", "opus")
    assert (session["result"], session["num_turns"], session["input_tokens"]) == ("I added the notes.", 4, 400)
    assert session["total_cost_usd"] > 0
    assert all(line in session["diff"] for line in ("+New.\n", "-A tiny app.\n", "+Changed.\n"))
    calls = [(entry["name"], entry["text"]) for entry in session["transcript"] if entry["kind"] == "call"]
    assert calls == [("Read", "README.md"), ("Bash", "python3 -c 'print(1)'"), ("Write", "docs/new.md")]
    assert [entry["is_error"] for entry in session["transcript"] if entry["kind"] == "result"] == [False, True, False]
    assert len(bench.usage) == used + 1
    assert read_session(bench, session, after=3)["events"] == session["events"][3:]
    assert read_session(bench, session, after=10**30)["events"] == []

    ran = bench.cli.sessions[-1]
    assert (ran["prompt"], ran["cwd"]) == ("--help $(id) é", str(bench.workspace / "app"))
    line = " ".join(ran["arguments"])
    assert line.startswith("-p --output-format stream-json --verbose --permission-mode acceptEdits --no-session-pers")
    assert line.endswith("--strict-mcp-config --permission-prompts none --max-turns 7 --model opus")
    assert "--setting-sources user " in line
    env = ran["env"]
    assert (env["ANTHROPIC_API_KEY"], env["DISABLE_TELEMETRY"]) == (KEYS["claude_code"], "1")
    assert env["CLAUDE_CONFIG_DIR"] == str(bench.workspace / "claude")
    assert env["DATABASE_URL"].startswith(f"sqlite:///{bench.workspace}")
    assert not {"of-the-console", "http://127.0.0.1:1", "postgres.invalid:1", KEYS["codex"]} & set(env.values())


def test_codex_edits_the_checkout(bench):
    session = run_session(bench, bench.sandbox, runner="codex")
    assert (session["status"], session["result"], session["output_tokens"]) == ("succeeded", "I added the notes.", 40)
    assert "+Notes.\n" in session["diff"]
    results = [(entry["text"], entry["is_error"]) for entry in session["transcript"] if entry["kind"] == "result"]
    assert results[:2] == [("A tiny app.\n", False), ("", True)]
    ran = bench.cli.sessions[-1]
    line = " ".join(ran["arguments"])
    assert line.startswith('exec --json --ephemeral --sandbox workspace-write --config approval_policy="never"')
    assert line.endswith("--color never -")
    assert 'trust_level="untrusted"' in line
    assert (ran["env"]["CODEX_API_KEY"], ran["env"]["CODEX_HOME"]) == (KEYS["codex"], str(bench.workspace / "codex"))
    assert "ANTHROPIC_API_KEY" not in ran["env"]
    listed = bench.get(f"/api/sandboxes/{bench.sandbox['id']}/code_sessions").json()
    assert listed["code_sessions"][0]["id"] == session["id"]
    assert [(each["credential_mode"], each["refusal"]) for each in listed["runners"]] == [("api_key", None)] * 2


@pytest.mark.parametrize(
    ("runner", "plan", "cause"),
    [
        ("claude_code", {"replays": "refused"}, "balance is too low"),
        ("codex", {"replays": "refused"}, "balance is too low"),
        ("codex", {"exits": 3, "errors": "No sandbox here"}, "status 3.\nNo sandbox here"),
        ("claude_code", {"ends": False}, "without a result"),
    ],
)
def test_success_needs_both_a_good_ending_and_a_zero_exit(bench, runner, plan, cause):
    bench.cli.will(**plan)
    session = run_session(bench, bench.sandbox, runner=runner)
    assert session["status"] == "failed"
    assert cause in session["error_message"]
    assert "+Notes." in session["diff"]


def test_events_are_live_one_runs_at_a_time_and_a_cancel_ends_all_of_it(bench):
    bench.cli.will(waits=True, leaves_child=True)
    session = start_session(bench, bench.sandbox)
    bench.cli.wait_for_edits()
    live = wait_for(lambda: (found := read_session(bench, session))["transcript"] and found)
    assert (live["status"], live["diff"], live["diff_pending"]) == ("running", None, True)
    second = ask_for(bench, bench.sandbox, runner="codex")
    assert (second.status_code, second.json()["code"]) == (409, "code_session_running")

    cancelled = bench.post(f"{code.path_of(session)}/cancel").json()["code_session"]
    assert (cancelled["status"], cancelled["diff_pending"]) == ("cancelled", True)
    ended = finished(bench, session)
    assert (ended["status"], ended["error_message"]) == ("cancelled", None)
    assert "+Notes." in ended["diff"]
    assert not code.still_runs(bench.cli.sessions[-1])


def test_secrets_show_nowhere(bench):
    key = KEYS["claude_code"]
    secrets = [key, base64.b64encode(key.encode()).decode(), SUBSCRIPTION_TOKEN, KEYS["codex"]]
    leak = " ".join(secrets)
    across_the_cut = "x" * 15_985 + key
    files = {"leak.txt": leak, "copied/.credentials.json": "a-copied-login"}
    bench.cli.will(files=files, prints=[saying(leak), saying(across_the_cut), leak], errors=leak, exits=1)
    session = run_session(bench, bench.sandbox, f"Use {key}")
    shown = json.dumps(session) + (bench.workspace / "logs" / f"claude-{session['id']}.log").read_text()
    assert not [secret for secret in [*secrets, key[:15], "a-copied-login"] if secret in shown]
    assert all("[REDACTED]" in session[field] for field in ("diff", "error_message", "prompt"))


def test_a_key_that_only_reads_runs_sees_none_of_the_code(bench):
    bench.cli.will(files={"private.py": "the_private_code\n"}, says="It now reads the_private_code.")
    session = run_session(bench, bench.sandbox, "Mend the_private_code")
    made = key_with(bench, "runs:read")
    reader = {"Authorization": f"Bearer {made['token']}"}
    assert bench.get(code.path_of(session), headers=reader).status_code == 403
    listed = bench.get(f"/api/sandboxes/{bench.sandbox['id']}/code_sessions", headers=reader)
    assert listed.json()["code_sessions"][0]["status"] == "succeeded"
    assert "the_private_code" not in listed.text


def test_events_and_the_diff_are_bounded(bench):
    odd = [
        '{"type": "assistant", "message": 7, "n": NaN, "text": "\\u0000\\ud800"}',
        '{"a":' * 5000,
        "[1]",
        "x" * 2**23,
    ]
    wide = json.dumps({"type": "user", "all": ["y" * 200] * 5000})
    bench.cli.will(prints=[*odd, wide, *[saying("Again")] * 1100], files={"big.txt": "A line of text.\n" * 40_000})
    session = run_session(bench, bench.sandbox)
    assert (session["status"], len(session["events"]), session["events"][-1]["type"]) == ("succeeded", 1000, "result")
    assert session["dropped_events"] > 100
    assert max(len(json.dumps(event)) for event in session["events"]) < 350_000
    assert "over 8 MB" in json.dumps(session["transcript"])
    assert session["diff_truncated"]
    assert 499_000 < len(session["diff"].encode()) <= 500_000


def test_bad_requests_are_refused(bench):
    before = len(bench.cli.sessions)
    bad = [{"prompt": " \n"}, {"prompt": "x" * 100_001}, {"model": "--bare"}, {"model": "a b"}, {"runner": "cursor"}]
    for fields in bad:
        reply = ask_for(bench, bench.sandbox, **fields)
        assert reply.status_code == 422, fields
        assert next(iter(fields)) in reply.json()["error"]
    path = f"/api/sandboxes/{bench.sandbox['id']}"
    assert bench.get(f"{path}/code_sessions/none").status_code == 404
    assert "sandbox_login" in bench.post(f"{path}/claude_login").json()["error"]
    assert bench.post(f"{path}/code_sessions", json={"prompt": "Hi"}, headers={"Authorization": ""}).status_code == 403
    assert len(bench.cli.sessions) == before
