"""YAML to and from plain data, through libyaml's events: quick, bounded, and with no guessing of types."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from pilothouse.scoring.suites.values import DEEPEST, TOO_DEEP, TYPED, Bare, Place, field_name, on_line

MOST_VALUES = 500_000
# What aliases may add in all: their characters, and a weight for each value.
_MOST_REPEATED = 8 * 2**20
_VALUE_WEIGHT = 16
_STANDARD_TAG = "tag:yaml.org,2002:"
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_NUMBER_SIGN = re.compile(r"[ \t]#\d")
_CUT_AT_NUMBER_SIGN = re.compile(r"[ \t]+(#\d+)")
# A word processor curls the quotes that were typed around a value.
_CURLY_QUOTED = re.compile("“[^“”]*”|‘[^‘’]*’")
# Reading tidies these at the start of a line, or folds them as line breaks. Double quotes keep them.
_UNTIDY = re.compile("[\x85\u2028\u2029\xa0\u200b]")
_NO_KEY, _MERGE = object(), object()
_RESOLVER = yaml.resolver.Resolver()


def parse_yaml(text: str) -> list[Any]:
    """Each document of the text. Scalars are `str`, `Bare`, or None where nothing was written."""
    try:
        return [document for document in _documents(text) if document is not None]
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise on_line(line, "YAML does not allow a control character here. Remove it.") from None


def _documents(text: str) -> list[Any]:
    next_event: Callable[[], Any] = yaml.CBaseLoader(text).get_event
    lines = _LINE_BREAK.split(text) if _NUMBER_SIGN.search(text) else None
    documents: list[Any] = []
    anchors: dict[str, tuple[Any, int]] = {}
    around: list[tuple[Any, Any, str | None, int]] = []
    parent: Any = documents
    key: Any = _NO_KEY
    value: Any
    weight = repeated = values = 0
    while event := next_event():
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = _scalar(event, lines)
            size = _VALUE_WEIGHT + len(event.value)
            weight += size
            if event.anchor:
                anchors[event.anchor] = value, size
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(around) >= DEEPEST:
                raise _at(event, TOO_DEEP)
            around.append((parent, key, event.anchor, weight))
            parent, key = {} if kind is yaml.MappingStartEvent else [], _NO_KEY
            weight += _VALUE_WEIGHT
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = _merged(parent, event) if kind is yaml.MappingEndEvent and _MERGE in parent else parent
            parent, key, anchor, weight_before = around.pop()
            if anchor:
                anchors[anchor] = value, weight - weight_before
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise _at(
                    event, f"`*{event.anchor[:60]}` names no earlier anchor. Put text that starts with * in quotes."
                )
            value, size = anchors[event.anchor]
            weight, repeated = weight + size, repeated + size
            if repeated > _MOST_REPEATED:
                raise _at(event, "Aliases repeat more than 8 MiB of this document.")
        else:
            continue
        values += 1
        if values > MOST_VALUES:
            raise _at(event, f"The document holds more than {MOST_VALUES:,} values.")
        if type(parent) is list:
            parent.append(value)
        elif key is not _NO_KEY:
            parent[key], key = value, _NO_KEY
        elif not isinstance(value, str):
            raise _at(event, "A name must be text. Put text that has braces or starts with `? ` in quotes.")
        else:
            key = _MERGE if value == "<<" and not getattr(event, "style", None) else value
            if key in parent:
                raise _at(event, f"`{value[:60]}` is given twice. Is a `- ` missing before it?")
    return documents


def _merged(mapping: dict[Any, Any], event: yaml.Event) -> dict[Any, Any]:
    sources = mapping.pop(_MERGE)
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise _at(event, "`<<` takes an object, or a list of objects.")
        mapping.update({name: value for name, value in source.items() if name not in mapping})
    return mapping


def _scalar(event: Any, lines: list[str] | None) -> str | None:
    text: str = event.value
    if event.tag and not event.tag.startswith(_STANDARD_TAG):
        raise _at(event, "YAML reads a leading ! as a tag. Put the text in quotes.")
    if event.style or event.tag == f"{_STANDARD_TAG}str":
        return text
    if lines and event.end_mark.line < len(lines):
        cut = _CUT_AT_NUMBER_SIGN.match(lines[event.end_mark.line], event.end_mark.column)
        if cut:
            raise on_line(
                event.end_mark.line + 1, f"YAML would drop `{cut[1][:20]}` as a comment. Put the text in quotes."
            )
    if not text:
        return None
    if TYPED.fullmatch(text):
        return Bare(text)
    if text.isascii():
        return text
    return (text[1:-1] if _CURLY_QUOTED.fullmatch(text) else text).replace("\xa0", " ")


def _at(event: Any, cause: str) -> Exception:
    return on_line(event.start_mark.line + 1, cause)


def _explained(error: yaml.MarkedYAMLError, text: str) -> Exception:
    problem, context = error.problem or "", error.context or ""
    # An unclosed quote or bracket is noticed far below the line that opened it.
    opened_earlier = any(word in context for word in ("quoted scalar", "flow", "simple key"))
    mark = (error.context_mark if opened_earlier else None) or error.problem_mark
    index = mark.line if mark else 0
    line = "".join(_LINE_BREAK.split(text)[index : index + 1])
    if "nesting depth" in problem:
        return on_line(index + 1, TOO_DEEP)
    if "\t" in line[: len(line) - len(line.lstrip())] or "tab character" in problem:
        index = error.problem_mark.line if error.problem_mark else index
        advice = "Indent with spaces, not tabs."
    elif "mapping values" in problem:
        advice = "Put text that has `: ` in quotes, and check the indentation."
    elif "escape" in problem:
        advice = "Use single quotes around text that has a backslash."
    else:
        advice = "Check its quotes, brackets and indentation."
    return on_line(index + 1, f"This is not valid YAML: {f'{problem} {context}'.strip()}. {advice}")


def line_of(text: str, place: Place) -> int | None:
    """The line nearest to a place, whose first step is the document's index. It serves for JSON too."""
    try:
        roots = [node for node in yaml.compose_all(text, yaml.CBaseLoader) if node.value != ""]
    except yaml.YAMLError:
        return None
    node: Any = yaml.SequenceNode("", roots)
    mark = None
    for step in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            mark = node.start_mark
        elif isinstance(node, yaml.MappingNode):
            pair = next((pair for pair in node.value if field_name(pair[0].value) == field_name(step)), None)
            if pair is None:
                break
            mark, node = pair[0].start_mark, pair[1]
    return mark.line + 1 if mark else None


