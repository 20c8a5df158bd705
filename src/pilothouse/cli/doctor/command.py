from collections.abc import Iterator
from typing import Any

from typer import BadParameter, Context, Exit

from pilothouse.cli.doctor.findings import Finding
from pilothouse.cli.opening import import_console
from pilothouse.cli.options import App, AsJson, DatabaseUrl, DataDir, PublicUrl
from pilothouse.cli.serve import proxy_networks
from pilothouse.cli.terminal import painted, print_json, visible
from pilothouse.core.errors import Misconfigured

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


def doctor(
    context: Context,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    public_url: PublicUrl = None,
    app: App = None,
    as_json: AsJson = False,
) -> None:
    """Check the settings, the database, the services and the programs that a console needs."""
    flags = {"data_dir": data_dir, "database_url": database_url, "public_url": public_url}
    findings = []
    for finding in _examine(app, flags, context.find_root().command):
        findings.append(finding)
        if not as_json:
            print(
                painted(f"{finding.status:8}", COLOURS[finding.status]), f"{finding.check:11}", visible(finding.message)
            )
    if as_json:
        print_json({"checks": [finding._asdict() for finding in findings]})
    if any(finding.status == "failed" for finding in findings):
        raise Exit(1)


def _examine(app: str | None, flags: dict[str, Any], commands: Any) -> Iterator[Finding]:
    from pilothouse.cli.doctor import machine, services, storage
    from pilothouse.core.settings import load_settings

    yield from machine.misspelt_variables(set(_variables_of(commands)))
    try:
        _check_flag_variables(commands.commands["serve"])
        settings = import_console(app, **flags).platform.settings if app else load_settings(**flags)
    except Misconfigured as error:
        yield Finding("settings", "failed", error.message)
        return
    yield Finding("settings", "ok", "They are valid.")
    yield from storage.examine(settings)
    yield from services.examine(settings)
    yield from machine.examine(settings)


def _check_flag_variables(serve: Any) -> None:
    """Reads them as `serve` would, without running it."""
    try:
        proxy_networks(serve.make_context("serve", []).params["trusted_proxies"])
    except BadParameter as error:
        raise Misconfigured(error.format_message()) from None


def _variables_of(command: Any) -> Iterator[str]:
    yield from (flag.envvar for flag in command.params if flag.envvar)
    for inner in getattr(command, "commands", {}).values():
        yield from _variables_of(inner)
