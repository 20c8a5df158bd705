"""JSON Schemas for a model to read: short, and with no references, which some clients cannot follow."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_SAID_OF_OUTPUT = ("type", "description", "properties", "items", "anyOf")


def input_schema(model: type[BaseModel]) -> Schema:
    return {"properties": {}} | _rewritten(model.model_json_schema(), _for_input)


def output_schema(model: type[BaseModel]) -> Schema:
    """It holds for a reply that was cut too, since clients check: any field may be gone, and a list may end in text."""
    return _rewritten(model.model_json_schema(mode="serialization"), _for_output)


def _rewritten(root: Schema, rewrite: Callable[[Schema], Schema]) -> Schema:
    shapes = root.pop("$defs", {})

    def visit(schema: Any, inside: tuple[str, ...]) -> Any:
        if not isinstance(schema, dict):
            return schema
        schema = {key: value for key, value in schema.items() if key not in ("title", "discriminator")}
        if name := schema.pop("$ref", "").rpartition("/")[2]:
            shape = {} if name in inside else {key: each for key, each in shapes[name].items() if key != "description"}
            return visit(shape | schema, (*inside, name))
        for key in schema.keys() & {"items", "additionalProperties", "propertyNames"}:
            schema[key] = visit(schema[key], inside)
        for key in schema.keys() & {"anyOf", "oneOf", "prefixItems"}:
            schema["anyOf" if key == "oneOf" else key] = [visit(each, inside) for each in schema.pop(key)]
        if "properties" in schema:
            schema["properties"] = {field: visit(each, inside) for field, each in schema["properties"].items()}
        return rewrite(schema)

    root.pop("description", None)  # A class's docstring is for those who read the code.
    rewritten: Schema = visit(root, ())
    return rewritten


def _for_input(schema: Schema) -> Schema:
    """An argument is left out, rather than null."""
    if schema.get("default", 0) in (None, "", [], {}):
        del schema["default"]
    choices = [each for each in schema.pop("anyOf", ()) if each != {"type": "null"}]
    return choices[0] | schema if len(choices) == 1 else schema | ({"anyOf": choices} if choices else {})


def _for_output(schema: Schema) -> Schema:
    schema = {key: schema[key] for key in _SAID_OF_OUTPUT if key in schema}
    if items := schema.pop("items", None):
        schema["items"] = _either([items, {"type": "string"}])
    choices = schema.pop("anyOf", None)
    return _either(choices) | schema if choices else schema


def _either(choices: list[Schema]) -> Schema:
    if not all("type" in choice for choice in choices):
        return {}
    kinds = [kind for each in choices for kind in ([each["type"]] if isinstance(each["type"], str) else each["type"])]
    kinds = list(dict.fromkeys(kinds))
    detailed = [choice for choice in choices if len(choice) > 1]
    is_one_shape = len(detailed) == 1 and len(kinds) >= len(choices)
    return (detailed[0] if is_one_shape else {}) | {"type": kinds[0] if len(kinds) == 1 else kinds}
