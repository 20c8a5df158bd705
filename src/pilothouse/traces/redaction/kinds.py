"""The kinds of personal data that need no pattern. Each has a shape, and some a check that rules out look-alikes."""

import ipaddress
from collections.abc import Callable
from typing import Literal, NamedTuple

KindName = Literal["email", "card", "phone", "iban", "ssn", "ip_address", "credential"]


class Kind(NamedTuple):
    label: str
    example: str
    # In RE2's syntax.
    shape: str
    # How much of what has the shape is the thing itself: all of it, a beginning, or none.
    length: Callable[[str], int] = len


def _card(text: str) -> int:
    """Luhn's check. A fifth group may be the card's code or its date."""
    for number in (text, text[:19]):
        digits = [int(each) for each in reversed(number) if each.isdigit()]
        if sum(digits[::2] + [sum(divmod(2 * each, 10)) for each in digits[1::2]]) % 10 == 0:
            return len(number)
        if text.isdigit():
            break
    return 0


def _iban(text: str) -> int:
    """A short word in capitals may follow it."""
    while len(bare := text.replace(" ", "")) >= 15:
        if int("".join(str(int(each, 36)) for each in bare[4:] + bare[:4])) % 97 == 1:
            return len(text)
        text = text.rpartition(" ")[0]
    return 0


def _address(text: str) -> int:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return 0
    # `a::b` is an address too, but more often code.
    return len(text) if sum(map(str.isdigit, text)) >= 3 else 0


# The letters of the scripts that put spaces between words. In the others, they would take the sentence with them.
_LETTERS = r"A-Za-z0-9\x{C0}-\x{24F}\x{370}-\x{52F}"

KINDS: dict[KindName, Kind] = {
    "email": Kind(
        "Mail addresses",
        "ada@example.com",
        rf"[{_LETTERS}_][{_LETTERS}_.%+'-]*(?:@|%40)(?:[{_LETTERS}-]+\.)+[A-Za-z]{{2,}}",
    ),
    "card": Kind(
        "Card numbers",
        "4111 1111 1111 1111",
        r"\b[2-6]\d{3}(?:\d{9,15}|(?:[ -]\d{4}){3}(?:[ -]\d{3})?|[ -]\d{6}[ -]\d{4,5})\b",
        _card,
    ),
    "phone": Kind(
        "Phone numbers",
        "+44 20 7946 0958",
        r"\+[1-9](?:[ .-]?\(?\d\)?){7,14}\b|(?:\([2-9]\d\d\) ?|\b[2-9]\d\d[.-])\d{3}[.-]\d{4}\b",
    ),
    "iban": Kind(
        "Bank accounts (IBAN)", "GB82 WEST 1234 5698 7654 32", r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]){11,30}\b", _iban
    ),
    "ssn": Kind("US Social Security numbers", "078-05-1120", r"\b[0-8]\d\d-\d\d-\d{4}\b"),
    "ip_address": Kind(
        "IP addresses",
        "203.0.113.7",
        r"\b(?:\d{1,3}(?:\.\d{1,3}){3,}|[[:xdigit:]]{1,4}(?:::?[[:xdigit:]]{1,4}){1,7})\b",
        _address,
    ),
    "credential": Kind(
        "Tokens and private keys",
        "Bearer 9f8e7d6c5b4a39281706",
        r"\b(?:(?i:bearer) [\w.~+/-]{20,}=*|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|[sr]k(?:-|_live_|_test_)[\w-]{20,}"
        r"|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35})"
        r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[A-Za-z0-9+/=\s]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
    ),
}
