"""Writes docs/commands.md from the commands' own help. With --check it only says whether that is current."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from pilothouse.cli.main import commands

PAGE = Path(__file__).parents[1] / "docs/commands.md"
HEAD = """# Every command and flag

<!-- `make client` writes this page. -->

[The command line](cli.md) has examples, profiles and exit codes. Required arguments and flags are bold.
"""


def cell(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", r"\|").replace("<", r"\<")


def row(parameter: Any) -> str:
    names = ", ".join(
        f"`{name if name[0] == '-' else name.upper()}`" for name in parameter.opts + parameter.secondary_opts
    )
    return f"| {f'**{names}**' if parameter.required else names} | {cell(parameter.help)} |"


def sections(command: Any, name: str) -> Iterator[str]:
    for word, child in sorted(getattr(command, "commands", {}).items()):
        yield from sections(child, f"{name} {word}".strip())
    if not hasattr(command, "commands") and not command.hidden:
        rows = [row(each) for each in command.params if not each.hidden]
        yield f"\n## {name}\n\n{cell(command.help)}\n"
        yield "\n".join(["\n| Takes | Meaning |\n|---|---|", *rows, ""]) if rows else ""


def main() -> None:
    text = HEAD + "".join(sections(get_command(commands), ""))
    if "--check" not in sys.argv:
        PAGE.write_text(text, "utf-8")
    elif text != PAGE.read_text("utf-8"):
        sys.exit("docs/commands.md is out of date. Run make client.")


if __name__ == "__main__":
    main()
