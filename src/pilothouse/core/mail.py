"""Sending mail through the operator's SMTP server."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from pilothouse.core.addresses import is_loopback
from pilothouse.core.errors import PilothouseError
from pilothouse.core.settings import Settings

if TYPE_CHECKING:
    from smtplib import SMTP

TIMEOUT_SECONDS = 15


class MailFailed(PilothouseError):
    status, code = 502, "mail_failed"

    def __init__(self, message: str, *, is_final: bool = False) -> None:
        super().__init__(message)
        self.is_final = is_final  # Sending it again would not help.


def send_mail(
    settings: Settings, to: Sequence[str], subject: str, text: str, html: str | None = None, *, id: str | None = None
) -> list[str]:
    """Blocks. Returns the recipients that the server refused while it took others. `id` makes the Message-ID."""
    from email.message import EmailMessage
    from email.policy import SMTP
    from email.utils import formatdate, make_msgid

    smtp_url, sender = _server_and_sender(settings)
    domain = sender.rpartition("@")[2]
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    message["From"], message["To"] = settings.mail_from, ", ".join(to)
    # The mail library would decode what looks like an encoded word, line breaks and all.
    message["Subject"] = " ".join(subject.split()).replace("=?", "= ?")
    message["Date"], message["Auto-Submitted"] = formatdate(usegmt=True), "auto-generated"
    message["Message-ID"] = f"<{id}@{domain}>" if id else make_msgid(domain=domain)
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
    with _talking(smtp_url) as server:
        return list(server.sendmail(sender, list(to), message.as_bytes()))


def check_mail_server(settings: Settings) -> None:
    """Goes as far as naming the sender, and sends nothing."""
    smtp_url, sender = _server_and_sender(settings)
    with _talking(smtp_url) as server:
        code, reply = server.mail(sender)
    if code != 250:
        raise MailFailed(f"The mail server refused the sender: {_said(code, reply)}")


def _server_and_sender(settings: Settings) -> tuple[str, str]:
    from email.utils import parseaddr

    if not (settings.smtp_url and settings.mail_from):
        raise MailFailed("Mail is not set up. Set PILOTHOUSE_SMTP_URL and PILOTHOUSE_MAIL_FROM.", is_final=True)
    return settings.smtp_url.get_secret_value(), parseaddr(settings.mail_from)[1]


@contextmanager
def _talking(smtp_url: str) -> Iterator["SMTP"]:
    """Whatever goes wrong, in the block too, is a `MailFailed`."""
    import smtplib

    try:
        with _logged_in(smtp_url) as server:
            yield server
    except smtplib.SMTPRecipientsRefused as error:
        code, reply = min(error.recipients.values())
        raise MailFailed(f"The mail server refused the address: {_said(code, reply)}", is_final=code >= 500) from None
    except smtplib.SMTPAuthenticationError as error:
        raise MailFailed(f"The mail server refused the login: {_said(error.smtp_code, error.smtp_error)}") from None
    except smtplib.SMTPResponseException as error:
        said = _said(error.smtp_code, error.smtp_error)
        raise MailFailed(f"The mail server answered {said}", is_final=error.smtp_code >= 500) from None
    except (OSError, UnicodeError) as error:
        raise MailFailed(f"The mail server could not be reached: {error}") from None


@contextmanager
def _logged_in(smtp_url: str) -> Iterator["SMTP"]:
    import smtplib
    import ssl

    url = urlsplit(smtp_url)
    host = url.hostname or ""
    server: SMTP
    if url.scheme == "smtps":
        server = smtplib.SMTP_SSL(host, url.port or 465, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context())
    else:
        server = smtplib.SMTP(host, url.port or 587, timeout=TIMEOUT_SECONDS)
    with closing(server):
        if url.scheme == "smtp" and url.query != "tls=off":
            server.ehlo_or_helo_if_needed()
            if server.has_extn("starttls"):
                server.starttls(context=ssl.create_default_context())
            elif not is_loopback(host):
                raise MailFailed("The mail server offers no TLS. To send in the clear, add ?tls=off to its URL.")
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
        server.ehlo_or_helo_if_needed()
        yield server
        with suppress(OSError):  # It has taken the mail by now.
            server.quit()


def _said(code: int, reply: bytes | str) -> str:
    return f"{code} {reply.decode(errors='replace') if isinstance(reply, bytes) else reply}"
