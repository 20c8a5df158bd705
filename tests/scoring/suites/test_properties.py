import contextlib
import csv
import io
import json

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from pilothouse.scoring.scenarios import Expectations, Scenario, ScoringError, Stub, Suite, Turn
from pilothouse.scoring.suites.reading import read_catalogs, read_suite, scenarios_from
from pilothouse.scoring.suites.writing import catalog_document, write_catalog, write_suite

seeded = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)

PIECES = [
    *("suite:", "groups:", "scenarios:", "products:", "prompt", "key", "expect", "tools", "stubs", "pass", "criteria"),
    *(
        "no",
        "null",
        "1.10",
        "-0",
        "1e5",
        "2024-01-01",
        " #1",
        "<<",
        "---",
        "```",
        "**",
        ": ",
        "- ",
        " | ",
        "\n",
        "\n  ",
    ),
    *"[]{}\"',;*&!|>\\`“”\t\r \xa0\x85\u2028\ufeff\u200bé😀a",
]
tricky = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
texts = (tricky | st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)).filter(
    str.strip
)
names = texts.map(str.strip)
few = st.lists(texts, max_size=2)
data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | tricky,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(tricky, inner, max_size=2),
    max_leaves=4,
)
objects = st.dictionaries(tricky, data, max_size=2)
scenarios = st.builds(
    Scenario,
    key=names,
    prompt=texts,
    group=st.sampled_from([None, "a", "no"]),
    expectations=st.builds(Expectations, tools=few, contains=few),
    notes=st.none() | texts,
    history=st.lists(st.builds(Turn, content=tricky), max_size=1),
    approvals=st.dictionaries(names, st.booleans(), max_size=1),
    stubs=st.lists(st.builds(Stub, tool=names, arguments=objects, result=data, fallback=st.booleans()), max_size=2),
    params=objects,
    metadata=st.dictionaries(st.sampled_from(["owner", "metadata", "id"]), data, max_size=1),
)
suites = st.builds(Suite, name=names, scenarios=st.lists(scenarios, max_size=3, unique_by=lambda each: each.key))


@seeded
@given(suites)
def test_what_is_written_reads_back_the_same(suite):
    text = write_suite(suite)
    read = read_suite(text)
    assert repr((read.name, read.scenarios)) == repr((suite.name, suite.scenarios))
    assert write_suite(read) == text
    (catalog,) = read_catalogs(text)
    canonical = write_catalog(catalog)
    for exported in (canonical, json.dumps(catalog_document(catalog))):
        assert write_catalog(read_catalogs(exported)[0]) == canonical


@seeded
@given(st.lists(scenarios, max_size=2, unique_by=lambda each: each.key))
def test_scenarios_as_the_api_answers_them_can_be_sent_back(given):
    rows = [each.model_dump() | {"id": "1", "position": 0, "enabled": True} for each in given]
    assert scenarios_from(rows) == [each.model_copy(update={"prompt": each.prompt.strip()}) for each in given]


@settings(seeded, max_examples=500)
@given(st.sampled_from(["", "groups:\n- scenarios:\n  - ", "prompt,key\n", "["]), st.lists(tricky, max_size=5))
def test_any_text_is_read_or_refused(start, pieces):
    text = start + "".join(pieces)
    with contextlib.suppress(ScoringError):
        read_catalogs(text, name="any")
    with contextlib.suppress(ScoringError):
        read = read_suite(text).scenarios
        assert len({each.key for each in read}) == len(read)
        assert all(each.key and each.prompt.strip() for each in read)


@seeded
@given(
    st.lists(st.text("ab ,;\t\n\"'|:#é", max_size=10).map(str.strip).filter(bool), max_size=4),
    st.sampled_from(",;\t"),
    st.permutations(["prompt", "key", "notes"]),
)
def test_a_table_keeps_its_cells_in_any_order_of_columns(prompts, delimiter, columns):
    writer = csv.DictWriter(text := io.StringIO(), columns, delimiter=delimiter)
    writer.writeheader()
    writer.writerows({"prompt": prompt} for prompt in prompts)
    assert [each.prompt for each in read_suite(text.getvalue()).scenarios] == prompts
