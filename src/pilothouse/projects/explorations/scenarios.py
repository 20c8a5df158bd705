"""The scenario that a candidate becomes. It reads the same as YAML and as a suite of pasted lines."""

import re
from typing import Any

from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.core.errors import Invalid
from pilothouse.projects.explorations.models import StoredCandidate
from pilothouse.scoring.scenarios import Scenario, ScoringError
from pilothouse.scoring.suites.reading import scenarios_from

ORIGIN = "from_exploration"

_SEPARATOR = re.compile(r"[,;|]")
# What is kept of each is its first group. A lone star or underscore between letters is arithmetic or a name.
_MARKDOWN = [
    re.compile(r"^(?:(?:#{1,6}|[-*+•>]|\d{1,3}[.)]) )+()"),
    re.compile(r"(?:\*\*|__|`)()"),
    re.compile(r"!?\[([^\[\]]+)\]\([^()\s]*\)"),
    re.compile(r"(?<![\w*])\*([^\s*](?:[^*]*[^\s*])?)\*(?![\w*])"),
    re.compile(r"(?<!\w)_([^\s_](?:[^_]*[^\s_])?)_(?!\w)"),
]


def scenario_of(candidate: StoredCandidate, scrubber: Scrubber, before: dict[str, Any]) -> Scenario:
    """`before` is its scenario's document so far, whose stubs, tags and the like stay."""
    # A secret may have been saved since, and folding would change it past masking.
    prompt, group, notes, expectations = scrubbed(
        [candidate.prompt, candidate.group, candidate.notes, candidate.expectations], scrubber
    )
    for name, entries in expectations.items():
        for entry in filter(_SEPARATOR.search, entries):
            raise Invalid(
                f"“{entry}” in {name} holds a comma, semicolon or pipe, at which a suite's line is split. "
                "Take it out, or make two entries."
            )
    if not (prompt := _without_markdown(_one_line(prompt))):
        raise Invalid("Its prompt is empty without its Markdown. Write one.")
    fields = {
        "key": candidate.key,
        "prompt": prompt,
        "group": _one_line(group or ""),
        "notes": _one_line(notes or ""),
        "expectations": {name: [*map(_one_line, entries)] for name, entries in expectations.items()},
    }
    try:
        (read,) = scenarios_from([fields])
    except ScoringError as error:
        raise Invalid(str(error).removeprefix("Scenario 1: ")) from None
    metadata = before.get("metadata", {}) | {ORIGIN: candidate.exploration_id}
    return Scenario.model_validate(before | read.model_dump(include=set(fields)) | {"metadata": metadata})


def _one_line(text: str) -> str:
    return " ".join(text.replace("|", "/").split())


def _without_markdown(text: str) -> str:
    for mark in _MARKDOWN:
        text = mark.sub(r"\1", text)
    return " ".join(text.split())
