"""The newest message that a sandbox's app sent to an address."""

from email.utils import parseaddr

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.backend import ReadsMail
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.mail.messages import Mail, read_mail
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import session_of

LONGEST_ADDRESS = 320


def last_mail(sandboxes: Sandboxes, sandbox: Sandbox, to: str) -> Mail | None:
    backend, session = sandboxes.backend_of(sandbox), session_of(sandboxes.platform, sandbox)
    if not isinstance(backend, ReadsMail):
        raise Invalid(f"The mail cannot be read: the backend {sandbox.backend} keeps none.", code="mail_unreadable")
    address = parseaddr(to)[1] if len(to) <= LONGEST_ADDRESS else ""
    if "@" not in address:
        raise Invalid("Give one email address, such as ada@example.com.")
    raw = backend.last_mail(session, address)
    return None if raw is None else read_mail(raw, session.scrubber)
