"""Why a run failed."""

import re
from typing import Literal

from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.tree import Tree, by_end

ErrorClass = Literal["429 rate limit", "timeout", "tool error", "provider 5xx", "other"]

_SIGNS: list[tuple[ErrorClass, re.Pattern[str]]] = [
    ("429 rate limit", re.compile(r"\b429\b|rate.?limit|too.?many.?requests|quota", re.IGNORECASE)),
    ("timeout", re.compile(r"time(d? )?out|deadline", re.IGNORECASE)),
    (
        "provider 5xx",
        re.compile(
            r"(?<![\d.])\b5\d\d\b(?!\.\d)|overloaded|internal.?server.?error|bad.?gateway|service.?unavailable|upstream",
            re.IGNORECASE,
        ),
    ),
]


def explain_failure(tree: Tree, failed: Facts) -> tuple[ErrorClass, str | None]:
    """The class and message of the failure that ended the span `failed`, never of one that it recovered from."""
    below = list(tree.descendants(failed))
    carried_on_us = max((s.start_us for s in below if s.kind in ("llm", "tool") and s.error is None), default=0)
    fatal = [s for s in below if s.error is not None and (s.end_us > carried_on_us or s.start_us >= carried_on_us)]
    # One failure marks each of its ancestors, so the cause is a failed span with no failed child.
    marked = {span.parent for span in fatal}
    cause = max((span for span in fatal if span.id not in marked), key=by_end, default=failed)
    chain = [cause]
    for span in tree.ancestors(cause) if cause is not failed else ():
        if span.error is not None:
            chain.append(span)
        if span is failed:
            break
    message = failed.error or next((span.error for span in chain if span.error), None)
    if any(span.kind == "tool" for span in chain):
        return "tool error", message
    text = "\n".join(f"{span.error_type or ''} {span.error:.500}" for span in chain)
    return next((name for name, sign in _SIGNS if sign.search(text)), "other"), message
