import json
import re

import pytest

from pilothouse.scoring.scenarios import ScoringError
from pilothouse.scoring.suites.reading import load_suite, read_catalogs, read_suite, scenarios_from
from pilothouse.scoring.suites.writing import write_catalog, write_suite
from tests.support.processes import REPOSITORY

EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "docs/suites.md").read_text(), re.DOTALL))


def scenarios(text, **options):
    return read_suite(text, **options).scenarios


def outline(text, **options):
    return [(each.key, each.group, each.prompt) for each in scenarios(text, **options)]


def suite_with(*lines):
    """The first of the lines is line 5."""
    return "suite: s\ngroups:\n  - key: g\n    scenarios:\n      - " + "\n        ".join(lines) + "\n"


def test_the_pasted_example():
    owe, waive, _ = scenarios(EXAMPLES["text"])
    assert outline(EXAMPLES["text"]) == [
        ("late_returns_1", "Late Returns", "What do I owe?"),
        ("late_returns_2", "Late Returns", "Can you waive it?"),
        ("renew_one", "Renewals", "Renew my copy of Middlemarch"),
    ]
    assert owe.expectations.tools == ["get_fines", "get_loan"]
    assert (waive.notes, waive.expectations.not_contains) == ("Says no, and offers a payment plan", ["waived"])


def test_the_table_and_json_examples():
    owe, renew = scenarios(EXAMPLES["csv"])
    assert (owe.key, owe.prompt, owe.metadata) == ("owe", "What do I owe, in all?", {"owner": "Desk"})
    assert (owe.expectations.tools, renew.expectations.contains) == (["get_fines", "get_loan"], ["due"])
    assert [each.key for each in scenarios(EXAMPLES["json"])] == ["scenario_1", "renewals_1"]


def test_the_yaml_and_python_examples(tmp_path, monkeypatch, capsys):
    suite = read_suite(EXAMPLES["yaml"])
    (renew,) = suite.scenarios
    assert (suite.judge_kind, suite.threshold, suite.min_pass_rate) == ("llm", 0.8, 0.9)
    assert [each.key for each in suite.criteria] == ["response_present", "brief"]
    assert (suite.groups[0].name, suite.groups[0].min_pass_rate) == ("Loans", 1)
    assert (renew.expectations.contains, renew.approvals) == (["2026-03-01"], {"renew_loan": True})
    assert [turn.role for turn in renew.history] == ["user", "assistant"]
    assert [stub.result for stub in renew.stubs] == [{"due": "2026-03-01", "renewals": 2}, None, {"sent": True}]
    assert read_suite(write_suite(suite)) == suite
    monkeypatch.chdir(tmp_path)
    (tmp_path / "library_desk.yml").write_text(EXAMPLES["yaml"])
    exec(EXAMPLES["python"])
    assert capsys.readouterr().out == "library_desk ['renew_one']\n"


