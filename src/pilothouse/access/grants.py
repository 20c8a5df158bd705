"""The names of what a caller may do. An action is asked of anyone, and a scope limits a key."""

from typing import Literal, get_args

Action = Literal[
    "answer_input_request",
    "delete_traces",
    "edit_agents",
    "edit_evaluations",
    "manage_api_keys",
    "manage_credentials",
    "manage_github",
    "manage_project_secrets",
    "manage_recordings",
    "manage_settings",
    "publish_pull_request",
    "replace_scenarios",
    "run_agents",
    "run_commands",
    "take_over_browser",
]
ACTIONS: tuple[Action, ...] = get_args(Action)
PERMISSION_ACTIONS = ACTIONS  # Its name in `pilothouse`.

Scope = Literal[
    "traces:write", "traces:read", "runs:read", "workflows:run", "agents:write", "evals:write", "approvals:write"
]
SCOPES: dict[Scope, str] = {
    "traces:write": "Send traces and scores",
    "traces:read": "Read traces, metrics and observed agents",
    "runs:read": "Read runs and their results",
    "workflows:run": "Start and cancel runs",
    "agents:write": "Create and change agents",
    "evals:write": "Create and run evaluations",
    "approvals:write": "Answer requests for approval and for secrets",
}
DEFAULT_SCOPES: frozenset[Scope] = frozenset(SCOPES) - {"approvals:write"}
