"""Suites and catalogs from text or files, in whichever format they come."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from pilothouse.scoring.scenarios import Group, Scenario, ScoringError, Suite
from pilothouse.scoring.suites.catalog import Catalog, Product, ScenarioSet, layered, suite_of
from pilothouse.scoring.suites.documents import catalog_of, names_in
from pilothouse.scoring.suites.keys import give_keys
from pilothouse.scoring.suites.limits import (
    LARGEST_DOCUMENT,
    MOST_LINES,
    TOO_LARGE_A_DOCUMENT,
    check_count,
    check_size,
)
from pilothouse.scoring.suites.lines import read_lines
from pilothouse.scoring.suites.scenario_fields import listed_scenario
from pilothouse.scoring.suites.tables import find_header, read_table
from pilothouse.scoring.suites.values import (
    NOT_TEXT,
    TOO_DEEP,
    Bare,
    Misread,
    Place,
    field_name,
    list_of,
    name_of,
    on_line,
)
from pilothouse.scoring.suites.yaml_text import MOST_VALUES, line_of, parse_yaml

_SUITE_LINE = re.compile(r"^(?:suite|groups):", re.MULTILINE)
# Alone, "Products:" is a heading. With a line of the second kind it begins a document.
_LIST_LINE = re.compile(r"^[ \t]*+(?:- +)?(?:groups|scenarios|products|catalog):|\A[\s-]*- +\w+:", re.MULTILINE | re.I)
_FIELD_LINE = re.compile(r"^[ \t]*+(?:- +)?(?:prompt|sets):", re.MULTILINE | re.IGNORECASE)
_MEANT_AS_JSON = re.compile(
    r"""\A[\[{ \t]+\n|[{,]\s*+["“'](?:prompt|message|input|question|scenarios|groups)["”']\s*:"""
)
_LEADING_COMMENTS = re.compile(r"(?:\s*+//.*)++")
_FENCED = re.compile(r"(\s*+)```\w*[ \t]*(\n.*\n)[ \t]*```\s*", re.DOTALL)
_PASTED_INDENT = re.compile(r"^[ \xa0\u200b]*+(?:-[ \xa0]++)?(?:\w+:\xa0)?", re.MULTILINE)


def read_suite(
    text: str,
    *,
    name: str = "suite",
    key_prefix: str | None = None,
    taken_keys: Collection[str] = (),
    include_production_only: bool = True,
    group: str | None = None,
) -> Suite:
    """`group` keeps one group, or one of a catalog's sets as `set` or `product/set`."""
    suite = _layers(_suites(_tidied(text), name, group), key_prefix, taken_keys)
    return _finished(suite, include_production_only)


def scenarios_from(
    items: Sequence[str | Mapping[str, Any]],
    *,
    name: str = "suite",
    key_prefix: str | None = None,
    taken_keys: Collection[str] = (),
    include_production_only: bool = True,
) -> list[Scenario]:
    try:
        scenarios = _listed(items, ())
    except Misread as error:
        raise ScoringError(f"Scenario {int(error.place[0]) + 1}: {error}" if error.place else str(error)) from None
    give_keys(scenarios, key_prefix, taken_keys)
    return _finished(Suite(name=name, scenarios=scenarios), include_production_only).scenarios


def load_suite(*paths: str | os.PathLike[str], include_production_only: bool = True, group: str | None = None) -> Suite:
    """The files, layered by key. Those that do not exist are skipped, but one must."""
    suites: list[Suite] = []
    for path in map(Path, paths):
        if path.exists():
            text = read_file(path)
            try:
                suites += _suites(_tidied(text), path.stem, group, is_yaml=path.suffix.lower() in (".yml", ".yaml"))
            except ScoringError as error:
                raise ScoringError(f"{path}: {error}") from None
    if not suites:
        raise ScoringError(f"There is no suite at {' or '.join(map(str, paths)) or 'any path'}.")
    return _finished(_layers(suites, None, ()), include_production_only)


def read_catalogs(text: str, *, name: str | None = None) -> list[Catalog]:
    """Documents with the same key are layered. `name` is the key of one that has none."""
    text = _tidied(text)
    documents = _json_documents(text) or parse_yaml(text := _indented(text))
    if not documents:
        raise ScoringError("The document is empty.")
    by_key: dict[str, Catalog] = {}
    with _naming_the_line(text):
        for index, document in enumerate(documents):
            catalog = catalog_of(document, (index,), name_of(name, ("name",)))
            for product in catalog.products:
                product.sets = _keyed_sets(product)
            by_key[catalog.key] = layered(by_key[catalog.key], catalog) if catalog.key in by_key else catalog
    return list(by_key.values())


@contextmanager
def yaml_document(data: bytes) -> Iterator[Any]:
    """A file of one document, whose place is `(0,)`. A `Misread` inside the block gains its line."""
    text = _indented(_tidied(decoded(data)))
    documents = parse_yaml(text)
    with _naming_the_line(text):
        if len(documents) > 1:
            raise Misread("A second document begins here. Remove the `---` before it.", (1,))
        yield documents[0] if documents else None


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(LARGEST_DOCUMENT + 1))
    except OSError as error:
        raise ScoringError(f"{path} cannot be read: {error.strerror}.") from None
    except ScoringError as error:
        raise ScoringError(f"{path}: {error}") from None


def decoded(data: bytes) -> str:
    if len(data) > LARGEST_DOCUMENT:
        raise ScoringError(TOO_LARGE_A_DOCUMENT)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise on_line(
            data.count(b"\n", 0, error.start) + 1, "This is not UTF-8 text. Save the file as UTF-8."
        ) from None


def _tidied(text: str) -> str:
    """With every line still at its number."""
    if len(text) > LARGEST_DOCUMENT:
        raise ScoringError(TOO_LARGE_A_DOCUMENT)
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MOST_LINES:
        raise ScoringError(f"The text has more than {MOST_LINES:,} lines. Split it.")
    if found := NOT_TEXT.search(text):
        raise on_line(text.count("\n", 0, found.start()) + 1, "This is not text. Save the file as UTF-8.")
    fenced = _FENCED.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def _indented(text: str) -> str:
    """A web page or a word processor indents with no-break spaces."""
    if "\xa0" not in text and "\u200b" not in text:
        return text
    return _PASTED_INDENT.sub(lambda found: found[0].replace("\xa0", " ").replace("\u200b", ""), text)


def _suites(text: str, name: str, group: str | None, *, is_yaml: bool = False) -> list[Suite]:
    documents, is_json = _json_documents(text), True
    if documents is None:
        indented = _indented(text)
        if is_yaml or _SUITE_LINE.search(indented) or (_FIELD_LINE.search(indented) and _LIST_LINE.search(indented)):
            text, documents, is_json = indented, parse_yaml(indented), False
    if not documents:
        header = find_header(text)
        scenarios = [] if documents == [] else read_table(text, header) if header else read_lines(text)
        return [_plain_suite(name, scenarios, group)]
    with _naming_the_line(text):
        return [_suite(document, (index,), name, group, is_json) for index, document in enumerate(documents)]


def _suite(document: Any, place: Place, name: str, group: str | None, is_json: bool) -> Suite:
    names = names_in(document)
    if isinstance(document, list):
        return _plain_suite(name, _listed(document, place), group)
    if is_json and names == {"scenarios"}:
        (written,) = document
        return _plain_suite(name, _listed(document[written], (*place, field_name(written))), group)
    if is_json and not names & {"groups", "products", "scenarios"}:
        scenario = listed_scenario(document, place)
        return _plain_suite(name, [scenario] if scenario else [], group)
    catalog = catalog_of(document, place, name)
    sets = [(product, each) for product in catalog.products for each in product.sets]
    if group is not None:
        for _, each in sets:
            each.scenarios = [scenario for scenario in each.scenarios if each.key or scenario.group == group]
        sets = [
            (product, each) for product, each in sets if each.key in ("", group) or f"{product.key}/{each.key}" == group
        ]
    return suite_of(catalog, sets)


def _plain_suite(name: str, scenarios: list[Scenario], group: str | None) -> Suite:
    return Suite(name=name, scenarios=[scenario for scenario in scenarios if group in (None, scenario.group)])


def _listed(value: Any, place: Place) -> list[Scenario]:
    items = list_of(value, place)
    check_count(len(items))
    scenarios = (listed_scenario(item, (*place, index)) for index, item in enumerate(items))
    return [scenario for scenario in scenarios if scenario]


def _json_documents(text: str) -> list[Any] | None:
    """None for text that only starts like JSON, such as `[urgent] Where is my order?`."""
    if comments := _LEADING_COMMENTS.match(text):
        text = "\n" * comments[0].count("\n") + text[comments.end() :]
    start = text.lstrip()
    if not start.startswith(("[", "{")):
        return None
    if text.count(",") > MOST_VALUES:
        raise ScoringError(f"The document holds more than {MOST_VALUES:,} values.")
    decoder = json.JSONDecoder(parse_float=Bare, parse_int=Bare, parse_constant=str, strict=False)
    try:
        return [decoder.decode(text)]
    except RecursionError:
        raise on_line(1, TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and start.startswith("{") and _MEANT_AS_JSON.search(start):
            return [_json_lines(text, decoder)]
        if _MEANT_AS_JSON.search(start):
            raise _not_json(error.lineno, error) from None
        return None


def _json_lines(text: str, decoder: json.JSONDecoder) -> list[Any]:
    items = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                items.append(decoder.decode(line))
                listed_scenario(items[-1], ())
        except json.JSONDecodeError as error:
            raise _not_json(number, error) from None
        except (Misread, RecursionError) as error:
            raise on_line(number, error if isinstance(error, Misread) else TOO_DEEP) from None
        check_count(len(items))
    return items


def _not_json(number: int, error: json.JSONDecodeError) -> ScoringError:
    return on_line(number, f"This is not valid JSON: {error.msg.removesuffix(' at')}, at column {error.colno}.")


@contextmanager
def _naming_the_line(text: str) -> Iterator[None]:
    try:
        yield
    except Misread as error:
        line = line_of(text, error.place)
        raise (on_line(line, error) if line else ScoringError(str(error))) from None


def _layers(suites: list[Suite], key_prefix: str | None, taken_keys: Collection[str]) -> Suite:
    check_count(len(suites))
    taken = {*taken_keys}
    if len(suites) > 1:
        # A made key never replaces another document's scenario.
        taken |= {scenario.key for suite in suites for scenario in suite.scenarios}
    for suite in suites:
        check_count(len(suite.scenarios))
        give_keys(suite.scenarios, key_prefix, taken)
        taken |= {scenario.key for scenario in suite.scenarios}
    return reduce(layered, suites).model_copy(update={"name": suites[0].name})


def _finished(suite: Suite, include_production_only: bool) -> Suite:
    suite.scenarios = [each for each in suite.scenarios if include_production_only or not each.production_only]
    check_size(suite.scenarios)
    described = {group.key for group in suite.groups}
    used = dict.fromkeys(scenario.group for scenario in suite.scenarios)
    suite.groups = [*suite.groups, *(Group(key=key) for key in used if key and key not in described)]
    return suite


def _keyed_sets(product: Product) -> list[ScenarioSet]:
    """A suite may leave out the keys and groups that a catalog needs."""
    by_key: dict[str, ScenarioSet] = {}
    for each in product.sets:
        if each.key:
            by_key.setdefault(each.key, each.model_copy(update={"scenarios": []}))
    for scenario in (scenario for each in product.sets for scenario in each.scenarios):
        scenario.group = scenario.group or "default"
        if scenario.group not in by_key:
            by_key[scenario.group] = ScenarioSet(key=scenario.group, scenarios=[])
        by_key[scenario.group].scenarios.append(scenario)
    for each in by_key.values():
        give_keys(each.scenarios)
    return list(by_key.values())
