"""What each role may do, and the member that hooks and tools are given as their actor."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from pilothouse.access.grants import ACTIONS, Action
from pilothouse.core.settings import Settings

Role = Literal["viewer", "member", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)

_OF_ROLE: dict[Role, frozenset[Action]] = {
    "viewer": frozenset(),
    "member": frozenset(
        [
            "answer_input_request",
            "edit_agents",
            "edit_evaluations",
            "manage_api_keys",
            "publish_pull_request",
            "replace_scenarios",
            "run_agents",
            "take_over_browser",
        ]
    ),
    "admin": frozenset(ACTIONS) - {"run_commands"},
}


def actions_of(role: Role, settings: Settings) -> frozenset[Action]:
    lowest = settings.run_commands_role
    runs_commands = lowest is not None and ROLES.index(role) >= ROLES.index(lowest)
    return _OF_ROLE[role] | {"run_commands"} if runs_commands else _OF_ROLE[role]


@dataclass(frozen=True)
class Member:
    id: str
    tenant_id: str
    email: str
    name: str
    role: Role
    actions: frozenset[Action] = field(repr=False)
    session_id: str | None = field(default=None, repr=False, compare=False)  # If a browser's cookie named them.

    def may(self, action: Action, subject: object | None) -> bool:
        if action == "manage_api_keys" and self.role != "admin" and getattr(subject, "creator_id", self.id) != self.id:
            return False
        return action in self.actions

    def refusal(self, action: Action) -> str | None:
        """Why not, when the role is the reason."""
        if action in self.actions:
            is_others_key = action == "manage_api_keys" and self.role != "admin"
            return "Only an admin can revoke a key that someone else made." if is_others_key else None
        if action == "run_commands":
            return (
                f"Your role, {self.role}, lacks the permission run_commands. No role has it until whoever runs this "
                "console sets PILOTHOUSE_RUN_COMMANDS_ROLE."
            )
        return f"Your role, {self.role}, lacks the permission {action}. Ask an admin of this console."
