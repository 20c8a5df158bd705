"""What the host's permission, quota and usage hooks mean, including when they are unset, silent or broken."""

import inspect
import logging
from dataclasses import dataclass

from pilothouse.access.grants import Action
from pilothouse.access.hooks import Hooks, LocalOnly, LocalUntilFirstMember, Members
from pilothouse.access.members.roles import Member
from pilothouse.core.errors import Overloaded, QuotaExceeded, RateLimited

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Policy:
    hooks: Hooks
    multi_tenant: bool

    @property
    def is_local(self) -> bool:
        auth = self.hooks.auth
        return auth.is_local if isinstance(auth, LocalUntilFirstMember) else isinstance(auth, LocalOnly)

    @property
    def has_members(self) -> bool:
        """Whether people sign in to the console itself, or will once it has its first member."""
        return isinstance(self.hooks.auth, Members)

    def permits(self, actor: object | None, action: Action, subject: object | None) -> bool:
        checker = self.hooks.permission_checker
        has_role = isinstance(actor, Member)
        if isinstance(actor, Member) and not actor.may(action, subject):
            return False  # A checker can narrow a role, and never widen it.
        unasked = has_role or action != "run_commands"
        if checker is None:
            return unasked
        if self.multi_tenant and actor is None:
            return False
        try:
            answer = checker(actor, action, subject)
            if inspect.isawaitable(answer):
                raise TypeError("permission_checker must answer at once, and not with an awaitable.")
        except Exception:
            logger.exception("permission_checker raised, so %s is denied.", action)
            return False
        if answer is None:
            return unasked and not self.multi_tenant
        return bool(answer)

    def check_quota(self, tenant_id: str, kind: str) -> None:
        if self.hooks.quota_checker is None:
            return
        try:
            answer = self.hooks.quota_checker(tenant_id, kind)
        except Exception as error:
            logger.exception("quota_checker raised, so %s is put off.", kind)
            raise Overloaded("The quota could not be checked. Try again shortly.", retry_after=5) from error
        if answer is None or answer is True:
            return
        message = str(answer or f"The quota for {kind} is used up.")
        if kind == "trace_ingest":
            raise RateLimited(message, code="quota_exceeded", retry_after=60)
        raise QuotaExceeded(message)

    def record_usage(self, tenant_id: str, kind: str, amount: int) -> None:
        if self.hooks.usage_recorder is None:
            return
        try:
            self.hooks.usage_recorder(tenant_id, kind, amount)
        except Exception:  # The work is done by now, and must not be reported as failed.
            logger.exception("usage_recorder raised, so %d of %s went unrecorded.", amount, kind)
