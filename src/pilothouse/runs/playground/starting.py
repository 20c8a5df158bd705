"""The checks and the blocking work before a prompt goes to its models."""

import base64
import binascii
import re
from typing import TYPE_CHECKING, Any

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.core.errors import Invalid, TooLarge
from pilothouse.core.text import storable
from pilothouse.runs.engine.results import blob_part
from pilothouse.runs.feature import Runs
from pilothouse.runs.playground.pairing import paired
from pilothouse.runs.playground.schemas import NewComparison, PromptFile, PromptMessage
from pilothouse.telemetry.values import map_strings, structured
from pilothouse.traces.reading import get_file

if TYPE_CHECKING:
    from pilothouse.runs.playground.comparison import Comparison

MOST_FILE_BYTES = 40 * 1024 * 1024
_TRACE_FILE = re.compile(r"api/traces/([^/]+)/files/([^/]+)")
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)[^,]{0,100};base64,")


def start_comparison(runs: Runs, caller: Caller, new: NewComparison) -> "Comparison":
    require_execution(runs.platform.settings, caller)
    if len({tool.name for tool in new.tools}) < len(new.tools):
        raise Invalid("Two tools have the same name. Rename or remove one.")
    scrubber = runs.platform.vault.scrubber(caller.tenant_id)
    # What is typed here could hold a secret, and no prompt may.
    clean = NewComparison.model_validate(
        map_strings(new.model_dump(by_alias=True), lambda text: scrubber.scrub(storable(text)))
    )
    files = _Files(runs, caller)
    messages = [_plain(message, files) for message in paired(clean.messages)]
    if not any(message["parts"] for message in messages if message["role"] in ("user", "tool")):
        raise Invalid("Write a user message first.")

    from pilothouse.runs.playground.comparison import Comparison

    return Comparison(runs, caller, clean, [message for message in messages if message["parts"]])


class _Files:
    """A few bytes of a request can name a large stored file, and many times over."""

    def __init__(self, runs: Runs, caller: Caller) -> None:
        self._runs, self._caller, self._bytes = runs, caller, 0

    def part(self, file: PromptFile) -> dict[str, Any]:
        data, media_type = self._read(file.url)
        self._bytes += len(data)
        if self._bytes > MOST_FILE_BYTES:
            raise TooLarge(f"A prompt's files may hold {MOST_FILE_BYTES // 2**20} MB in all. Remove some.")
        return blob_part(media_type, base64.b64encode(data).decode())

    def _read(self, url: str) -> tuple[bytes, str]:
        if stored := _TRACE_FILE.fullmatch(url):
            return get_file(self._runs.traces, self._caller, stored[1], stored[2])
        try:
            if inline := _DATA_URL.match(url):
                return base64.b64decode(url[inline.end() :], validate=True), inline[1].lower()
        except (binascii.Error, ValueError):
            raise Invalid("A file's Base64 is damaged or cut short. Remove that file.") from None
        raise Invalid("A file must be a Base64 data: URL or a file of a trace. Remote ones are not fetched.")


def _plain(message: PromptMessage, files: _Files) -> dict[str, Any]:
    parts: list[dict[str, Any]] = []
    if message.role == "tool":
        answered = {"id": message.tool_call_id, "name": message.tool_name}
        parts.append({"type": "tool_call_response", **answered, "response": message.content})
    elif message.content.strip():
        parts.append({"type": "text", "content": message.content})
    for call in message.tool_calls:
        arguments = structured(call.arguments.strip() or "{}")
        parts.append({"type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments})
    if message.role in ("user", "tool"):
        parts += map(files.part, message.files)
    return {"role": message.role, "parts": parts}
