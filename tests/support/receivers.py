"""Listeners for what the console sends out: webhooks, and mail."""

import json
import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy
from typing import NamedTuple
from urllib.parse import quote

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.local_server import Answer, LocalServer
from tests.support.processes import free_port, wait_for

LOGIN = ("mailer@example.com", "made-up p@ssword/7731")


class Posted(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(LocalServer):
    """It gives the answers in `answers` in turn, and then 200."""

    def __init__(self):
        self.received, self.answers = [], []

    @property
    def host(self):
        return self.url.removeprefix("http://")

    def answer(self, path, headers, body):
        answer = self.answers.pop(0) if self.answers else Answer()
        self.received.append(Posted(path, {name.lower(): value for name, value in headers.items()}, body))
        return answer

    def wait_for(self, count, seconds=30):
        return wait_for(lambda: len(self.received) >= count and list(self.received), seconds)


class Mailbox:
    def __init__(self):
        self.received = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        message.recipients = envelope.rcpt_tos
        self.received.append(message)
        return "250 OK"


@contextmanager
def mail_server(folder, scheme="smtp"):
    """It insists on TLS and `LOGIN`. A client trusts it with `SSL_CERT_FILE` set to its `authority`."""
    authority, tls, mailbox = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Mailbox()
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    mailbox.authority, mailbox.port = str(folder / f"{scheme}.pem"), free_port()
    authority.cert_pem.write_to_path(mailbox.authority)

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login.decode(), given.password.decode()) == LOGIN, handled=False)

    starttls = {"tls_context": tls, "require_starttls": True, "auth_required": True}
    secured = starttls if scheme == "smtp" else {"ssl_context": tls, "auth_require_tls": False}
    controller = Controller(mailbox, "127.0.0.1", mailbox.port, ready_timeout=30, authenticator=check, **secured)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


def smtp_url(mailbox, scheme="smtp", password=LOGIN[1]):
    return f"{scheme}://{quote(LOGIN[0], safe='')}:{quote(password, safe='')}@127.0.0.1:{mailbox.port}"
