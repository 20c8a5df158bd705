"""Stands in for `claude` and `codex`: `coding_cli.py FOLDER NAME ARGUMENTS…`. `tests/support/code.py` drives it.

It replays what the real ones printed, and does what FOLDER/plan.json says.
"""

import json
import os
import signal
import sys
import time
from pathlib import Path

FOLDER, NAME, ARGUMENTS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
PLAN = json.loads((FOLDER / "plan.json").read_text())
CONFIG = Path(os.environ.get("CLAUDE_CONFIG_DIR") or FOLDER / "machine")
CREDENTIALS = CONFIG / ".credentials.json"
URL = "https://claude.com/cai/oauth/authorize?code=true&state=made-up-state"


def note(**more):
    call = {"name": NAME, "arguments": ARGUMENTS, "env": dict(os.environ), "cwd": str(Path.cwd()), "pid": os.getpid()}
    with (FOLDER / "calls.jsonl").open("a") as calls:
        calls.write(json.dumps(call | more) + "\n")


def session():
    if PLAN.get("ignores_term"):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = os.posix_spawnp("sleep", ["sleep", "300"], os.environ, setsid=True) if PLAN.get("leaves_child") else None
    note(prompt=sys.stdin.read(), child=child)
    files = PLAN.get("files", {"NOTES.md": "Notes.\n"})
    recorded = (Path(__file__).with_name("coding_clis") / f"{NAME}-{PLAN.get('replays', 'edits')}.jsonl").read_text()
    recorded = recorded.replace("/checkout", str(Path.cwd())).replace("NOTES.md", next(iter(files), "NOTES.md"))
    *lines, last = recorded.replace("I added the notes.", PLAN.get("says", "I added the notes.")).splitlines()
    print(*lines, *PLAN.get("prints", []), sep="\n", flush=True)
    print(PLAN.get("errors", ""), file=sys.stderr, flush=True)
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if content is None else Path(name).write_text(content)
    (FOLDER / "edited").touch()
    deadline = time.monotonic() + 120
    while PLAN.get("waits") and not (FOLDER / "go").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    if PLAN.get("ends", True):
        print(last)
    return PLAN.get("exits", 0)


def log_in():
    if not sys.stdin.isatty():
        return 2
    print(f"Opening browser to sign in…\nIf the browser didn't open, visit: \x1b]8;;{URL}\x07{URL}\x1b]8;;\x07")
    code = input("Paste code here if prompted > ").strip()
    while "#" not in code:
        print("Invalid code. Please make sure the full code was copied.", file=sys.stderr)
        code = input().strip()
    if code != PLAN["code"]:
        print(f"Login failed: {code} was refused", file=sys.stderr)
        return 1
    CREDENTIALS.write_text(json.dumps({"accessToken": PLAN["token"]}))
    print("Login successful.")
    return 0


def main():
    if "-p" in ARGUMENTS or "exec" in ARGUMENTS:
        return session()
    note()
    if ARGUMENTS == ["--help"]:
        print("" if PLAN.get("is_old") else "--permission-prompts <target>")
    elif ARGUMENTS == ["auth", "login"]:
        return log_in()
    elif ARGUMENTS == ["auth", "logout"]:
        CREDENTIALS.unlink(missing_ok=True)
    elif ARGUMENTS == ["auth", "status", "--json"]:
        method = PLAN.get("method", "claude.ai") if CREDENTIALS.exists() else "none"
        print(json.dumps({"loggedIn": CREDENTIALS.exists(), "authMethod": method, "email": "private@example.com"}))
        return int(not CREDENTIALS.exists())
    else:
        return 2
    return 0


sys.exit(main())
