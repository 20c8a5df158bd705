"""An agent that the host's code declares, and the digest by which a change to that code makes a version."""

import inspect
import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from pilothouse.agents.declared import Declaration
from pilothouse.agents.schemas import PROVIDERS, DeclaredAs
from pilothouse.llm.names import provider_of
from pilothouse.runs.tools.tool import Tool

_PROVIDER_PREFIX = re.compile(rf"({'|'.join(PROVIDERS)})(?:-chat|-responses)?[:/](.+)")


@dataclass(kw_only=True)
class DeclaredAgent:
    name: str
    slug: str
    # A pydantic-ai agent, a function, or None for an agent that is only configuration.
    runner: Any
    provider: str | None
    model: Any
    deps: Any
    tenant_id: str | None
    fields: dict[str, Any]
    tools: Sequence[Tool]
    # By tenant: the pydantic-ai model, or the name that only pydantic-ai knows, that its record stands for.
    own_models: dict[str, tuple[str, str, Any]] = field(default_factory=dict)

    @property
    def declared_as(self) -> DeclaredAs:
        return (
            "configuration" if self.runner is None else "pydantic_ai" if is_pydantic_agent(self.runner) else "callable"
        )

    @property
    def chooses_its_model(self) -> bool:
        return inspect.isroutine(self.model)

    def own_tools(self) -> dict[str, Any]:
        """Those of a pydantic-ai agent that are known before it runs."""
        return _tools_of(self.runner) if self.declared_as == "pydantic_ai" else {}

    def action_prompt(self, action_name: str) -> str | None:
        actions = self.fields.get("action_prompts", ())
        return next((action["prompt"] for action in actions if action["name"] == action_name), None)

    def declaration(self, tenant_id: str, guarded: Sequence[object]) -> Declaration:
        """`guarded` are the functions that the console was told need approval."""
        fields, locked = dict(self.fields), list(self.fields.get("approval_required_tools", ()))
        fields["provider"], fields["model"] = self._model_names(tenant_id)
        locked += [tool.name for tool in self.tools if tool.approval]
        code = [[tool.name, tool.description, tool.parameters, _source(tool.function)] for tool in self.tools]
        if self.declared_as == "pydantic_ai":
            fields, locked, code = _read_pydantic_agent(self.runner, fields, locked, guarded)
        elif self.runner is not None:
            code = [[_source(self.runner)]]
        locked = list(dict.fromkeys(locked))
        fields.pop("approval_required_tools", None)
        digest = sha256(json.dumps([self.name, fields, locked, code], sort_keys=True, default=_kind).encode())
        return Declaration(self.name, self.slug, self.declared_as, digest.hexdigest()[:12], locked, fields)

    def _model_names(self, tenant_id: str) -> tuple[str, str]:
        model = self.model(tenant_id) if self.chooses_its_model else self.model
        if model is None and self.declared_as == "pydantic_ai":
            model = self.runner.model
        if model is None:
            return "python", getattr(self.runner, "__name__", type(self.runner).__name__)
        if isinstance(model, tuple):
            return model
        if isinstance(model, str):
            if self.provider is None and (named := _PROVIDER_PREFIX.fullmatch(model)):
                return named[1], named[2]
            return self.provider or provider_of(model) or "openai", model
        self.own_models[tenant_id] = (model.system, model.model_name, model)
        return model.system, model.model_name


def is_pydantic_agent(thing: object) -> bool:
    """Without loading the library: if nothing has, this is none of its agents."""
    return "pydantic_ai.agent" in sys.modules and isinstance(thing, sys.modules["pydantic_ai.agent"].AbstractAgent)


def _tools_of(toolset: Any) -> dict[str, Any]:
    """Of an agent or of one of its toolsets, by the names that the model calls them, which approvals go by."""
    if hasattr(toolset, "toolsets"):
        return {name: tool for each in toolset.toolsets for name, tool in _tools_of(each).items()}
    if not hasattr(toolset, "wrapped"):
        return dict(toolset.tools) if isinstance(getattr(toolset, "tools", None), Mapping) else {}
    prefix = f"{toolset.prefix}_" if hasattr(toolset, "prefix") else ""
    renamed = {old: new for new, old in getattr(toolset, "name_map", {}).items()}
    return {prefix + renamed.get(name, name): tool for name, tool in _tools_of(toolset.wrapped).items()}


def _read_pydantic_agent(
    agent: Any, given: dict[str, Any], locked: list[str], guarded: Sequence[object]
) -> tuple[dict[str, Any], list[str], list[list[Any]]]:
    tools = _tools_of(agent)
    # It has no public way to list its instructions. A run records the ones that were really sent.
    prompts = [*getattr(agent, "_system_prompts", ()), *getattr(agent, "_system_prompt_functions", ())]
    prompts += getattr(agent, "_instructions", ())
    prompts = [getattr(prompt, "instruction", None) or getattr(prompt, "function", prompt) for prompt in prompts]
    fields = {
        "description": agent.description,
        "instructions": "\n\n".join(prompt for prompt in prompts if isinstance(prompt, str)),
        "tools": list(tools),
        "agent_class_name": agent.name,
    }
    code = [[name, tool.description, _source(tool.function)] for name, tool in tools.items()]
    code += [
        [_source(prompt) for prompt in prompts if callable(prompt)],
        [agent.output_json_schema(), agent.model_settings],
    ]
    own = [name for name, tool in tools.items() if tool.requires_approval or tool.function in guarded]
    return fields | given, locked + own, code


def _source(function: Any) -> str | None:
    try:
        return inspect.getsource(function if inspect.isroutine(function) else type(function))
    except (OSError, TypeError):  # It was typed at a prompt, or is built in.
        return getattr(function, "__qualname__", None)


def _kind(value: object) -> str:
    return type(value).__name__
