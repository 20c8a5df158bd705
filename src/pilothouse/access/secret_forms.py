"""The ways in which one secret can be written."""

import base64
import json
import re
from urllib.parse import quote, quote_plus

JSON_DEPTH = 3  # A tool's result inside a list of messages inside an OTLP/JSON body.


def forms_of(secret: str) -> set[bytes]:
    """As it is, URL-encoded, in Base64 and as Python prints it, and each of those escaped in JSON."""
    raw = secret.encode(errors="replace")
    in_url = {quote(raw), quote(raw, safe=""), quote_plus(raw), quote(raw, safe="!*'()")}
    in_url |= {re.sub("%..", lambda escape: escape[0].lower(), form) for form in in_url}
    forms = {secret, *in_url, *_in_base64(raw), *_in_python(secret, raw)}
    if max(secret) <= "\xff":
        forms |= _in_base64(secret.encode("latin-1"))  # As a page's `btoa` writes it.
    for _ in range(JSON_DEPTH):
        forms |= {escaped for form in forms for escaped in _in_json(form)}
    return {form.encode(errors="surrogatepass") for form in forms}


def _in_base64(raw: bytes) -> set[str]:
    """Inside longer data a secret starts at one of three offsets, and shares its outer characters with neighbours."""
    whole = base64.b64encode(raw).decode()
    forms = {whole, whole.rstrip("=")}
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        forms.add(encoded[(offset * 8 + 5) // 6 : (offset + len(raw)) * 8 // 6])
    forms |= {form.replace("+", "-").replace("/", "_") for form in forms} | {quote(form, safe="") for form in forms}
    return {form for form in forms if len(form) >= 8}  # A shorter one would turn up by chance in images.


def _in_python(secret: str, raw: bytes) -> set[str]:
    """As in an exception's message. Whether an apostrophe is escaped depends on the text around it."""
    return {repr(secret)[1:-1], repr(raw)[2:-1], repr('"' + secret)[2:-1], repr(b'"' + raw)[3:-1]}


def _in_json(text: str) -> set[str]:
    """As the encoders of Python, JavaScript, PHP, Go and .NET write it."""
    in_ascii, in_unicode = json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]
    return {
        in_ascii,
        in_unicode,
        in_ascii.replace("/", r"\/"),
        re.sub("[<>&]", lambda match: rf"\u{ord(match[0]):04x}", in_unicode),
        re.sub(r"""[<>&'+`"]|[^\x00-\x7e]""", _upper_case_escape, text.replace("\\", "\\\\")),
    }


def _upper_case_escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).upper().split()
    return "".join(rf"\u{unit}" for unit in units)
