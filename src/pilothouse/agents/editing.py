"""Creates, changes, copies, restores and deletes agents."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.approvals import served_tools, unknown_approvals
from pilothouse.agents.configuration import without_repeats
from pilothouse.agents.models import Agent, AgentVersion, DeclaredTool
from pilothouse.agents.observed import UNKNOWN_MODEL
from pilothouse.agents.providers.credentials import require_provider
from pilothouse.agents.records import available_tools, find_agent, locked_agents, portable_tools, require_editing
from pilothouse.agents.schemas import (
    LONGEST_NAME,
    AgentChange,
    AgentDetail,
    AgentFields,
    CopiedAgent,
)
from pilothouse.agents.slugs import free_slug, slug_of
from pilothouse.agents.versions import VERSIONED, add_version, apply, differing, summary_of
from pilothouse.core.database import NO_TENANT, Database
from pilothouse.core.errors import Conflict, Invalid, NotFound

_COPY = " (Copy)"
_DECLARED = "This agent is declared in code. Change it there, or duplicate it to edit a copy here."
_OBSERVED = "This agent was seen in traces, and runs elsewhere. Duplicate it to get one that you can edit and run."

AGENT_DELETED_JOB = "agents.deleted"  # For what its runs kept outside their own rows.


def create_agent(platform: Platform, caller: Caller, fields: AgentFields) -> AgentDetail:
    require_editing(platform, caller)
    values, tools = _checked(platform, caller, fields.columns()), available_tools(platform.database)
    require_provider(platform, caller, fields.provider)
    values["tools"] = values["tools"] or _schema_tools_for(platform.database, values["name"])
    with locked_agents(platform.database, caller.tenant_id) as session:
        _check_values(session, values, tools)
        _check_approvals(session, values, Agent(tools=[], approval_required_tools=[]), tools)
        return _add_agent(platform, caller, session, values, "Created")


def _add_agent(
    platform: Platform, caller: Caller, session: Session, values: dict[str, Any], summary: str
) -> AgentDetail:
    agent = Agent(**values | {"slug": values.get("slug") or free_slug(session, slug_of(values["name"]))})
    session.add(agent)
    add_version(session, agent, summary, caller.label, [])
    return _announced(platform, session, agent)


def update_agent(platform: Platform, caller: Caller, agent_id: str, change: AgentChange) -> AgentDetail:
    require_editing(platform, caller, agent_id)
    values = _checked(platform, caller, change.agent.columns(only_given=True))
    if "provider" in values:
        _check_new_provider(platform, caller, agent_id, values["provider"])
    tools = available_tools(platform.database)
    with locked_agents(platform.database, caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        values["slug"] = values.get("slug") or agent.slug
        values = {name: values[name] for name in differing(agent, values)}
        _check_editable(agent, values)
        # A tool that has since left the code must not stand in the way of other changes.
        _check_values(session, values, [*tools, *agent.tools])
        _check_approvals(session, values, agent, tools)
        _check_not_overtaken(session, agent, values, change.base_version)
        changed = apply(agent, values)
        if summary := summary_of(changed):
            add_version(session, agent, summary, caller.label, changed)
        return _announced(platform, session, agent)


def restore_version(platform: Platform, caller: Caller, agent_id: str, version_id: str) -> CopiedAgent:
    require_editing(platform, caller, agent_id)
    tools = available_tools(platform.database)
    with locked_agents(platform.database, caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        version = session.scalar(select(AgentVersion).filter_by(agent_id=agent.id, id=version_id))
        if version is None:
            raise NotFound("This agent has no such version.")
        if agent.declared_as:
            raise Invalid(_DECLARED, code="declared_agent")
        if agent.status == "observed":
            raise Invalid(_OBSERVED, code="observed_agent")
        values = {name: version.snapshot[name] for name in VERSIONED}
        left_out = _drop_unknown_tools(values, [*tools, *agent.tools])
        if summary := summary_of(changed := apply(agent, values)):
            add_version(session, agent, f"Restored v{version.number}. {summary}", caller.label, changed)
        return CopiedAgent(agent=_announced(platform, session, agent), left_out_tools=left_out)


def duplicate_agent(platform: Platform, caller: Caller, agent_id: str) -> CopiedAgent:
    require_editing(platform, caller, agent_id)
    tools = available_tools(platform.database)
    with locked_agents(platform.database, caller.tenant_id) as session:
        original = find_agent(session, agent_id)
        values = {name: getattr(original, name) for name in ("description", *VERSIONED)}
        values |= {"name": original.name[: LONGEST_NAME - len(_COPY)] + _COPY, "status": "draft"}
        left_out = _drop_unknown_tools(values, portable_tools(original, tools))
        if original.model == UNKNOWN_MODEL or original.declared_as == "callable":
            values |= AgentFields().model_dump(include={"provider", "model"})
        copy = _add_agent(platform, caller, session, values, f"Copied from {original.name}")
        return CopiedAgent(agent=copy, left_out_tools=left_out)


def delete_agent(platform: Platform, caller: Caller, agent_id: str) -> None:
    """Its versions, conversations and runs go with it. Its traces stay."""
    require_editing(platform, caller, agent_id)
    with locked_agents(platform.database, caller.tenant_id) as session:
        remove_agent(platform, session, agent := find_agent(session, agent_id))
    delete_files(platform, agent)


def remove_agent(platform: Platform, session: Session, agent: Agent) -> None:
    """With its secrets. Call `delete_files` once the session has committed."""
    session.delete(agent)
    for name in platform.vault.names(session, f"agents/{agent.id}/"):
        platform.vault.delete(session, name)
    platform.jobs.enqueue(session, AGENT_DELETED_JOB)
    platform.events.publish(agent.tenant_id, "agent", agent.id, "deleted", session=session)


def delete_files(platform: Platform, agent: Agent) -> None:
    platform.blobs.delete_prefix(agent.tenant_id, f"agents/{agent.id}")


def _schema_tools_for(database: Database, agent_name: str) -> list[str]:
    """`OrderAgent` starts with the tools that read orders."""
    named_after = select(DeclaredTool.name).where(DeclaredTool.model + "Agent" == agent_name)
    with database.read(NO_TENANT) as session:
        return sorted(session.scalars(named_after))


def _announced(platform: Platform, session: Session, agent: Agent) -> AgentDetail:
    session.flush()
    platform.events.publish(agent.tenant_id, "agent", agent.id, agent.status, session=session)
    return AgentDetail.model_validate(agent)


def _checked(platform: Platform, caller: Caller, values: dict[str, Any]) -> dict[str, Any]:
    if named := values.get("response_format", {}).get("json_schema"):
        _check_schema(named["schema"])
    # Names that point at something are left alone: masked, they would point at nothing.
    texts = values.keys() & {"name", "description", "instructions", "action_prompts", "response_format", "appearance"}
    scrubber = platform.vault.scrubber(caller.tenant_id)
    return values | {name: scrubbed(values[name], scrubber) for name in texts}


def _check_new_provider(platform: Platform, caller: Caller, agent_id: str, provider: str) -> None:
    """One whose key has since been removed must not stand in the way of other changes."""
    with platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
    if provider != agent.provider and "provider" in agent.editable:
        require_provider(platform, caller, provider)


def _check_schema(schema: dict[str, Any]) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise Invalid(
            f"response_format: This is no JSON Schema. At {error.json_path}, {error.message[:300]}."
        ) from None
    if schema.get("type") != "object":
        raise Invalid('response_format: Models take only a schema whose top level has "type": "object".')


def _check_values(session: Session, values: dict[str, Any], tools: list[str]) -> None:
    errors = [
        f"tools: There is no tool named {name}. Use a capability, or a tool that your code declares."
        for name in values.get("tools", [])
        if name not in tools
    ]
    if values.get("status") == "observed":
        errors.append("status: Only an agent that was seen in traces is observed. Use draft, active or archived.")
    if values.get("slug") and session.scalar(select(Agent.id).filter_by(slug=values["slug"])):
        errors.append(f"slug: Another agent has the slug {values['slug']}. Choose another.")
    if errors:
        raise Invalid(errors[0], errors=errors)


def _check_approvals(session: Session, values: dict[str, Any], before: Agent, tools: list[str]) -> None:
    known = [*tools, *before.tools, *before.approval_required_tools]
    if not (unknown := unknown_approvals(values.get("approval_required_tools", []), known)):
        return
    served, unlisted = served_tools(session, values.get("mcp_servers", before.mcp_servers))
    # A sandbox's tools are known only to the sandbox.
    if not (unknown := unknown_approvals(unknown, served)) or any(key.startswith("sandbox:") for key in unlisted):
        return
    message = f"approval_required_tools: There is no tool named {unknown[0]}. Check its spelling."
    if unlisted:
        message += f" The server {unlisted[0]} has not listed its tools yet: connect it under MCP Services."
    raise Invalid(message, errors=[message])


def _check_editable(agent: Agent, values: dict[str, Any]) -> None:
    if fixed := [name for name in values if name not in agent.editable]:
        message, code = (_DECLARED, "declared_agent") if agent.declared_as else (_OBSERVED, "observed_agent")
        raise Invalid(message, code=code, errors=[f"{name}: {message}" for name in fixed])
    if "approval_required_tools" in values:
        values["approval_required_tools"] = without_repeats(agent.locked_approvals + values["approval_required_tools"])


def _check_not_overtaken(session: Session, agent: Agent, values: dict[str, Any], base_version: int | None) -> None:
    if base_version is None or base_version == agent.version_number:
        return
    base = session.scalar(select(AgentVersion.snapshot).filter_by(agent_id=agent.id, number=base_version))
    if base is None:
        raise Invalid(f"base_version: This agent has no version {base_version}.")
    if overtaken := differing(agent, {name: base[name] for name in VERSIONED if name in values}):
        raise Conflict(
            f"Someone changed {', '.join(overtaken)} since v{base_version}. "
            f"Look at v{agent.version_number}, and then save again.",
            code="stale_version",
        )


def _drop_unknown_tools(values: dict[str, Any], known: list[str]) -> list[str]:
    unknown = [name for name in values["tools"] if name not in known]
    values["tools"] = [name for name in values["tools"] if name in known]
    values["approval_required_tools"] = [name for name in values["approval_required_tools"] if name not in unknown]
    return unknown
