from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "failed"]
    message: str
