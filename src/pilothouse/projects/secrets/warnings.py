"""What a person should know of a value before it is saved."""

import re
from collections.abc import Iterator

from pilothouse.projects.secrets.schemas import GivenSecret, SecretWarning
from pilothouse.projects.secrets.storing import SHORTEST_MASKED

# Settings that no one would call a secret.
ORDINARY = re.compile(
    r"true|false|yes|no|on|off|\d{1,3}|dev(elopment)?|test(ing)?|local|staging|prod(uction)?|debug|info|warning|error"
    r"|(https?://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?/?",
    re.IGNORECASE,
)
_LIVE_KEY = re.compile(r"\s*[sr]k_live_")
_MASTER_KEY = re.compile("(DJANGO_|FLASK_|PILOTHOUSE_)?SECRET_KEY|(.*_)?MASTER_KEY|DOTENV_(PRIVATE_)?KEY.*", re.I)


def warnings_of(given: GivenSecret) -> Iterator[SecretWarning]:
    name, value = given.name, given.value
    if not value:
        return
    if _LIVE_KEY.match(value):
        message = f"{name} is a live-mode key, so the sandbox would act on real accounts. Use a test-mode key."
        yield SecretWarning(name=name, code="live_key", message=message)
    if _MASTER_KEY.fullmatch(name):
        message = f"{name} signs or unlocks the app's other secrets. Use one made for the sandbox, not production's."
        yield SecretWarning(name=name, code="master_key", message=message)
    if given.secret and len(value) < SHORTEST_MASKED:
        message = f"{name} has under {SHORTEST_MASKED} characters, which is too short to be masked in traces and pages."
        yield SecretWarning(name=name, code="short_value", message=message)
    elif given.secret and ORDINARY.fullmatch(value):
        message = f"{name} is ordinary text, which would be masked in every trace and log. Mark it as not secret."
        yield SecretWarning(name=name, code="ordinary_text", message=message)
