"""How Claude Code and Codex are started: their arguments, and their environment."""

import json
import shutil
import subprocess
from functools import lru_cache
from pathlib import Path

from pilothouse.agents.providers.coding import base_url_of
from pilothouse.core.settings import Settings
from pilothouse.sandboxes.code.backend import CodeRequest
from pilothouse.sandboxes.local.environment import sanitized_environment
from pilothouse.sandboxes.local.workspace import Workspace

QUIET = dict.fromkeys(
    ["DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"],
    "1",
)
PACKAGES = {"claude_code": "@anthropic-ai/claude-code", "codex": "@openai/codex"}
ANSWER_SECONDS = 30
# Leaving out the project's settings leaves out its CLAUDE.md too.
READ_THE_GUIDE = "If the repository has a CLAUDE.md or an AGENTS.md, read it before you change anything."
CODEX_CONFIG = (
    'approval_policy="never"',
    'shell_environment_policy.exclude=["CODEX_API_KEY"]',
    "allow_login_shell=false",  # One would reset PATH, and lose the sandbox's Python.
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    "features.apps=false",
    "features.hooks=false",
    "features.plugins=false",
)


class NotInstalled(Exception):
    """Its text says what to install."""


def executable(settings: Settings, runner: str) -> str:
    """From the console's PATH, on which nothing of a checkout lies."""
    command = settings.codex_command if runner == "codex" else settings.claude_code_command
    if found := shutil.which(Path(command).expanduser() if command.startswith("~") else command):
        return str(Path(found).absolute())
    raise NotInstalled(
        f"The command {command} was not found on the console's machine. "
        f"Run `npm install -g {PACKAGES[runner]}`, or set {runner}_command."
    )


def claude_arguments(settings: Settings, request: CodeRequest) -> list[str]:
    program = executable(settings, "claude_code")
    argv = [program, "-p", "--output-format", "stream-json", "--verbose"]
    argv += ["--permission-mode", settings.claude_code_permission_mode, "--no-session-persistence"]
    # The checkout's settings hold its hooks, its MCP servers and its apiKeyHelper.
    argv += ["--setting-sources", "user", "--append-system-prompt", READ_THE_GUIDE]
    if request.credential_mode != "local_login":
        argv.append("--strict-mcp-config")
    if "--permission-prompts" in _help(program, Path(program).stat().st_mtime):
        argv += ["--permission-prompts", "none"]
    if settings.claude_code_max_turns:
        argv += ["--max-turns", str(settings.claude_code_max_turns)]
    return argv + (["--model", request.model] if request.model else [])


def codex_arguments(settings: Settings, workspace: Workspace, request: CodeRequest) -> list[str]:
    # Codex loads a project's configuration, with its MCP servers, only where it trusts the project.
    config = [*CODEX_CONFIG, f'projects={{{_toml(str(workspace.app.resolve()))}={{trust_level="untrusted"}}}}']
    if settings.codex_base_url:
        # As a provider of its own, since for OpenAI's it first spends seconds on a WebSocket that few gateways have.
        gateway = f'name="Gateway",base_url={_toml(base_url_of(settings, "codex"))},env_key="CODEX_API_KEY"'
        config += ['model_provider="gateway"', f"model_providers.gateway={{{gateway}}}"]
    argv = [executable(settings, "codex"), "exec", "--json", "--ephemeral", "--sandbox", "workspace-write"]
    argv += [word for setting in config for word in ("--config", setting)]
    if workspace.databases.is_dir():
        argv += ["--add-dir", str(workspace.databases)]
    return [*argv, "--color", "never", *(["--model", request.model] if request.model else []), "-"]


def subscription_environment(workspace: Workspace, inherited: dict[str, str]) -> dict[str, str]:
    own = {"HOME": str(workspace.path / "claude-home"), "CLAUDE_CONFIG_DIR": str(workspace.path / "claude")}
    return {name: value for name, value in inherited.items() if not name.startswith("XDG_")} | QUIET | own


def emptied(folder: Path) -> Path:
    """A CLI loads hooks and servers from its folder, so it must find nothing that was left there."""
    remove(folder)
    folder.mkdir(mode=0o700)
    return folder


def remove(folder: Path) -> None:
    if folder.is_dir() and not folder.is_symlink():
        shutil.rmtree(folder)
    else:
        folder.unlink(missing_ok=True)


def ask(argv: list[str], env: dict[str, str]) -> bytes:
    """What a short command prints, away from any checkout. Empty if it cannot be run."""
    try:
        return subprocess.run(argv, cwd="/", env=env, input=b"", capture_output=True, timeout=ANSWER_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return b""


@lru_cache(maxsize=8)
def _help(program: str, _changed_at: float) -> str:
    return ask([program, "--help"], sanitized_environment() | QUIET).decode(errors="replace")


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