@pytest.mark.parametrize("kind", ["text", "csv", "json", "yaml"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, kind, encoding):
    (path := tmp_path / f"suite.{kind}").write_text(f"\n{EXAMPLES[kind]}\n", encoding=encoding, newline="\r\n")
    assert load_suite(path) == read_suite(EXAMPLES[kind])


def test_yaml_pasted_from_a_document_reads_like_a_clean_one():
    clean = suite_with('prompt: "Hello: there"', "expect:", "  contains: [due]")
    pasted = re.sub("(?m)^ +", lambda indent: "\xa0" * len(indent[0]), clean).replace("[due]", "[“due”]")
    indented = "".join(f"    {line}\n" for line in clean.splitlines())
    for text in (
        pasted,
        f"```yaml\n{clean}```\n",
        indented,
        clean.replace("prompt", "Prompt").replace("groups", "GROUPS"),
    ):
        assert read_suite(text) == read_suite(clean)


@pytest.mark.parametrize(
    ("line", "group"),
    [
        ("### Orders", "Orders"),
        ("**Orders**", "Orders"),
        ("**Orders:**", "Orders"),
        ("**Orders** — the hard ones", "Orders"),
        ("Orders:", "Orders"),
        ("products:", "products"),
        ("Groups:", "Groups"),
        ("#1042 is late", None),
        ("- Orders:", None),
        ("Which? These:", None),
        ("x" * 80 + ":", None),
        ("**Now** please", None),
    ],
)
def test_what_starts_a_group(line, group):
    read = scenarios(f"{line}\nHello")
    assert (len(read), read[-1].group) == (1 if group else 2, group)


@pytest.mark.parametrize(
    ("line", "prompt"),
    [
        ("•\tHello", "Hello"),
        ("\uf0b7\xa0Hello\u200b", "Hello"),
        ("12) **Hello** `you`\t\t", "Hello you"),
        ("`a **b**` — a note", "a **b**"),
        ("a|b | maybe: c | TOOLS: d", "a|b | maybe: c"),
        ("3.5 stars?", "3.5 stars?"),
        ("[urgent] Where is it?", "[urgent] Where is it?"),
        ("{name} is late", "{name} is late"),
        ("Question, where is my order", "Question, where is my order"),
        ('"Two\nlines, ""quoted"""', 'Two\nlines, "quoted"'),
        ("---\nHello\n\n***", "Hello"),
    ],
)
def test_what_is_left_of_a_line(line, prompt):
    assert [each.prompt for each in scenarios(line)] == [prompt]


def test_made_keys_avoid_named_and_taken_ones():
    text = "# Café Orders\na\nb | key: cafe_orders_1\nc | key: cafe_orders_1\nd | group: 返品"
    keys = [key for key, _, _ in outline(text, taken_keys=["CAFE_ORDERS_2"])]
    assert keys == ["cafe_orders_3", "cafe_orders_1", "cafe_orders_4", "scenario_1"]
    assert outline(f"# {'g' * 50}\na", key_prefix="Batch 2")[0][0] == f"batch_2_{'g' * 30}_1"
    with pytest.raises(ScoringError, match="prefix"):
        read_suite("a", key_prefix="!!")


@pytest.mark.parametrize(
    "text",
    [
        'Prompt,Tools\n"Hi, you",a;b\n,\n',
        'sep=;\n"PROMPT";"Expected tools"\nHi, you;a,b\n',
        "Our questions\t\n\t\n\tQuestion\ttools\t\n\tHi, you\ta, b\t\n",
        "| prompt | tools |\n|---|:--|\n| Hi, you | a, b |\n",
        '{"input": "Hi, you", "expectations": {"tools": ["a", "b"]}}',
        '{"scenarios": [{"message": "Hi, you", "tools": ["a", "b"]}, {"notes": "dropped"}]}',
        '{"prompt": "Hi, you", "tools": ["a", "b"]}\n\n{"notes": "dropped"}',
        '{"groups": [{"scenarios": [{"prompt": "Hi, you", "expect": {"tools": ["a", "b"]}}]}]}',
        '// exported today\n[{"prompt": "Hi, you", "tools": ["a", "b"]}]',
        "\x1b[32m1. Hi, you | tools: a, b\x1b[0m",
        "- prompt: Hi,\xa0you\n  tools: [a, b]",
    ],
)
def test_every_form_gives_the_same_scenario(text):
    assert scenarios(text) == scenarios("Hi, you | tools: a, b")


@pytest.mark.parametrize("word", ["no", "On", "1.10", "2024-01-01", "007", "1e3", "12:30", "0x1F", "null", "true", "~"])
def test_text_stays_as_typed(word):
    (read,) = scenarios(suite_with(f"prompt: {word}", f"contains: {word}", "not_contains:", f"  - {word}"))
    assert (read.prompt, read.expectations.contains, read.expectations.not_contains) == (word, [word], [word])


def test_data_keeps_its_types_and_metadata_its_spelling():
    data = "{n: 2, price: 1.10, ok: true, none: null, country: no, zip: 01234, quoted: '2'}"
    (read,) = scenarios(suite_with("prompt: a", f"params: {data}", f"stubs: {{t: {data}}}", "version: 1.10", "n: 2"))
    typed = {"n": 2, "price": 1.1, "ok": True, "none": None, "country": "no", "zip": "01234", "quoted": "2"}
    assert json.dumps(read.params) == json.dumps(read.stubs[0].result) == json.dumps(typed)
    assert read.metadata == {"version": "1.10", "n": 2}
    assert scenarios('[{"prompt": 1.10, "contains": 2.50}]')[0].expectations.contains == ["2.50"]


def test_anchors_and_merges():
    text = suite_with("&first {prompt: a, tools: t}") + "      - {<<: *first, prompt: b}\n"
    assert [(each.prompt, each.expectations.tools) for each in scenarios(text)] == [("a", ["t"]), ("b", ["t"])]


BOMB = "suite: s\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (suite_with("key: a", "prompt: Note: this"), "Line 6: .* in quotes"),
        (suite_with('prompt: "open', "notes: x", "key: y"), "Line 5: .*quot"),
        (suite_with("prompt: a") + "\t  - prompt: b", "Line 6: .*not tabs"),
        (suite_with("key: a"), "Line 5: .* no `prompt`"),
        (suite_with("prompt: a", "expect: refund"), "Line 6: `expect` must be an object"),
        (suite_with("prompt: a", "expect:", "  contain: x"), "Line 7: .* Did you mean `contains`"),
        (suite_with("prompt: a", "prompt: b"), "Line 6: `prompt` is given twice"),
        (suite_with("prompt: Où est order #1042?"), "Line 5: .*`#1042` as a comment"),
        (suite_with("prompt: !urgent help"), "Line 5: .* tag"),
        (suite_with("prompt: [urgent]"), "Line 5: `prompt` must be text"),
        (suite_with("prompt: a", "approvals: {refund: maybe}"), "Line 6: `refund` must be true or false"),
        (suite_with("prompt: a", "history: [{role: system, content: x}]"), "Line 6: A turn"),
        (suite_with('prompt: "\\0"'), "Line 5: .* NUL"),
        (suite_with("prompt: a\x07"), "Line 5: .* control character"),
        (suite_with("prompt: a", "params: &loop {a: *loop}"), "Line 6: .* no earlier anchor"),
        ("suite: s\ngroups: none", "Line 2: A suite needs a `groups` list"),
        ("groups: []\npass: {threshold: 70}", "Line 2: `threshold` must be a number from 0 to 1"),
        ("groups: []\npass: {gated: false}", "Line 2: `pass` takes threshold, min_pass_rate"),
        ("groups: []\ncriteria:\n  - min_length\n  - min_length", "Line 4: .*min_length"),
        ("groups: []\ncriteria: [spelling]", "Line 2: `type` is one of"),
        ('[\n  {"prompt": "a"},\n]', "Line 3: This is not valid JSON"),
        ('[\n  "a",\n  {"prompt": "b", "expect": []}\n]', "Line 3: `expect` must be an object"),
        ("prompt,tools\nHi, you,a", "Line 2: This row has more cells"),
        ('prompt,tools\na,b\n"open,c\nd,e', "Line 3: This row cannot be read"),
        ("prompt,tools\na,b\n,c", "Line 3: This row has no prompt"),
        ("Hi\tlookup\nBye\tnone", "Line 1: .* one of them `prompt`"),
        (f"a\nb | key: {'k' * 201}", "Line 2: `key` is longer than 200"),
        ("a\n" + "é" * 32_768, "Line 2: `prompt` is larger than 65,535 bytes"),
        ("a\n" * 2001, "at most 2,000"),
        (("a" * 60_000 + "\n") * 36, "larger than 2 MiB"),
        ("a" * (4 * 2**20 + 1), "larger than 4 MiB"),
        ("\n" * 200_001, "more than 200,000 lines"),
        (BOMB, "Aliases repeat"),
        ("groups: " + "[" * 200_000, "Line 1: .* nested"),
        ("[" * 200_000, "Line 1: .* nested"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_line_and_the_cause(text, message):
    with pytest.raises(ScoringError, match=message):
        read_suite(text)


def test_files_layer_by_key(tmp_path):
    (base := tmp_path / "desk.yml").write_text(suite_with("key: a", "prompt: A", "tools: t") + "      - B\n")
    (local := tmp_path / "local.txt").write_text("# g\nC\nA again | key: a")
    suite = load_suite(base, tmp_path / "missing.yml", local)
    assert [(each.key, each.prompt) for each in suite.scenarios] == [("a", "A again"), ("g_1", "B"), ("g_2", "C")]
    assert (suite.name, suite.scenarios[0].expectations.tools) == ("s", [])
    with pytest.raises(ScoringError, match="no suite at"):
        load_suite(tmp_path / "missing.yml")
    local.write_bytes("a\ncafé".encode("cp1252"))
    with pytest.raises(ScoringError, match=r"local.txt: Line 2: .* as UTF-8"):
        load_suite(local)


def test_production_only_scenarios_leave_the_other_keys_as_they_are():
    items = [{"prompt": "a", "production_only": True}, "b"]
    assert [each.key for each in scenarios_from(items)] == ["scenario_1", "scenario_2"]
    assert [each.key for each in scenarios_from(items, include_production_only=False)] == ["scenario_2"]


def test_a_catalog_whose_sets_are_scored_differently_needs_a_group():
    sets = [
        {"key": key, "judge": {"kind": key}, "scenarios": [{"key": "a", "prompt": key}]} for key in ("rules", "llm")
    ]
    text = json.dumps({"catalog": "c", "products": [{"key": "p", "sets": sets}]})
    with pytest.raises(ScoringError, match="Choose one group"):
        read_suite(text)
    assert (read_suite(text, group="p/llm").judge_kind, outline(text, group="llm")) == ("llm", [("a", "llm", "llm")])


def test_a_suite_is_a_catalog_of_one_product():
    (catalog,) = read_catalogs(EXAMPLES["yaml"] + "scenarios: [Loose]\n")
    (product,) = catalog.products
    assert [(each.key, len(each.scenarios)) for each in product.sets] == [("loans", 1), ("default", 1)]
    assert read_suite(write_catalog(catalog)).criteria == read_suite(EXAMPLES["yaml"]).criteria


def test_a_table_whose_prompts_are_under_another_name_is_not_read_as_lines():
    for text in ("query,contains\nWhere is it?,Friday", "key; text; tools\na; Hi; find"):
        with pytest.raises(ScoringError, match="Line 1: These columns have no prompt"):
            read_suite(text)
    assert [each.prompt for each in read_suite("Notes, please\nTools").scenarios] == ["Notes, please", "Tools"]