def dump_yaml(document: dict[str, Any]) -> str:
    events = [
        yaml.StreamStartEvent(),
        yaml.DocumentStartEvent(),
        *_events(document),
        yaml.DocumentEndEvent(),
        yaml.StreamEndEvent(),
    ]
    text: str = yaml.emit(events, Dumper=yaml.CBaseDumper, allow_unicode=True, width=2**30)
    if "\\U000" in text:
        # libyaml escapes emoji, and people edit this text. The slower emitter leaves them readable.
        text = yaml.emit(events, Dumper=yaml.BaseDumper, allow_unicode=True, width=2**30)
    return text


def _events(value: Any) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for name, item in value.items():
            yield _text_event(str(name))
            yield from _events(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list | tuple):
        short = len(value) <= 8 and all(not isinstance(item, dict | list) and len(str(item)) <= 30 for item in value)
        yield yaml.SequenceStartEvent(None, None, True, flow_style=short)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif value is None or isinstance(value, int | float):
        yield yaml.ScalarEvent(None, None, (True, False), "null" if value is None else repr(value).lower())
    else:
        yield _text_event(str(value))


def _text_event(text: str) -> yaml.ScalarEvent:
    if not text.isascii() and _UNTIDY.search(text):
        return yaml.ScalarEvent(None, None, (False, True), text, style='"')
    if "\n" in text:
        return yaml.ScalarEvent(None, None, (False, True), text, style="|")
    # Quoted wherever any YAML reader, not only this one, would take it for something else.
    other_reading = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)) != f"{_STANDARD_TAG}str"
    plain = not (other_reading or TYPED.fullmatch(text) or text[:1] in "“‘")
    return yaml.ScalarEvent(None, None, (plain, True), text)
