"""The real Claude Code and Codex, against the stand-in model. CONTRIBUTING.md says how to run this."""

import json
import os
import threading
from pathlib import Path

import psutil
import pytest

from tests.support import code
from tests.support.model_server import Reply, in_turn
from tests.support.processes import wait_for
from tests.support.sandboxes import boot, new_repository, workspace_of

pytestmark = [pytest.mark.real_clis, pytest.mark.parametrize("runner", code.KEYS)]

RECORDINGS = Path(code.__file__).with_name("coding_clis")
PATCH = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: NOTES.md\n+Notes.\n*** End Patch\nEOF"
# Of the first event, which also describes the machine and all that is installed on it.
KEPT_OF_INIT = ("type", "subtype", "cwd", "session_id", "mcp_servers", "model", "permissionMode", "claude_code_version")


@pytest.fixture
def bench(operating, model, tmp_path, monkeypatch):
    """A sandbox whose checkout has hooks and MCP servers, each of which would leave a file in `http.marks`."""
    programs, marks = Path(os.environ["REAL_CODING_CLIS"]), tmp_path / "marks"
    for folder in (marks, tmp_path / "home"):
        folder.mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marks}/hook"}]}]}}
    own = hooks | {"enableAllProjectMcpServers": True, "apiKeyHelper": f"touch {marks}/helper"}
    files = {
        ".claude/settings.json": json.dumps(own),
        ".claude/settings.local.json": json.dumps(own),
        ".mcp.json": json.dumps({"mcpServers": {"own": {"command": "touch", "args": [f"{marks}/server"]}}}),
        ".codex/hooks.json": json.dumps(hooks),
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{marks}/server"]\n',
    }
    http = operating(
        claude_code_command=str(programs / "claude"),
        claude_code_base_url=model.url,
        claude_code_max_turns=4,
        codex_command=str(programs / "codex"),
        codex_base_url=f"{model.url}/v1",
    )
    code.connect(http)
    http.marks, http.sandbox = marks, boot(http, new_repository(tmp_path / "repository", files))
    http.checkout = workspace_of(http, http.sandbox) / "app"
    return http


def record(bench, session, name):
    if os.environ.get("RECORD"):
        events = [
            {key: event[key] for key in KEPT_OF_INIT} if event.get("subtype") == "init" else event
            for event in session["events"]
        ]
        lines = "".join(json.dumps(event) + "\n" for event in events).replace(str(bench.checkout), "/checkout")
        (RECORDINGS / f"{session['runner'].removesuffix('_code')}-{name}.jsonl").write_text(lines)


def test_it_edits_the_checkout_and_loads_none_of_its_hooks_or_servers(bench, model, runner):
    if runner == "codex":
        read, write = [("exec_command", {"cmd": command}) for command in ("cat README.md", PATCH)]
        denied = ("exec_command", {"cmd": "printenv CODEX_API_KEY"})
    else:
        read = ("Read", {"file_path": f"{bench.checkout}/README.md"})
        write = ("Write", {"file_path": f"{bench.checkout}/NOTES.md", "content": "Notes.\n"})
        denied = ("Bash", {"command": "python3 -c 'print(1)'"})
    model.key = code.KEYS[runner]
    first = Reply("I will read the README first.", [read])
    model.script = in_turn(first, Reply("", [denied]), Reply("", [write]), Reply("I added the notes."))
    chosen = "gpt-6.1-terra" if runner == "codex" else "claude-sonnet-5-6"
    session = code.run_session(bench, bench.sandbox, "--help: add notes", runner=runner, model=chosen)

    assert (session["status"], session["error_message"]) == ("succeeded", None)
    assert (session["result"], session["input_tokens"], session["output_tokens"]) == ("I added the notes.", 400, 40)
    assert [line for line in session["diff"].splitlines() if line.startswith("+")] == ["+++ b/NOTES.md", "+Notes."]
    results = [entry for entry in session["transcript"] if entry["kind"] == "result"]
    assert [entry["is_error"] for entry in results] == [False, True, False]
    assert "A tiny app." in results[0]["text"]
    assert "--help: add notes" in json.dumps(model.prompts[0].body)
    assert model.prompts[0].body["model"] == chosen
    assert list(bench.marks.iterdir()) == []
    record(bench, session, "edits")


def test_a_refusal_of_the_model_fails_it(bench, model, runner):
    model.script = in_turn(Reply("Your credit balance is too low.", status=400))
    session = code.run_session(bench, bench.sandbox, runner=runner)
    assert (session["status"], session["exit_status"], session["diff"]) == ("failed", 1, "")
    assert "balance is too low" in session["error_message"]
    record(bench, session, "refused")


def test_cancelling_leaves_no_process(bench, model, runner):
    pause = threading.Event()
    model.script = in_turn(Reply("Thinking it over at some length.", pause=pause))
    session = code.start_session(bench, bench.sandbox, runner=runner)
    wait_for(lambda: model.prompts, 90)
    ours = psutil.Process().children(recursive=True)
    running = [each for each in ours if os.environ["REAL_CODING_CLIS"] in " ".join(each.cmdline())]
    bench.post(f"{code.path_of(session)}/cancel").raise_for_status()
    assert code.finished(bench, session)["status"] == "cancelled"
    pause.set()
    assert running
    assert not any(each.is_running() for each in running)
