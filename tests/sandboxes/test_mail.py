"""A sandbox keeps the mail that its app sends."""

import smtplib
import socket
import subprocess
import sys
from email.message import EmailMessage

import pytest

from pilothouse.access.scrubber import Scrubber
from pilothouse.sandboxes.local.state import read_state
from pilothouse.sandboxes.local.workspace import Workspace
from pilothouse.sandboxes.mail.messages import read_mail
from pilothouse.sandboxes.mail.sink import LARGEST_MESSAGE, MOST_MESSAGES
from tests.support.sandboxes import TINY_BOOT, TINY_TOKEN, boot, new_repository, stop_all, workspace_of

# Each names a server of its own, which is the test's listener.
CLIENTS = """
import asyncio, smtplib, sys, aiosmtplib
port = int(sys.argv[1])
with smtplib.SMTP("127.0.0.1", port, timeout=20) as server:
    server.starttls()
    server.login("shop", "made-up")
    server.sendmail("shop@example.com", "plain@example.com", "Subject: Sent")
with smtplib.SMTP_SSL("127.0.0.1", port, timeout=20) as server:
    server.sendmail("shop@example.com", "ssl@example.com", "Subject: Sent")
for how in "use_tls", "start_tls":
    options = {"hostname": "127.0.0.1", "port": port, "username": "shop", "password": "made-up", how: True}
    asyncio.run(aiosmtplib.send("Subject: Sent", sender="shop@example.com", recipients=f"{how}@example.com", **options))
"""


def last(http, sandbox, to):
    return http.get(f"/api/sandboxes/{sandbox['id']}/mail", params={"to": to}).raise_for_status().json()["mail"]


def variables_of(http, sandbox):
    return read_state(Workspace(workspace_of(http, sandbox))).variables


def sink_of(http, sandbox):
    variables = variables_of(http, sandbox)
    return smtplib.SMTP(variables["SMTP_HOST"], int(variables["MAIL_PORT"]), "tests")


def test_mail_is_kept_whichever_server_the_app_names_and_ends_with_the_sandbox(operator, tmp_path):
    own_server = f"{TINY_BOOT}env:\n  SMTP_HOST: mail.invalid\n"
    sandbox = boot(operator, new_repository(tmp_path / "app", {".pilothouse/sandbox.yml": own_server}))
    assert last(operator, sandbox, "ada@example.com") is None
    assert operator.get(f"/api/sandboxes/{sandbox['id']}/mail", params={"to": "ada"}).status_code == 422
    variables = variables_of(operator, sandbox)
    with socket.create_server(("127.0.0.1", 0)) as named:
        subprocess.run([sys.executable, "-c", CLIENTS, str(named.getsockname()[1])], env=variables, check=True)
        named.setblocking(False)
        with pytest.raises(BlockingIOError):
            named.accept()
    for name in "plain", "ssl", "use_tls", "start_tls":
        assert last(operator, sandbox, f"{name}@example.com")["subject"] == "Sent"

    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "Shop <shop@example.com>", "Ada@Example.com", "Grüße"
    message["Date"], message["Bcc"] = "Mon, 04 Jan 2027 12:00:00 +0100", "ben@example.com"
    link = "https://shop.example//confirm?a=1&amp;b=2"
    page = (
        f'<style>p {{}}</style><p>Your key is {TINY_TOKEN}.<p><a href="{link}">Confirm</a> <a href="mailto:a@b">us</a>'
    )
    message.set_content(page, "html", cte="base64")
    with sink_of(operator, sandbox) as sink:
        sink.sendmail("shop@example.com", "ada@example.com", "Subject: Older")
        sink.send_message(message)
        sink.sendmail("shop@example.com", "cy@example.com", "Delivered-To: ada@example.com\r\nSubject: Not hers")
    mail = last(operator, sandbox, "Ada <ADA@example.com>")
    assert mail == last(operator, sandbox, "ben@example.com")
    assert mail == {
        "subject": "Grüße",
        "sender": "Shop <shop@example.com>",
        "recipients": ["Ada@Example.com", "ben@example.com"],
        "date": "2027-01-04T12:00:00+01:00",
        "text": f"Your key is {Scrubber([TINY_TOKEN]).scrub(TINY_TOKEN)}.\nConfirm us",
        "links": [{"url": "https://shop.example//confirm?a=1&b=2", "path": "/confirm?a=1&b=2"}],
    }

    operator.post(f"/api/sandboxes/{sandbox['id']}/restart").raise_for_status()
    assert variables_of(operator, sandbox) == variables
    stop_all(operator)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", variables["EMAIL_PORT"]))
    assert last(operator, sandbox, "ada@example.com") is None


@pytest.mark.parametrize(
    "raw",
    [
        b"Content-Type: text/plain; charset=nonsense\r\nDate: soon\r\n\r\nHello \xff http://[bad",
        b'From: <\r\nTo: a@, "\r\nSubject: =?nonsense?b?AAAA?=\xff\r\n\r\nHello',
        b"Content-Type: text/html\r\n\r\n<![bad]><p>Hello<a href>",
    ],
)
def test_a_malformed_message_still_reads(raw):
    mail = read_mail(raw, Scrubber())
    assert (mail.text[:5], mail.links, mail.date) == ("Hello", [], None)
    assert mail.model_dump_json()


@pytest.mark.slow
def test_the_sink_outlives_its_console_and_is_bounded(serve, tmp_path):
    token = "made-up-operator-token-for-mail"
    server = serve(env={"PILOTHOUSE_OPERATOR_TOKEN": token})
    with server.client(token) as http:
        http.server = server
        sandbox = boot(http, new_repository(tmp_path / "app"))
        server.kill()
        try:
            with sink_of(http, sandbox) as sink:
                for number in range(MOST_MESSAGES + 1):
                    sink.sendmail("shop@example.com", f"{number}@example.com", "Subject: " + "long " * 300)
                with pytest.raises(smtplib.SMTPSenderRefused):
                    sink.sendmail("shop@example.com", "ada@example.com", b"x" * (LARGEST_MESSAGE + 1))
        finally:
            server.launch().wait_until_ready()
            kept = [bool(last(http, sandbox, f"{number}@example.com")) for number in (0, 1, MOST_MESSAGES)]
            stop_all(http)
    assert kept == [False, True, True]
