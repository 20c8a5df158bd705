"""A checkout's `.pilothouse/sandbox.yml`."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.boot_spec import VARIABLE_NAME
from pilothouse.sandboxes.guest.sources import Sources
from pilothouse.scoring.scenarios import ScoringError
from pilothouse.scoring.suites.reading import yaml_document
from pilothouse.scoring.suites.values import Misread, fields_of, is_null, mapping_of, optional_text, text_of, texts_of

NAME = ".pilothouse/sandbox.yml"
KEYS = ("env", "setup", "manifest", "start", "secrets")
LARGEST = 256 * 1024


@dataclass(frozen=True)
class SandboxFile:
    """None where it leaves a key out."""

    env: dict[str, str] = field(default_factory=dict)
    setup: list[str] | None = None
    manifest: str | None = None
    start: str | None = None
    # The names that the app needs, each with its description.
    secrets: dict[str, str] = field(default_factory=dict)
    unknown_keys: list[str] = field(default_factory=list)


def read_sandbox_file(app: Path) -> SandboxFile:
    path = next((each for each in (app / NAME, (app / NAME).with_suffix(".yaml")) if each.exists()), None)
    if path is None:
        return SandboxFile()
    name = path.relative_to(app)
    if not path.resolve().is_relative_to(app.resolve()):
        raise BootFailed(f"{name} is a link that leads out of the checkout. Commit the file itself.")
    if not path.is_file() or path.stat().st_size > LARGEST:
        raise BootFailed(f"{name} must be a file of at most {LARGEST // 1024} KB.")
    return parse_sandbox_file(str(name), path.read_bytes())


def sandbox_file_in(sources: Sources) -> SandboxFile | None:
    names = (PurePosixPath(NAME), PurePosixPath(NAME).with_suffix(".yaml"))
    if (path := next((each for each in names if each in sources), None)) is None:
        return None
    if len(content := sources.content(path)) > LARGEST:
        raise BootFailed(f"{path} must be a file of at most {LARGEST // 1024} KB.")
    return parse_sandbox_file(str(path), content)


def parse_sandbox_file(name: str, content: bytes) -> SandboxFile:
    try:
        with yaml_document(content) as document:
            return _sandbox_file(document)
    except ScoringError as error:
        raise BootFailed(f"{name} is malformed. {error}") from None


def _sandbox_file(document: Any) -> SandboxFile:
    if not (isinstance(document, dict) or is_null(document)):
        raise Misread(f"It must have keys, each with a colon and a space after it: {', '.join(KEYS)}.", (0,))
    fields, others = fields_of(document, KEYS, (0,))
    env = mapping_of(fields.get("env"), (0, "env"))
    for name in env:
        if not re.fullmatch(VARIABLE_NAME, name):
            raise Misread(f"`{name[:60]}` cannot name a variable. Use letters, digits and `_`.", (0, "env", name))
    return SandboxFile(
        env={str(name): text_of(value, (0, "env", name)) for name, value in env.items()},
        setup=None if is_null(fields.get("setup")) else texts_of(fields["setup"], (0, "setup")),
        manifest=_command(fields, "manifest"),
        start=_command(fields, "start"),
        secrets=_secrets(fields.get("secrets")),
        unknown_keys=list(others),
    )


def _secrets(written: Any) -> dict[str, str]:
    described, place = {}, (0, "secrets")
    for entry in written if isinstance(written, list) else [] if is_null(written) else [written]:
        for name, text in entry.items() if isinstance(entry, dict) else [(text_of(entry, place), None)]:
            if not re.fullmatch(VARIABLE_NAME, name):  # It is not quoted, as it may hold a value.
                raise Misread("`secrets` takes the names of variables, and never their values.", place)
            described[str(name)] = optional_text(text, (*place, name)) or ""
    return described


def _command(fields: dict[str, Any], key: str) -> str | None:
    if isinstance(fields.get(key), list):
        raise Misread(f"`{key}` must be one command, and not a list. Join several with `&&`.", (0, key))
    return optional_text(fields.get(key), (0, key))
