"""Images, sounds and documents that spans carry as Base64. They are stored apart, and a marker takes their place."""

import base64
import binascii
import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from pilothouse.core.blobs import Blobs
from pilothouse.core.errors import NotFound
from pilothouse.telemetry.messages import FILE_MARK, Message, Part
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.values import map_strings

MEDIA_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
    "pdf": "application/pdf",
    "wav": "audio/wav",
    "mp3": "audio/mpeg",
}
_BEGINNINGS = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)|(?P<pdf>%PDF-)"
    rb"|(?P<wav>RIFF....WAVE)|(?P<mp3>ID3|\xff[\xe3\xf3\xfb])",
    re.DOTALL,
)
_SHORTEST = 2048
_STRIDE = _SHORTEST // 32
# JSON writers may escape "/", "+" and "=", and each level of JSON within JSON doubles the backslashes.
_PLAIN, _ESCAPED = r"[A-Za-z0-9+/_-]", r"\\{1,8}(?:/|u002[BbFf])"
_DIGIT, _PAD = rf"(?:{_PLAIN}|{_ESCAPED})", r"(?:=|\\{1,8}u003[Dd])"
_BREAK = r"(?:\r?\n|(?:\\{1,8}r)?\\{1,8}n)"
# Only lines of the widths that encoders use, so that the text on the next line is not taken for more of the file.
_FULL_LINES = "|".join(rf"{_DIGIT}{{{n}}}(?:{_BREAK}{_DIGIT}{{{n}}}){{{_SHORTEST // n},}}+" for n in (76, 64, 60))
_LAST_LINE = rf"{_BREAK}(?={_DIGIT})(?:{_DIGIT}{{4}}){{0,18}}+(?:{_DIGIT}{{2,3}}{_PAD}{{1,2}}|(?!{_DIGIT}))"
_ENCODED = re.compile(
    rf"(?:(?<![\w+/\\-])|(?<=\\[nrt])|(?<=\\u0022))(?={_DIGIT}{{60}})"
    rf"(?:(?={_DIGIT}{{{_SHORTEST}}})(?:{_PLAIN}++|{_ESCAPED})++{_PAD}{{0,2}}|(?:{_FULL_LINES})(?:{_LAST_LINE})?)"
)
_SPELLING = re.compile(r"\\+(?:u00(..)|[nr])?|[\r\n]")
# Reading all of every long text would be slow. Base64 leaves a run in a sample of it, and prose rarely does.
_SAMPLED_RUN = re.compile(r"[A-Za-z0-9+/_\\\r\n-]{32}")
_LONG_WORD = re.compile(rf"{_PLAIN}{{16}}")
_NAME = rf"[0-9a-f]{{32}}u?\.(?:{'|'.join(MEDIA_TYPES)})"
_MARKER = re.compile(rf"{FILE_MARK}({_NAME})")
_SMALL_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/]{20,}={0,2}")


def set_aside(blobs: Blobs, tenant_id: str, spans: Iterable[Span]) -> None:
    stored: set[str] = set()

    def replace(match: re.Match[str]) -> str:
        text = _SPELLING.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else "", match[0])
        if not (beginning := _BEGINNINGS.match(base64.urlsafe_b64decode(text[:16]))):
            return match[0]
        if url_safe := "-" in text or "_" in text:
            text += "=" * (-len(text) % 4)
        try:
            data = base64.b64decode(text, b"-_" if url_safe else None, validate=True)
        except binascii.Error:
            return match[0]  # Cut off by the sender, and so no image.
        name = f"{sha256(data).hexdigest()[:32]}{'u' if url_safe else ''}.{beginning.lastgroup}"
        if (key := f"{folder_of(span.trace_id)}/{name}") not in stored:
            blobs.put(tenant_id, key, data)
            stored.add(key)
        return FILE_MARK + name

    for span in spans:
        if _may_hold_file(span.attributes.values()) or (
            span.events and _may_hold_file(e.attributes for e in span.events)
        ):
            _change_content(span, lambda text: _ENCODED.sub(replace, text) if len(text) > _SHORTEST else text)


def keep_apart(blobs: Blobs, tenant_id: str, trace_id: str, data: bytes) -> str:
    """What a span holds in place of this file's Base64."""
    if not (beginning := _BEGINNINGS.match(data)):
        return base64.b64encode(data).decode()
    name = f"{sha256(data).hexdigest()[:32]}.{beginning.lastgroup}"
    blobs.put(tenant_id, f"{folder_of(trace_id)}/{name}", data)
    return FILE_MARK + name


def media_type_of(data: bytes) -> str | None:
    beginning = _BEGINNINGS.match(data)
    return beginning and MEDIA_TYPES[str(beginning.lastgroup)]


def _may_hold_file(values: Iterable[Any]) -> bool:
    for value in values:
        if type(value) is str:
            if len(value) > _SHORTEST and _SAMPLED_RUN.search(sample := value[::_STRIDE]):
                # Escaped Chinese leaves such runs too, but has no long word in the middle of them.
                middles = ((run.start() + 16) * _STRIDE for run in _SAMPLED_RUN.finditer(sample))
                if any(_LONG_WORD.search(value, middle, middle + 2 * _STRIDE) for middle in middles):
                    return True
        elif isinstance(value, dict | list) and _may_hold_file(value.values() if type(value) is dict else value):
            return True
    return False


def put_back(blobs: Blobs, tenant_id: str, spans: Iterable[Span]) -> None:
    def replace(match: re.Match[str]) -> str:
        try:
            data, _ = read_file(blobs, tenant_id, span.trace_id, match[1])
        except NotFound:
            return match[0]
        return base64.b64encode(data, b"-_" if "u." in match[1] else None).decode()

    for span in spans:
        _change_content(span, lambda text: _MARKER.sub(replace, text) if FILE_MARK in text else text)


def _change_content(span: Span, change: Callable[[str], str]) -> None:
    span.attributes = map_strings(span.attributes, change)
    for event in span.events:
        event.attributes = map_strings(event.attributes, change)


def read_file(blobs: Blobs, tenant_id: str, trace_id: str, name: str) -> tuple[bytes, str]:
    """The file and its media type."""
    if not re.fullmatch(_NAME, name):
        raise NotFound("There is no such file.")
    return blobs.get(tenant_id, f"{folder_of(trace_id)}/{name}"), MEDIA_TYPES[name.rpartition(".")[2]]


def folder_of(trace_id: str) -> str:
    digest = sha256(trace_id.encode()).hexdigest()
    return f"traces/{digest[:2]}/{digest[2:32]}"


def link_files(trace_id: str, messages: Iterable[Message]) -> None:
    """Points parts at their stored files, and adds a part for each file that a message's text holds."""
    for message in messages:
        if FILE_MARK in message.content:
            message.parts = message.parts + [Part("file", url=found[0]) for found in _MARKER.finditer(message.content)]
        if "data:image/" in message.content:
            small = (found[0] for found in _SMALL_IMAGE.finditer(message.content))
            message.parts = message.parts + [Part("image", url=url) for url in small]
        for part in message.parts:
            if part.url and (marker := _MARKER.search(part.url, 0, 200)):
                part.url = f"api/traces/{trace_id}/files/{marker[1]}"
                part.type = "image" if MEDIA_TYPES[marker[1].rpartition(".")[2]].startswith("image") else "file"
