"""Makes a tool of one of the host's functions. Its signature is the schema, and its docstring the description."""

import inspect
import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, get_type_hints

import msgspec
from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from pilothouse.core.errors import Misconfigured
from pilothouse.runs.host import Host
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import Tool

TOOL_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def function_tool(
    function: Callable[..., Any],
    host: Callable[[], Host],
    *,
    name: str | None = None,
    description: str | None = None,
    approval: bool = False,
    read_only: bool = False,
    timeout_seconds: float | None = None,
) -> Tool:
    name = name or getattr(function, "__name__", "")
    if not TOOL_NAME.fullmatch(name):
        raise Misconfigured(f"{name!r} cannot name a tool. Pass a name of up to 64 letters, digits, _ and -.")
    try:
        context_name, model = _read_signature(function)
        schema = model.model_json_schema(schema_generator=_WithoutTitles)
    except (NameError, TypeError, PydanticUserError) as error:
        reason = str(error).partition("\n")[0]
        raise Misconfigured(f"The parameters of the tool {name} cannot be described to a model: {reason}") from None
    del schema["title"]

    def parse(arguments: dict[str, Any]) -> dict[str, Any]:
        parsed = model.model_validate_json(msgspec.json.encode(arguments))
        return {str(field.alias): getattr(parsed, key) for key, field in model.model_fields.items()}

    def problems_with(arguments: dict[str, Any]) -> list[str]:
        try:
            parse(arguments)
        except ValidationError as error:
            return [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()]
        return []

    async def call(context: ToolContext, arguments: dict[str, Any]) -> Any:
        return await host().call(
            partial(function, **parse(arguments), **({context_name: context} if context_name else {}))
        )

    return Tool(
        name=name,
        description=description or inspect.getdoc(function) or "",
        parameters=schema,
        call=call,
        problems_with=problems_with,
        read_only=read_only,
        approval=approval,
        timeout_seconds=timeout_seconds,
        function=function,
    )


def _read_signature(function: Callable[..., Any]) -> tuple[str | None, type[BaseModel]]:
    """The parameter that takes the context, and a model of the others."""
    parameters = inspect.signature(function).parameters
    annotated = function.func if isinstance(function, partial) else function
    # The context's type may have been imported only for the type checker.
    hints = get_type_hints(annotated, localns={"ToolContext": ToolContext}, include_extras=True)
    context_name, fields = None, dict[str, Any]()
    for name, parameter in parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{parameter} cannot be passed by name.")
        if hints.get(name) is ToolContext or (name == "ctx" and name not in hints):
            context_name = name
        elif name not in getattr(function, "keywords", ()):
            # Under an alias, since names such as `schema` or `_id` cannot be a model's fields.
            kind = Annotated[hints.get(name, Any), Field(alias=name)]  # type: ignore[valid-type]
            fields[f"field_{len(fields)}"] = (kind, ... if parameter.default is parameter.empty else parameter.default)
    return context_name, create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
