"""The methods by which a host declares its tools and agents. docs/runs.md explains them."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, TypeVar, overload

from pilothouse.runs.declarations import Declarations, ToolChoice
from pilothouse.runs.schema_tools.declare import schema_tools
from pilothouse.runs.tools.tool import Tool

F = TypeVar("F", bound=Callable[..., Any])


class Declaring:
    _declarations: Declarations

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(
        self,
        /,
        *,
        name: str | None = None,
        description: str | None = None,
        approval: bool = False,
        read_only: bool = False,
        timeout: timedelta | float | None = None,
    ) -> Callable[[F], F]: ...

    def tool(self, function: Any = None, /, *, timeout: timedelta | float | None = None, **options: Any) -> Any:
        """Offers a function, sync or async, to agents. It stays callable as it was."""

        def declare(function: F) -> F:
            seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
            self._declarations.add_function(function, timeout_seconds=seconds, **options)
            return function

        return declare if function is None else declare(function)

    def add_schema_tools(
        self,
        model: Any,
        *,
        filterable: Sequence[str],
        returns: Sequence[str],
        scope: Callable[[Any], Any] | None = None,
        engine: Any = None,
        name: str | tuple[str, str] | None = None,
    ) -> list[Tool]:
        """Three tools that find, count and get rows of a SQLAlchemy model, a Django model or a table."""
        tools = schema_tools(model, filterable=filterable, returns=returns, scope=scope, engine=engine, name=name)
        return [self._declarations.add_tool(tool) for tool in tools]

    def add_model(self, model: Any) -> None:
        """Lets evaluations of declared agents compare this pydantic-ai `Model`, by its `model_name`."""
        self._declarations.models[model.model_name] = model

    def add_target(self, agent: str, function: Callable[..., Any], *, tenant: str | None = None) -> None:
        """Lets evaluations call `function` for the observed agent with this name or slug. See docs/targets.md."""
        self._declarations.add_target(agent, function, tenant)

    def add_agent(
        self,
        name: str,
        agent: Any = None,
        *,
        model: Any = None,
        provider: str | None = None,
        instructions: str | None = None,
        description: str | None = None,
        tools: Sequence[ToolChoice] = (),
        approval_required_tools: Sequence[str] = (),
        actions: Mapping[str, str | Mapping[str, Any]] | None = None,
        mcp_servers: Sequence[str | Mapping[str, Any]] = (),
        model_config: Mapping[str, Any] | None = None,
        response_format: Mapping[str, Any] | None = None,
        checkpoints: Sequence[Mapping[str, str]] = (),
        limits: Mapping[str, Any] | None = None,
        deps: Any = None,
        slug: str | None = None,
        tenant: str | None = None,
    ) -> None:
        """Declares an agent by its configuration, or as `agent`: a pydantic-ai `Agent` or any function."""
        given = {
            "slug": slug,
            "description": description,
            "instructions": instructions,
            "tools": tools,
            "approval_required_tools": approval_required_tools,
            "action_prompts": [
                {"name": action, **({"prompt": prompt} if isinstance(prompt, str) else prompt)}
                for action, prompt in (actions or {}).items()
            ],
            "mcp_servers": mcp_servers,
            "model_config": model_config,
            "response_format": response_format,
            "checkpoints": checkpoints,
            "limits": limits,
        }
        self._declarations.add_agent(name, agent, given, model=model, provider=provider, deps=deps, tenant_id=tenant)
