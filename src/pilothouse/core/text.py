"""Text that both databases can hold. PostgreSQL refuses NUL, and neither takes half of a surrogate pair."""

import re
from typing import Annotated

from pydantic import AfterValidator

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    return text if text.isascii() and "\x00" not in text else _UNSTORABLE.sub("\ufffd", text)


Text = Annotated[str, AfterValidator(storable)]
