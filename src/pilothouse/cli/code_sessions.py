"""`pilothouse code`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import Client, connect, patiently, segment
from pilothouse.cli.exits import CommandError, treat_sigterm_as_ctrl_c
from pilothouse.cli.inputs import ask
from pilothouse.cli.options import AsJson, Profile, SandboxId, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible, write_pieces

commands = Typer(help="Let Claude Code or Codex edit a sandbox's checkout.", no_args_is_help=True)

SessionId = Annotated[str, Argument(metavar="SESSION")]
Model = Annotated[str | None, Option(help="An alias or a full id. Default: the coding agent's own.")]
POLL_SECONDS = 0.25
COLOURS = {"succeeded": "green", "failed": "red", "cancelled": "dim"}


class Runner(StrEnum):
    claude_code = "claude_code"
    codex = "codex"


@commands.command("connect")
def connect_(runner: Runner, url: Url = None, profile: Profile = None) -> None:
    """Save a coding agent's API key, which is asked for or read from standard input."""
    key = ask("API key", hidden=True)
    with connect(url, None, profile) as client:
        saved = client.post("/api/provider_keys", {"provider": runner, "credential": key})["provider_key"]
    remark(f"{saved['label']} is connected with {saved['hint']}.")


@commands.command()
def run(
    sandbox_id: SandboxId,
    prompt: Annotated[str, Argument(help="What to do, or - to read it from standard input.")],
    runner: Runner = Runner.claude_code,
    model: Model = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Run a session, show each step, and print the checkout's diff. Ctrl-C cancels it."""
    new = {"prompt": ask("Prompt") if prompt == "-" else prompt, "runner": runner, "model": model}
    with connect(url, None, profile) as client, started(client, sandbox_id, new) as session:
        _show(client, path_of(session), as_json)


@commands.command()
def show(
    sandbox_id: SandboxId, session_id: SessionId, as_json: AsJson = False, url: Url = None, profile: Profile = None
) -> None:
    """Show a session's steps until it ends, and print its diff."""
    with connect(url, None, profile) as client:
        _show(client, _path(sandbox_id, session_id), as_json)


@commands.command("list")
def list_(sandbox_id: SandboxId, as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """List a sandbox's sessions, newest first."""
    with connect(url, None, profile) as client:
        client.act_as_operator()
        listed = client.get(_path(sandbox_id))
    if as_json:
        return print_json(listed)
    return print_table(["Id", "Status", "Runner", "Model", "Started", "Prompt"], map(_row, listed["code_sessions"]))


@commands.command()
def cancel(sandbox_id: SandboxId, session_id: SessionId, url: Url = None, profile: Profile = None) -> None:
    """Cancel a session. What it has changed stays in the checkout."""
    with connect(url, None, profile) as client:
        status = client.post(f"{_path(sandbox_id, session_id)}/cancel")["code_session"]["status"]
    remark("Cancelled." if status == "cancelled" else f"It had already {status}.")


@contextmanager
def started(client: Client, sandbox_id: str, new: dict[str, Any]) -> Iterator[Any]:
    """A new session, which Ctrl-C cancels for as long as this is open."""
    treat_sigterm_as_ctrl_c()
    session = client.post(_path(sandbox_id), new)["code_session"]
    try:
        yield session
    except KeyboardInterrupt:
        with suppress(CommandError):
            client.post(f"{path_of(session)}/cancel")
            remark("Cancelled.")
        raise


def path_of(session: Any) -> str:
    return _path(session["sandbox_id"], session["id"])


def print_diff(session: Any) -> None:
    write_pieces([session["diff"] or ""], None)
    if session["diff_error"] or session["diff_truncated"]:
        remark(session["diff_error"] or "The diff is cut at 500 KB.")


def _path(sandbox_id: str, session_id: str | None = None) -> str:
    return f"/api/sandboxes/{segment(sandbox_id)}/code_sessions" + (f"/{segment(session_id)}" if session_id else "")


def _show(client: Client, path: str, as_json: bool) -> None:
    session = follow_session(client, path)
    if as_json:
        print_json(client.get(path))
    else:
        print_diff(session)
    if session["status"] != "succeeded":
        raise CommandError(" ".join((session["error_message"] or "The session was cancelled.").split()))
    figures = [("num_turns", "{} turns"), ("output_tokens", "{:,} tokens out"), ("total_cost_usd", "${:.4f}")]
    known = [form.format(session[name]) for name, form in figures if session[name] is not None]
    remark(", ".join([f"Succeeded in {(session['duration_ms'] or 0) / 1000:.1f} s", *known]) + ".")


def follow_session(client: Client, path: str) -> Any:
    """Shows each step on standard error, and gives the session once it has ended."""
    after, shown_calls = 0, set()
    while True:
        session = patiently(partial(client.get, path, after=after), attempts=5)["code_session"]
        for entry in session["transcript"]:
            if entry["kind"] == "call" and entry["call_id"] not in shown_calls:
                shown_calls.add(entry["call_id"])
                remark(f"> {entry['name']} {entry['text'][:200]}")
            elif entry["kind"] == "result" and entry["is_error"]:
                remark(f"  failed: {entry['text'][:200]}")
            elif entry["kind"] in ("text", "notice"):
                print(visible(entry["text"], keep="\n\t"), file=sys.stderr)
        if not session["diff_pending"]:
            return session
        after = session["event_count"]
        time.sleep(POLL_SECONDS)


def _row(session: Any) -> list[Cell]:
    status = (session["status"], COLOURS.get(session["status"], "yellow"))
    prompt = " ".join((session["prompt"] or "").split())
    return [session["id"], status, session["runner"], session["model"] or "", moment(session["created_at"]), prompt]
