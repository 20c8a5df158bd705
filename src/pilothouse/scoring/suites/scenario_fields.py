"""One scenario, from the fields that any format gives it. Its key is empty until `keys` makes one."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pilothouse.scoring.scenarios import Expectations, Scenario, Stub, Turn
from pilothouse.scoring.suites.values import (
    Misread,
    Place,
    data_of,
    field_name,
    fields_of,
    flag_of,
    is_null,
    list_of,
    mapping_of,
    name_of,
    only_fields,
    optional_text,
    text_of,
    texts_of,
)

PROMPT_NAMES = ("prompt", "message", "input", "question")
EXPECTATIONS = ("tools", "contains", "not_contains")
_ROLES = ("user", "assistant")


def _history(value: Any, place: Place) -> list[Turn]:
    turns = []
    for index, item in enumerate(list_of(value, place)):
        at = (*place, index)
        fields = only_fields(item, ("role", "content", *_ROLES), at)
        if len(fields) == 1 and (role := next(iter(fields))) in _ROLES:
            fields = {"role": role, "content": fields[role]}
        role = field_name(fields.get("role"))
        if role not in _ROLES or set(fields) != {"role", "content"}:
            raise Misread("A turn of `history` has a `role`, user or assistant, and a `content`.", at)
        turns.append(Turn(role=role, content=text_of(fields["content"], (*at, "content"))))
    return turns


def _approvals(value: Any, place: Place) -> dict[str, bool]:
    if isinstance(value, list):
        return dict.fromkeys(texts_of(value, place), True)
    return {text_of(tool, place): flag_of(flag, (*place, tool)) for tool, flag in mapping_of(value, place).items()}


def _object(value: Any, place: Place) -> dict[str, Any]:
    data: dict[str, Any] = data_of(mapping_of(value, place), place)
    return data


def stubs_of(value: Any, place: Place) -> list[Stub]:
    if isinstance(value, Mapping):
        return [Stub(tool=text_of(tool, place), result=data_of(item, (*place, tool))) for tool, item in value.items()]
    return [_stub(item, (*place, index)) for index, item in enumerate(list_of(value, place))]


def _stub(value: Any, place: Place) -> Stub:
    fields = only_fields(value, tuple(Stub.model_fields), place)
    tool = name_of(fields.get("tool"), (*place, "tool"))
    if tool is None:
        raise Misread("A stub needs the `tool` that it stands in for.", place)
    return Stub(
        tool=tool,
        arguments=_object(fields.get("arguments"), (*place, "arguments")),
        result=data_of(fields.get("result"), (*place, "result")),
        error=optional_text(fields.get("error"), (*place, "error")),
        fallback="fallback" in fields and flag_of(fields["fallback"], (*place, "fallback")),
    )


_READERS = {
    "key": name_of,
    "group": name_of,
    "notes": optional_text,
    "history": _history,
    "follow_ups": texts_of,
    "answers": texts_of,
    "approvals": _approvals,
    "stubs": stubs_of,
    "tags": texts_of,
    "params": _object,
    "production_only": flag_of,
}
SCENARIO_FIELDS = frozenset({"prompt", "expect", "expectations", *EXPECTATIONS, *_READERS})
_FIELDS_IN_A_GROUP = SCENARIO_FIELDS - {"group"}


def scenario_of(value: Any, place: Place, group: str | None = None) -> Scenario:
    fields, metadata = fields_of(
        {"prompt": value} if isinstance(value, str) else value, _FIELDS_IN_A_GROUP if group else SCENARIO_FIELDS, place
    )
    prompt = text_of(fields.get("prompt"), (*place, "prompt"))
    if not prompt.strip():
        raise Misread("This scenario has no `prompt`.", place)
    read = {
        name: _READERS[name](item, (*place, name))
        for name, item in fields.items()
        if name in _READERS and not is_null(item)
    }
    expectations, unknown = _expectations(fields, place)
    if unknown:
        metadata["expect"] = unknown
    key = read.pop("key", None) or ""
    # Every list and object is given, as copying the model's defaults would take a third of the time.
    lists: dict[str, Any] = {name: [] for name in ("history", "follow_ups", "answers", "stubs", "tags")}
    read = {"group": group, "approvals": {}, "params": {}, **lists, **read}
    return Scenario(key=key, prompt=prompt, expectations=expectations, metadata=metadata, **read)


def _expectations(fields: dict[str, Any], place: Place) -> tuple[Expectations, dict[str, Any]]:
    sources = [(fields, place)]
    unknown: dict[str, Any] = {}
    for name in ("expect", "expectations"):
        if name in fields:
            at = (*place, name)
            inner, others = fields_of(fields[name], EXPECTATIONS, at)
            sources.append((inner, at))
            unknown |= others
            # Kept as metadata, a misspelled expectation would let every answer pass.
            for other in others:
                for meant in get_close_matches(field_name(other)[:60], EXPECTATIONS, 1, 0.85):
                    raise Misread(f"`{other[:60]}` is not an expectation. Did you mean `{meant}`?", (*at, other))
    found: dict[str, list[str]] = {name: [] for name in EXPECTATIONS}
    for source, at in sources:
        for name in EXPECTATIONS:
            if name in source and not (name == "tools" and is_null(source[name])):
                found[name] += texts_of(source[name], (*at, name))
    return Expectations(**found), unknown


def listed_scenario(value: Any, place: Place) -> Scenario | None:
    """An entry of a plain list, where the prompt has several names and an entry without one is dropped."""
    if not isinstance(value, Mapping):
        value = {"prompt": value}
    fields = dict(value)
    written = {field_name(name): name for name in fields}
    for name in PROMPT_NAMES:
        if name in written and (prompt := text_of(fields[written[name]], (*place, name)).strip()):
            fields.pop(written[name])
            fields.pop(written.get("prompt"), None)
            break
    else:
        return None
    # A scenario as the API answers it can be sent back as it is.
    if "position" in fields:
        for name in ("id", "position", "enabled"):
            fields.pop(name, None)
    own = fields.get("metadata")
    kept = {}
    if isinstance(own, Mapping) and not any(field_name(name) in SCENARIO_FIELDS - {"expect"} for name in own):
        kept = data_of(fields.pop("metadata"), (*place, "metadata"))
    scenario = scenario_of({**fields, "prompt": prompt}, place)
    scenario.metadata.update(kept)
    return scenario
