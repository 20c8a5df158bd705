"""One attempt at one message, in its channel's form."""

from urllib.parse import urlsplit

from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import Scrubber, scrubbed
from pilothouse.alerts.destinations import why_unavailable
from pilothouse.alerts.forms import mail, slack, webhook
from pilothouse.alerts.forms.outcome import Outcome
from pilothouse.alerts.forms.posting import post_json
from pilothouse.alerts.links import link_base
from pilothouse.alerts.models import Channel, Delivery
from pilothouse.alerts.notices import Notice
from pilothouse.alerts.secrets import signing_secrets, url_of
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.scoring.text import one_line

LONGEST_OUTCOME = 300


def send(platform: Platform, channel: Channel, delivery: Delivery) -> Outcome:
    if refusal := why_unavailable(platform.settings, channel.kind):
        return Outcome(refusal, is_final=True)
    scrubber = platform.vault.scrubber(channel.tenant_id)
    notice = _scrubbed(Notice.model_validate(delivery.content), scrubber)
    base = link_base(platform.settings.public_url, channel)
    if channel.kind == "mail":
        outcome = mail.send(platform.settings, channel.addresses, delivery.id, notice, base)
    else:
        try:
            with platform.database.read(channel.tenant_id) as session:
                url = url_of(platform.vault, session, channel)
                secrets = signing_secrets(platform.vault, session, channel) if channel.kind == "webhook" else []
        except NotFound:
            return Outcome("The channel was deleted.", is_final=True)
        body = webhook.body_of(notice, base) if secrets else slack.body_of(notice, base)
        headers = webhook.signed_headers(delivery.id, body, secrets) if secrets else {}
        outcome = post_json(platform.settings, url, body, headers)
        # An error page may repeat the path that it was asked for.
        scrubber = Scrubber([urlsplit(url).path, urlsplit(url).query], under=scrubber)
    return outcome._replace(text=one_line(scrubber.scrub(storable(outcome.text)), LONGEST_OUTCOME))


def _scrubbed(notice: Notice, scrubber: Scrubber) -> Notice:
    """Its parts were masked as they were stored, but a secret may have been saved since."""
    words = scrubbed(notice.model_dump(include={"title", "text", "facts"}), scrubber)
    return notice.model_copy(update=words | {"parts": [_scrubbed(part, scrubber) for part in notice.parts]})
