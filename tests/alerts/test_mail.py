import pytest

from pilothouse.core.errors import Misconfigured
from pilothouse.core.mail import MailFailed, send_mail
from pilothouse.core.settings import load_settings
from tests.support.alerts import CHANNELS, attempted, new_alert, new_channel, send_test
from tests.support.receivers import mail_server, smtp_url
from tests.support.spans import send, simple

SENDER = "Pilothouse <console@example.test>"


def test_mail_goes_over_tls_with_a_login_and_users_text_stays_text(hosted, tmp_path, monkeypatch):
    with mail_server(tmp_path) as mailbox:
        monkeypatch.setenv("SSL_CERT_FILE", mailbox.authority)
        public = "https://console.example.test/ops"
        http = hosted(auth=lambda request: "ada", smtp_url=smtp_url(mailbox), mail_from=SENDER, public_url=public)
        http.headers["Host"] = "console.example.test"
        for address in ["", "team", "a@example.test\r\nBcc: b@example.test", "a@example.test, b@example.test"]:
            assert http.post(CHANNELS, json={"name": "M", "kind": "mail", "addresses": [address]}).status_code == 422
        channel = new_channel(http, kind="mail", addresses=[" team@example.test ", "nobody@example.test"])
        send(http, simple(error="Boom"))
        new_alert(http, "error_rate", 5, "<b>Ünï</b>\r\nBcc: x@example.test =?utf-8?q?=0ACc:_y?=", min_samples=1)
        delivery = attempted(http, channel)
        unknown = send_test(http, new_channel(http, kind="mail", addresses=["nobody@example.test"]))

    assert delivery["outcome"] == "The mail server took it, but refused nobody@example.test."
    assert (unknown["status"], "550 No such user" in unknown["outcome"]) == ("failed", True)
    (mail,) = mailbox.received
    assert (mail.recipients, mail["Bcc"], mail["Cc"], mail["From"]) == (["team@example.test"], None, None, SENDER)
    assert mail["Subject"] == "[Pilothouse] <b>Ünï</b> Bcc: x@example.test = ?utf-8?q?=0ACc:_y?= is firing"
    assert mail["Message-ID"] == f"<{delivery['id']}@example.test>"
    text, html = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert f"See the figures: {public}/metrics?range=1h" in text.splitlines()
    assert ("&lt;b&gt;Ünï" in html, "<b>" in html, f'href="{public}/metrics?range=1h"' in html) == (True, False, True)


def test_smtps_works_and_a_wrong_login_or_certificate_is_named(tmp_path, monkeypatch):
    def attempt(url):
        return send_mail(load_settings(smtp_url=url, mail_from=SENDER), ["team@example.test"], "Subject", "Text")

    with mail_server(tmp_path, "smtps") as mailbox:
        with pytest.raises(MailFailed, match="certificate"):
            attempt(smtp_url(mailbox, "smtps"))
        monkeypatch.setenv("SSL_CERT_FILE", mailbox.authority)
        with pytest.raises(MailFailed, match="refused the login"):
            attempt(smtp_url(mailbox, "smtps", "wrong"))
        assert (attempt(smtp_url(mailbox, "smtps")), len(mailbox.received)) == ([], 1)
    for wrong in [
        {"smtp_url": "mail.example.test"},
        {"smtp_url": "smtp://mail.example.test:99999"},
        {"mail_from": None},
        {"mail_from": "Pilothouse"},
    ]:
        with pytest.raises(Misconfigured, match=next(iter(wrong))):
            load_settings(**{"smtp_url": "smtp://mail.example.test", "mail_from": SENDER} | wrong)
