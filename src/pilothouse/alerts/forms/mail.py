"""A notice as mail, in text and in HTML."""

from collections.abc import Sequence
from html import escape

from pilothouse.alerts.forms.outcome import Outcome
from pilothouse.alerts.notices import Notice
from pilothouse.core.mail import MailFailed, send_mail
from pilothouse.core.settings import Settings
from pilothouse.scoring.text import listed, printable

_PAGE = "font:15px/1.5 system-ui,sans-serif;max-width:36em"
_BUTTON = "display:inline-block;padding:8px 14px;border-radius:6px;background:#1d4ed8;color:#fff;text-decoration:none"
_WORDS = "margin:0 0 12px;white-space:pre-wrap;overflow-wrap:anywhere"


def send(settings: Settings, addresses: Sequence[str], message_id: str, notice: Notice, base_url: str) -> Outcome:
    subject = f"[Pilothouse] {printable(notice.title)}"
    text, html = printable(_text(notice, base_url)), printable(_html(notice, base_url))
    try:
        refused = send_mail(settings, addresses, subject, text, html, id=message_id)
    except MailFailed as failure:
        return Outcome(failure.message, is_final=failure.is_final)
    but = f", but refused {listed(refused)}" if refused else ""
    return Outcome(f"The mail server took it{but}.", is_delivered=True)


def _text(notice: Notice, base_url: str) -> str:
    def lines(each: Notice) -> str:
        return f"{each.title}\n{each.text}\n{each.action}: {base_url}{each.path}"

    return "\n\n".join(filter(None, [lines(notice), *map(lines, notice.parts), _left_out(notice)]))


def _html(notice: Notice, base_url: str) -> str:
    def link(each: Notice, label: str, style: str = "") -> str:
        return f'<a href="{escape(base_url + each.path)}" style="{style}">{escape(label)}</a>'

    paragraphs = [escape(notice.text), link(notice, notice.action, _BUTTON)]
    paragraphs += [f"{link(part, part.title)}<br>{escape(part.text)}" for part in notice.parts]
    body = "".join(f'<p style="{_WORDS}">{each}</p>' for each in [*paragraphs, _left_out(notice)] if each)
    return f'<div style="{_PAGE}"><h2 style="font-size:18px">{escape(notice.title)}</h2>{body}</div>'


def _left_out(notice: Notice) -> str:
    more = notice.count - len(notice.parts)
    return f"And {more:,} more." if notice.parts and more else ""
