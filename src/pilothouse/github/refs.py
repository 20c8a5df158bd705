"""Names of branches, tags and commits, by the rules of `git check-ref-format`."""

import re
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

_FORBIDDEN = re.compile(r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|^[-+/]|[./]$|(^|/)\.|\.lock(/|$)|^@$")


def checked_ref(ref: str) -> str:
    if not ref or _FORBIDDEN.search(ref):
        raise ValueError("it is not a name that git allows for a branch, a tag or a commit")
    return ref


Ref = Annotated[str, StringConstraints(strip_whitespace=True, max_length=250), AfterValidator(checked_ref)]
