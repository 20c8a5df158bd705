"""What a tool returned, made fit for a model to read and for the console to keep."""

import base64
from collections.abc import Callable
from typing import Any

import msgspec
from pydantic_core import to_json

from pilothouse.runs.engine.journal import CallEnded
from pilothouse.runs.tools.tool import ToolError, WithFiles
from pilothouse.telemetry.values import map_strings

LARGEST_RESULT = 256 * 1024
LARGEST_FILES = 10 * 1024 * 1024
LONGEST_ERROR = 2000


def bounded_result(returned: Any, clean: Callable[[str], str]) -> tuple[Any, list[dict[str, Any]]]:
    """The result as JSON data with its secrets masked, and its files as parts of a message."""
    value, files = (returned.value, returned.files) if isinstance(returned, WithFiles) else (returned, [])
    try:
        encoded = to_json(value, inf_nan_mode="null", bytes_mode="base64", serialize_unknown=True)
    except ValueError as error:
        raise ToolError(f"The tool ran, but its result cannot be written as JSON: {error}") from None
    for size, most in ((len(encoded), LARGEST_RESULT), (sum(len(data) for _, data in files), LARGEST_FILES)):
        if size > most:
            raise ToolError(
                f"The tool ran, but its result of {size:,} bytes is over the limit of {most:,}. Ask for less."
            )
    try:
        value = map_strings(msgspec.json.decode(encoded), clean)
    except ValueError as error:
        raise ToolError(f"The tool ran, but its result cannot be read: {error}") from None
    # A secret that is all digits may have come back as a number.
    if (text := as_text(value)) != (masked := clean(text)):
        value = masked
    return value, [blob_part(media_type, base64.b64encode(data).decode()) for media_type, data in files]


def blob_part(media_type: str, content: str) -> dict[str, Any]:
    modality = "image" if media_type.startswith("image/") else "document"
    return {"type": "blob", "modality": modality, "mime_type": media_type, "content": content}


def for_model(ended: CallEnded) -> Any:
    if ended.error is not None:
        return {"error": ended.error, **(ended.value or {})}
    # Anthropic refuses blank text, which would fail the run after the tool has acted.
    return "(no output)" if isinstance(ended.value, str) and not ended.value.strip() else ended.value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
