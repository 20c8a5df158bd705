"""A report as JSON, which `Report.model_validate_json` reads back."""

import re
from typing import Any

import pydantic_core

from pilothouse.scoring.report import Report

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


def to_json(report: Report) -> str:
    document = _encodable(report.model_dump(exclude_none=True))
    return pydantic_core.to_json(document, indent=2, inf_nan_mode="null", fallback=str).decode() + "\n"


def _encodable(value: Any) -> Any:
    """A model can write half of a surrogate pair, which UTF-8 has no bytes for."""
    if isinstance(value, str):
        return value if value.isascii() else _HALF_A_PAIR.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_encodable(key): _encodable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(each) for each in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value
