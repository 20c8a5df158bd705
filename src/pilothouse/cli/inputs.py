"""What a command reads: a file, or an answer that is typed or piped."""

import sys
from getpass import getpass
from pathlib import Path

from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.terminal import remark


def read_input(file: Path) -> bytes:
    """`-` is standard input."""
    try:
        return sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
    except OSError as error:
        raise BadCommand(f"Cannot read {file}: {error.strerror}.") from None


def ask(prompt: str, *, hidden: bool = False) -> str:
    """A line from the terminal, or else all of standard input."""
    try:
        if not sys.stdin.isatty():
            return sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n").strip()
        if hidden:
            return getpass(f"{prompt}: ").strip()
        print(f"{prompt}: ", end="", file=sys.stderr, flush=True)
        return input().strip()
    except UnicodeDecodeError:
        raise BadCommand("Standard input is not UTF-8 text.") from None


def require_agreement(statement: str, *, yes: bool = False) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise BadCommand(f"{statement} Add --yes to go on.")
    remark(statement)
    if ask("Go on? (yes or no)").lower() not in ("y", "yes"):
        raise CommandError("Nothing was done.")
