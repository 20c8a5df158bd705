"""The form of Slack's incoming webhooks. Users' words go in plain-text blocks, where markup means nothing."""

import json
import re
from html import escape
from typing import Any

from pilothouse.alerts.notices import Notice
from pilothouse.scoring.text import clipped, one_line

MOST_LISTED = 10
# Slack takes 3,000 characters in a block, and an escape makes five of one.
_LONGEST = 590
_ICONS = {
    "alert.firing": "🔴",
    "alert.recovered": "🟢",
    "evaluation.regressed": "🔻",
    "evaluation.finished": "🏁",
    "input_request.waiting": "✋",
}
# Chats that take this form but show only `text` read it as Markdown, and a bare @channel as a mention.
_LIVE_ELSEWHERE = re.compile(r"(?<=[@\]])(?=\S)")


def body_of(notice: Notice, base_url: str) -> bytes:
    blocks = [_section(_heading(notice))]
    if notice.text.strip() and not notice.parts:
        blocks.append(_section(notice.text))
    for part in notice.parts[:MOST_LISTED]:
        blocks += _section(f"{_heading(part)}\n{one_line(part.text, 200)}"), _link(part, base_url, "context")
    if notice.count > MOST_LISTED:
        blocks.append(_section(f"And {notice.count - MOST_LISTED:,} more."))
    blocks.append(_link(notice, base_url, "section"))
    summary = _LIVE_ELSEWHERE.sub("\u200b", _escaped(_heading(notice)))
    text = f"{summary}\n{_escaped(base_url + notice.path)}"
    return json.dumps({"text": text, "mrkdwn": False, "unfurl_links": False, "blocks": blocks}).encode()


def _heading(notice: Notice) -> str:
    return f"{_ICONS.get(notice.type, '')} {notice.title}".strip()


def _section(text: str) -> dict[str, Any]:
    return {
        "type": "section",
        "text": {"type": "plain_text", "text": _escaped(clipped(text, _LONGEST)), "emoji": False},
    }


def _link(notice: Notice, base_url: str, block: str) -> dict[str, Any]:
    link = {"type": "mrkdwn", "text": f"<{_escaped(base_url + notice.path)}|{notice.action}>", "verbatim": True}
    return {"type": block, "text": link} if block == "section" else {"type": block, "elements": [link]}


def _escaped(text: str) -> str:
    return escape(text, quote=False)
