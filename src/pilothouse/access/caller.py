"""Who is calling. Every operation takes a `Caller`, and asks it before it acts."""

from dataclasses import dataclass, field

from pilothouse.access.actors import id_of
from pilothouse.access.audit.occasion import note_asked
from pilothouse.access.grants import ACTIONS, DEFAULT_SCOPES, Action, Scope
from pilothouse.access.members.roles import Member
from pilothouse.access.policy import Policy
from pilothouse.core.errors import Forbidden


@dataclass(frozen=True)
class KeyGrant:
    """What a key may do. `actions` are those that its creator had when it was made."""

    scopes: frozenset[Scope]
    actions: frozenset[Action]
    creator_id: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class Caller:
    policy: Policy = field(repr=False)
    tenant_id: str
    actor: object | None = None
    label: str | None = None
    key: KeyGrant | None = None
    is_operator: bool = False

    @property
    def actor_id(self) -> str | None:
        """The signed-in user's id, or that of the key's creator."""
        return id_of(self.actor) or (self.key.creator_id if self.key else None)

    def require_scope(self, scope: Scope | None) -> None:
        """People hold every scope. What no scope covers needs a key that has all the default ones."""
        if missing := self._missing_scopes(scope):
            raise Forbidden(
                f"This key lacks the scope {', '.join(sorted(missing))}. Create a key that has it.",
                code="missing_scope",
            )

    def has_scope(self, scope: Scope) -> bool:
        return not self._missing_scopes(scope)

    def require_any_scope(self, first: Scope, *others: Scope) -> None:
        if all(self._missing_scopes(scope) for scope in others):
            self.require_scope(first)

    def require(
        self, action: Action, subject: object | None = None, *, scope: Scope | None = None, audited: bool = True
    ) -> None:
        """May call the host's hook, so keep it off the event loop. The answer goes to the audit log."""
        is_allowed = not self._missing_scopes(scope) and self.may(action, subject)
        if audited:
            note_asked(self, action, subject, is_refused=not is_allowed)
        if is_allowed:
            return
        self.require_scope(scope)
        if action == "run_commands" and self.policy.is_local:
            raise Forbidden("This needs the operator token. Open the link that `pilothouse serve` prints.")
        if isinstance(self.actor, Member) and (reason := self.actor.refusal(action)):
            raise Forbidden(reason)
        raise Forbidden(f"You lack the permission {action}. Ask an administrator of this console for it.")

    def may(self, action: Action, subject: object | None = None) -> bool:
        if action not in ACTIONS:
            raise ValueError(f"{action!r} is not a permission action.")
        if action == "run_commands" and self.policy.is_local:
            return self.is_operator
        if self.key is not None:
            if action not in self.key.actions:
                return False
            if self.key.creator_id is not None and self.actor is None:
                return True  # With no actor_resolver, the checker's answer at the key's creation stands.
        return self.policy.permits(self.actor, action, subject)

    def permissions(self) -> list[Action]:
        """The actions that are allowed in general, with no subject."""
        return [action for action in ACTIONS if self.may(action)]

    def check_quota(self, kind: str) -> None:
        self.policy.check_quota(self.tenant_id, kind)

    def record_usage(self, kind: str, amount: int = 1) -> None:
        self.policy.record_usage(self.tenant_id, kind, amount)

    def _missing_scopes(self, scope: Scope | None) -> frozenset[Scope]:
        if self.key is None:
            return frozenset()
        return (DEFAULT_SCOPES if scope is None else frozenset([scope])) - self.key.scopes
