"""Which values in a process's environment are credentials.

Masking a harmless value would mangle every text that holds it, so both the name and the value must look the part.
"""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from pilothouse.access.scrubber import URL_PASSWORD

CREDENTIAL_NAME = re.compile(
    r"(?:(?:^|_)(?:KEY|PASS|PWD|PAT|AUTH)|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|KEY_BASE)"
    r"(?:_(?:\d+|V\d+|PROD|PRODUCTION|STAGING|DEV|TEST|LIVE|OLD|NEW|BACKUP))?$",
    re.IGNORECASE,
)
PUBLIC_NAME = re.compile(
    r"^PWD$|CLAUDE_CODE_AUTH$|PUBLIC|PUBLISHABLE|(?:CACHE|PARTITION|SORT|ROUTING|PRIMARY)_KEY", re.IGNORECASE
)
ORDINARY_VALUE = re.compile(
    r"""
    .{0,7}
    | [A-Za-z][a-z]{0,14} | [A-Z]{1,15}     # one word: postgres, Password, DISABLED
    | [a-z_ -]{1,11}                        # not-needed
    | \d{1,11}
    | (?:~|\.{1,2})? (?:/[a-z_.][\w.-]*)+   # a path
    """,
    re.VERBOSE,
)
HEADER_CREDENTIAL = re.compile(r"(?:authorization|key|token|team)=(?:(?:bearer|basic) )?([^,]+)", re.IGNORECASE)


def credentials_in(environment: Mapping[str, str]) -> set[str]:
    candidates = (candidate for name, value in environment.items() for candidate in _candidates(name, value.strip()))
    return {candidate for candidate in candidates if not ORDINARY_VALUE.fullmatch(candidate)}


def _candidates(name: str, value: str) -> Iterator[str]:
    if url := URL_PASSWORD.search(value.encode(errors="replace")):
        yield unquote(url[1])
    if name.startswith("OTEL_") and name.endswith("_HEADERS"):
        yield from HEADER_CREDENTIAL.findall(unquote(value))
    elif CREDENTIAL_NAME.search(name) and not PUBLIC_NAME.search(name):
        yield value
