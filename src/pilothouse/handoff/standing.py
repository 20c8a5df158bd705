"""Whether a browser's grants still stand, and what each is told of who has it."""

from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import asdict
from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from pilothouse.access.authentication import is_still_member
from pilothouse.access.members.models import AccessChange
from pilothouse.access.models import ApiKey
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.protocol import PageState
from pilothouse.core.database import now, table_of
from pilothouse.core.errors import Unauthorized
from pilothouse.handoff.errors import access_ended, session_ended
from pilothouse.handoff.models import Grant
from pilothouse.handoff.schemas import (
    BrowserDialog,
    BrowserStatus,
    BrowserTab,
    Handover,
    HumanAction,
    Intervention,
    Viewport,
)
from pilothouse.runs.browsing.control import Control, read_control
from pilothouse.runs.browsing.undriven import read_sandbox_control
from pilothouse.runs.feature import Runs

# Built once, since every click waits for it.
_GRANTS, _KEYS, _CHANGES = table_of(Grant), table_of(ApiKey), table_of(AccessChange)
_WITH_KEYS = (
    select(*_GRANTS.c["id", "revoked_at", "expires_at", "session_id", "key_id"], _KEYS.c.id.label("live_key_id"))
    .add_columns((_CHANGES.c.at > _GRANTS.c.issued_at).label("has_issuer_changed"))
    .outerjoin_from(_GRANTS, _KEYS, _KEYS.c.id == _GRANTS.c.key_id)
    .outerjoin(_CHANGES, _CHANGES.c.member_id == _GRANTS.c.actor_id)
    .where(_GRANTS.c.tenant_id == bindparam("tenant"), _GRANTS.c.id.in_(bindparam("ids", expanding=True)))
)


@dataclass(frozen=True)
class Standing:
    control: Control
    # By grant id, why it has ended. It covers the grants that were asked about, and the one in control.
    endings: dict[str, Unauthorized]

    def require(self, grant: Grant) -> BrowserSession:
        if ending := self.endings.get(grant.id):
            raise ending
        assert self.control.browser
        return self.control.browser

    def handover(self, grant: Grant) -> Handover:
        control, checkpoint = self.control, self.control.checkpoint
        status = "waiting_for_human_live" if checkpoint else control.status
        holder = None if control.holder in self.endings else control.holder
        return Handover(
            status="running" if status == "pending" else status,
            intervention=Intervention(state=control.intervention) if control.intervention else None,
            human_action=HumanAction(
                checkpoint_id=checkpoint.id,
                instructions=checkpoint.instructions,
                response_accepted=checkpoint.is_answered,
            )
            if checkpoint
            else None,
            control=None if holder is None else "mine" if holder == grant.id else "other",
            run_id=control.run_id or None,
        )

    def status(self, grant: Grant, page: PageState) -> BrowserStatus:
        return BrowserStatus(
            **dict(self.handover(grant)),
            url=page.url,
            title=page.title,
            viewport=Viewport(width=page.width, height=page.height),
            tabs=[BrowserTab(**asdict(tab)) for tab in page.tabs],
            dialog=BrowserDialog(**asdict(page.dialog)) if page.dialog else None,
            file_chooser=page.file_chooser,
            allowed_tools=grant.allowed_tools,
            expires_at=grant.expires_at,
        )


async def read_standing(runs: Runs, first: Grant, *others: Grant) -> Standing:
    """Of grants of one run or sandbox, in one read."""
    grants = (first, *others)
    standing = await runs.in_worker(_read, runs, first, {grant.id for grant in grants})
    for actor_id in {grant.actor_id for grant in grants if grant.actor_id}:
        if not await is_still_member(runs.platform, first.tenant_id, actor_id):
            for grant in grants:
                if grant.actor_id == actor_id:
                    standing.endings.setdefault(grant.id, access_ended("This grant's issuer no longer has access."))
    return standing


def has_ended(control: Control, session: Session, access_id: str) -> bool:
    return bool(_endings(session, control, [access_id]))


def _read(runs: Runs, like: Grant, ids: set[str]) -> Standing:
    with runs.platform.database.read(like.tenant_id) as session:
        read = read_sandbox_control if like.sandbox_id else read_control
        if (control := read(session, like.sandbox_id or like.run_id or "")) is None:
            raise access_ended("This grant's run has been deleted.")
        return Standing(control, _endings(session, control, ids | {control.holder} if control.holder else ids))


def _endings(session: Session, control: Control, ids: Collection[str]) -> dict[str, Unauthorized]:
    rows = session.connection().execute(_WITH_KEYS, {"tenant": control.tenant_id, "ids": list(ids)})
    browser, endings, unseen = control.browser, {}, set(ids)
    for row in rows:
        unseen.remove(row.id)
        if row.revoked_at:
            endings[row.id] = Unauthorized("This grant has been revoked.", code="ACCESS_REVOKED")
        elif row.expires_at <= now():
            endings[row.id] = Unauthorized("This grant has expired. Ask for a new one.", code="ACCESS_EXPIRED")
        elif row.key_id != row.live_key_id:
            endings[row.id] = access_ended("The key that issued this grant has been revoked.")
        elif row.has_issuer_changed:
            endings[row.id] = access_ended("The access of this grant's issuer has changed. Ask for a new one.")
        elif control.has_ended:
            endings[row.id] = access_ended("This grant's run has ended.")
        elif not (browser and browser.is_open and browser.id == row.session_id):
            endings[row.id] = session_ended()
    return endings | dict.fromkeys(unseen, access_ended("This grant's run has been deleted."))
