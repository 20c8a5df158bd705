"""What the console lends a sandbox's app: a key for its traces, and the provider keys that a person allowed."""

import json

from sqlalchemy import delete
from sqlalchemy.orm import Session

from pilothouse.access import tokens
from pilothouse.access.models import ApiKey
from pilothouse.access.platform import Platform
from pilothouse.access.reach import may_reach_machine
from pilothouse.agents.providers.credentials import resolve_endpoint
from pilothouse.core.database import after_commit, new_id
from pilothouse.llm.endpoints import BUILT_IN, Endpoint
from pilothouse.llm.environment import LENT_HOSTS
from pilothouse.llm.failures import ModelFailure
from pilothouse.sandboxes.models import Sandbox


def lent_endpoints(platform: Platform, sandbox: Sandbox) -> list[Endpoint]:
    """Read anew at each start. With no actor, so a personal key is never among them."""
    endpoints = [resolve_endpoint(platform, sandbox.tenant_id, None, provider) for provider in sandbox.lent_providers]
    # The sandbox's code can read what it is lent.
    if any(each.from_environment for each in endpoints) and not may_reach_machine(platform.settings, sandbox.tenant_id):
        message = "The server's own keys are not lent to a tenant's sandbox. Save one under Settings → Providers."
        raise ModelFailure(message, "missing_credentials")
    return endpoints


def provider_variables(endpoints: list[Endpoint]) -> dict[str, str]:
    variables: dict[str, str] = {}
    others = {}
    for endpoint in endpoints:
        given = {"base_url": endpoint.base_url, "api_key": endpoint.api_key}
        if endpoint.provider in BUILT_IN:
            variables |= {f"{endpoint.provider}_{name}".upper(): value for name, value in given.items() if value}
        else:
            others[endpoint.provider] = given
    return variables | ({LENT_HOSTS: json.dumps(others)} if others else {})


def lend_trace_key(platform: Platform, session: Session, sandbox: Sandbox) -> dict[str, str]:
    """Replaces the sandbox's key, and gives the variables by which any OpenTelemetry exporter uses the new one."""
    revoke_trace_key(platform, session, sandbox)
    token, sandbox.trace_key_id = tokens.new_token(), new_id()
    key = ApiKey(id=sandbox.trace_key_id, name=f"Sandbox {sandbox.id[:8]}", scopes=["traces:write"], actions=[])
    key.digest, key.masked_token = tokens.digest(token), tokens.masked(token)
    session.add(key)
    return {
        "OTEL_EXPORTER_OTLP_ENDPOINT": sandbox.console_url,
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{token}",
        "OTEL_RESOURCE_ATTRIBUTES": f"pilothouse.source=sandbox,pilothouse.sandbox_id={sandbox.id}",
    }


def revoke_trace_key(platform: Platform, session: Session, sandbox: Sandbox) -> None:
    if sandbox.trace_key_id:
        session.execute(delete(ApiKey).where(ApiKey.id == sandbox.trace_key_id))
        sandbox.trace_key_id = None
        after_commit(session, platform.keyring.forget_all)
