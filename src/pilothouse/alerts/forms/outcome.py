from typing import NamedTuple


class Outcome(NamedTuple):
    """Of one attempt."""

    text: str
    is_delivered: bool = False
    # Another attempt at this message would not help.
    is_final: bool = False
    # The receiver wants no more messages.
    is_gone: bool = False
    retry_after: int = 0
