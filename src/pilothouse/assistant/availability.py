"""Whether Ask Pilothouse is on, and what it can be asked with."""

from typing import Any

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import find_endpoint, provider_names, user_of
from pilothouse.assistant.schemas import (
    AssistantConnections,
    AssistantLimits,
    AssistantProvider,
    AssistantSetup,
    ClaudeCodeConnection,
)
from pilothouse.core.errors import Forbidden
from pilothouse.github.records import is_connected
from pilothouse.llm.endpoints import BUILT_IN, label_of, origin_of
from pilothouse.llm.failures import ModelFailure
from pilothouse.runs.feature import Runs
from pilothouse.sandboxes.code.availability import code_facts

DEMO_PROVIDER = AssistantProvider(
    provider="scripted", label="Scripted demo model", host="this console", default_model="scripted-assistant"
)
SUGGESTIONS = [
    "Which scenarios passed in the latest evaluation?",
    "Why did the latest evaluation fail?",
    "What went wrong in the latest failed trace?",
    "How healthy were my agents in the last 24 hours?",
    "Draft an agent that researches a topic and cites its sources",
]
IS_OFF = "Ask Pilothouse is turned off on this console. Set PILOTHOUSE_ASSISTANT_ENABLED=true to turn it on."


def is_enabled(platform: Platform) -> bool:
    chosen = platform.settings.assistant_enabled
    return not platform.settings.traces_only and (platform.policy.is_local if chosen is None else chosen)


def require_enabled(platform: Platform) -> None:
    if not is_enabled(platform):
        raise Forbidden(IS_OFF, code="assistant_disabled")


def demo_model(runs: Runs) -> Any:
    """The demo declares it. Any other console has None."""
    return runs.declarations.models.get(str(DEMO_PROVIDER.default_model)) if runs.platform.settings.demo else None


def read_setup(runs: Runs, caller: Caller) -> AssistantSetup:
    platform = runs.platform
    caller.require_any_scope("traces:read", "runs:read")
    found = (_provider(platform, caller, name) for name in provider_names(platform, caller.tenant_id, user_of(caller)))
    return AssistantSetup(
        providers=[*filter(None, found), *([DEMO_PROVIDER] if demo_model(runs) else [])],
        connections=AssistantConnections(
            github=is_connected(platform, caller.tenant_id), claude_code=_claude_code(runs, caller)
        ),
        suggestions=SUGGESTIONS,
        limits=AssistantLimits(),
    )


def _claude_code(runs: Runs, caller: Caller) -> ClaudeCodeConnection:
    facts = code_facts(runs.sandboxes, caller)
    return ClaudeCodeConnection(
        supported=facts.code_sessions_supported,
        connected=facts.claude_code_connected,
        auth=facts.claude_code_auth,
        login=facts.claude_code_login,
        sandboxes=facts.claude_code_sandboxes,
    )


def _provider(platform: Platform, caller: Caller, name: str) -> AssistantProvider | None:
    try:
        _, endpoint = find_endpoint(platform, caller.tenant_id, user_of(caller), name)
    except ModelFailure:
        return None
    if endpoint is None:
        return None
    return AssistantProvider(
        provider=name,
        label=label_of(name),
        host=origin_of(endpoint.base_url),
        default_model=BUILT_IN[name].models[0] if endpoint.is_providers_own else None,
    )
