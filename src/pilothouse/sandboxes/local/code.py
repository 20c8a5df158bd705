"""Runs Claude Code or Codex in a checkout, and passes on what it prints."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from subprocess import PIPE
from typing import IO, Any, cast

from pilothouse.access.scrubber import Scrubber
from pilothouse.agents.providers.coding import base_url_of
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.code.backend import CodeOutcome, CodeRequest, OnEvent
from pilothouse.sandboxes.code.recording import scrub_code_text
from pilothouse.sandboxes.databases.providing import provided_variables
from pilothouse.sandboxes.guest.environment import guest_variables
from pilothouse.sandboxes.local import coding_clis, login, processes
from pilothouse.sandboxes.local.environment import sanitized_environment
from pilothouse.sandboxes.local.state import Terminated, read_state
from pilothouse.sandboxes.local.workspace import Workspace

LONGEST_LINE = 8 * 2**20
KEPT_ERRORS, QUOTED_ERRORS = 64 * 1024, 1500
DRAIN_SECONDS = 30
NAMES_A_DATABASE = re.compile(
    r"(\w+_)?(DATABASE|DB|POSTGRES)[_=]|PG|DJANGO_SETTINGS_MODULE=|\w+=(sqlite|postgres|mysql)[\w+]*://"
)
TOO_LONG = b"A line of over 8 MB was left out.\n"
LOGGED_OUT = "The Claude login in this sandbox is no longer valid. Sign in again."


def run(
    settings: Settings, workspace: Workspace, scrubber: Scrubber, request: CodeRequest, on_event: OnEvent
) -> CodeOutcome:
    try:
        if request.runner == "codex":
            argv = coding_clis.codex_arguments(settings, workspace, request)
        else:
            argv = coding_clis.claude_arguments(settings, request)
        if request.credential_mode == "sandbox_login" and not login.confirm(settings, workspace):
            return CodeOutcome(None, LOGGED_OUT)
        env = _environment(settings, workspace, request)
        if request.is_cancelled():
            return CodeOutcome(None)
        process = processes.spawn(workspace, _name(request.id), argv, env, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except Terminated:
        return CodeOutcome(None, "Its sandbox was stopped.")
    except (coding_clis.NotInstalled, OSError) as error:
        return CodeOutcome(None, str(error))
    errors = bytearray()
    pipes = [
        threading.Thread(target=_write, args=(process.stdin, request.prompt), daemon=True),
        threading.Thread(target=_pass_on, args=(process.stdout, on_event), daemon=True),
        threading.Thread(target=_keep_end, args=(process.stderr, errors), daemon=True),
    ]
    for pipe in pipes:
        pipe.start()
    exit_status = process.wait()
    cancel(workspace, request.id)  # What it left running would go on editing, and hold the pipes open.
    for pipe in pipes:
        pipe.join(DRAIN_SECONDS)
    log = scrub_code_text(scrubber, errors.decode(errors="replace"))
    with suppress(FileNotFoundError):
        (workspace.logs / f"{request.runner.removesuffix('_code')}-{request.id}.log").write_text(log, encoding="utf-8")
    return CodeOutcome(exit_status, log[-QUOTED_ERRORS:].strip())


def cancel(workspace: Workspace, code_session_id: str) -> bool:
    return processes.stop(workspace, _name(code_session_id))


def _name(code_session_id: str) -> str:
    return f"code-{code_session_id}"


def _environment(settings: Settings, workspace: Workspace, request: CodeRequest) -> dict[str, str]:
    env, given = sanitized_environment(), read_state(workspace).variables
    # The rest of the checkout's `env` could send the key elsewhere, by a base URL or a proxy.
    chosen = {name: value for name, value in given.items() if NAMES_A_DATABASE.match(f"{name}={value}")}
    env |= guest_variables(workspace, env) | chosen | provided_variables(workspace)
    if request.runner == "codex":
        return env | request.environment | {"CODEX_HOME": str(coding_clis.emptied(workspace.path / "codex"))}
    if request.credential_mode == "sandbox_login":
        return coding_clis.subscription_environment(workspace, env)
    if request.credential_mode == "api_key":
        is_taken = settings.claude_code_auth == "sandbox_login" or login.status(workspace).status != "disconnected"
        env["CLAUDE_CONFIG_DIR"] = str(coding_clis.emptied(workspace.path / ("claude-api" if is_taken else "claude")))
        if settings.claude_code_base_url:
            env["ANTHROPIC_BASE_URL"] = base_url_of(settings, "claude_code")
    return env | request.environment | coding_clis.QUIET


def _write(pipe: IO[bytes], prompt: str) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(prompt.encode())


def _pass_on(pipe: IO[bytes], on_event: OnEvent) -> None:
    for line in _lines(pipe):
        if text := line.decode(errors="replace").strip():
            on_event(_event(text))


def _event(line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if line.startswith("{"):
            return cast(dict[str, Any], json.loads(line))
    return {"type": "raw", "text": line}


def _keep_end(pipe: IO[bytes], kept: bytearray) -> None:
    """In whole lines, as the end of a secret would not be found."""
    for line in _lines(pipe):
        kept += line
        if len(kept) > 2 * KEPT_ERRORS:
            del kept[: kept.rfind(b"\n", 0, len(kept) - KEPT_ERRORS) + 1]


def _lines(pipe: IO[bytes]) -> Iterator[bytes]:
    with pipe:
        while line := pipe.readline(LONGEST_LINE):
            is_whole = len(line) < LONGEST_LINE or line.endswith(b"\n")
            while not is_whole and line and not line.endswith(b"\n"):
                line = pipe.readline(LONGEST_LINE)
            yield line if is_whole else TOO_LONG
