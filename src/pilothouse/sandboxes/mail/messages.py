"""A message as its reader sees it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from email.utils import getaddresses
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from pydantic import BaseModel

from pilothouse.access.scrubber import Scrubber
from pilothouse.core.text import storable

LONGEST_TEXT, LONGEST_LINE, MOST_LISTED = 20_000, 2000, 50
_URL = re.compile(r"""https?://[^\s<>"']+""", re.IGNORECASE)
_UNSEEN = ("style", "script", "title")
_BREAKING = re.compile("p|div|br|tr|td|li|h[1-6]")
# Python's parser of addresses raises on some malformed ones, so they are read as plain text.
_HEADERS: Any = HeaderRegistry()
_HEADERS.registry |= dict.fromkeys(("from", "to", "cc"), UnstructuredHeader)


class MailLink(BaseModel):
    url: str
    # Where it leads on the sandbox's app, whichever host it names.
    path: str


class Mail(BaseModel):
    subject: str
    sender: str
    recipients: list[str]
    date: datetime | None
    text: str
    links: list[MailLink]


class MailReply(BaseModel):
    mail: Mail | None


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.targets: list[str] = []
        self._is_seen = True
        self.feed(html.replace("<![", "<!"))  # It raises on a marked section that it does not know.
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_seen = tag not in _UNSEEN
        self.pieces += ["\n"] if _BREAKING.fullmatch(tag) else []
        self.targets += [value.strip() for name, value in attrs if tag == "a" and name == "href" and value]

    def handle_endtag(self, tag: str) -> None:
        self._is_seen = True

    def handle_data(self, data: str) -> None:
        self.pieces += [re.sub(r"\s+", " ", data)] if self._is_seen else []

    @property
    def text(self) -> str:
        return "\n".join(filter(None, map(str.strip, "".join(self.pieces).split("\n"))))


def read_mail(raw: bytes, scrubber: Scrubber) -> Mail:
    """It is scrubbed once decoded and before it is cut, or part of a secret could pass."""
    message = message_from_bytes(raw, policy=policy.default.clone(header_factory=_HEADERS))

    def shown(text: object, longest: int = LONGEST_LINE) -> str:
        return storable(scrubber.scrub(str(text or "")))[:longest]

    page = _Page(_body(message, "html"))
    text = scrubber.scrub(_body(message, "plain").strip() or page.text)
    urls = dict.fromkeys([*page.targets, *(url.rstrip(".,;:!?)]") for url in _URL.findall(text))])
    named = (address for _, address in getaddresses([shown(message["to"]), shown(message["cc"])]) if address)
    recipients = list(dict.fromkeys(map(shown, message.get_all("delivered-to") or named)))
    date: datetime | None = getattr(message["date"], "datetime", None)
    return Mail(
        subject=shown(message["subject"]),
        sender=shown(message["from"] or message["return-path"]),
        recipients=recipients[:MOST_LISTED],
        date=date and date.replace(tzinfo=date.tzinfo or UTC),
        text=shown(text, LONGEST_TEXT),
        links=[link for url in list(urls)[:MOST_LISTED] for link in _link(shown(url))],
    )


def _body(message: EmailMessage, kind: str) -> str:
    part = message.get_body((kind,))
    if part is None or not isinstance(content := part.get_payload(decode=True), bytes):
        return ""
    with suppress(LookupError, ValueError):
        return content.decode(part.get_content_charset("utf-8"), "replace").replace("\r\n", "\n")
    return content.decode(errors="replace")


def _link(url: str) -> Iterator[MailLink]:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") or url.startswith("/"):
            path = "/" + parts.path.lstrip("/\\")  # A second slash would name a host.
            yield MailLink(url=url, path=urlunsplit(("", "", path, parts.query, parts.fragment)))
