import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from pilothouse.scoring.comparison import compare
from pilothouse.scoring.formats.display import money, passes, percent
from pilothouse.scoring.report import Report
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.summary import build_report
from tests.support.scoring import result, sample_report

HOSTILE = (
    ' "><script>x</script></details></style>]]> \\| a | b ![i](http://x.test/i) @team #12 **b**'
    "\n```\n# h\n<img src=x>\x00\x1b[31m\ud800"
)


def skeleton(html):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, [name for name, _ in attributes]))
    parser.feed(html)
    return tags


def test_figures_read_as_the_console_shows_them():
    assert [passes(9, 12), percent(0.285), percent(0.125), percent(None)] == ["9/12 · 75%", "29%", "13%", "–"]
    assert [money(0.02431), money(0.0005, True), money(0, True)] == ["$0.0243", "~$0.000500", "$0.00"]


def test_json_omits_nulls_and_reads_back():
    report = sample_report()
    assert Report.model_validate_json(report.to_json()) == report
    assert None not in json.loads(report.to_json())["results"][0].values()


def test_json_takes_whatever_a_model_or_a_tool_gave():
    report = sample_report(HOSTILE)
    report.results[0].tool_calls[0].arguments = {"id": 107505301260286111, "ratio": float("nan"), "in": Path("x")}
    read = Report.model_validate_json(report.to_json().encode())
    assert read.results[0].answer.endswith(HOSTILE[:-1] + "\ufffd")
    assert read.results[0].tool_calls[0].arguments == {"id": 107505301260286111, "ratio": None, "in": "x"}


def test_junit_has_a_case_for_each_scenario_and_model():
    root = ElementTree.fromstring(sample_report().to_junit())
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("8", "3", "2")
    cases = root.findall("testsuite/testcase[@classname='gpt-4o-mini']")
    assert [(case.get("name"), case[0].tag, case[0].get("type")) for case in cases] == [
        ("renew", "failure", "expected_tool_not_called"),
        ("fines", "failure", "tool_error"),
        ("room", "error", "run_error"),
        ("hours", "error", "unscored"),
    ]


def test_junit_joins_trials_and_skips_what_never_ran():
    scenarios = [Scenario(key=key, prompt="?") for key in ("one", "two")]
    report = build_report([result("one"), result("one", "failed", trial=2)], scenarios=scenarios)
    one, two = ElementTree.fromstring(report.to_junit()).iter("testcase")
    assert "1 of 2 passed" in one.find("failure").text
    assert two[0].tag == "skipped"


@pytest.mark.parametrize("keys", [["one"], ["one", "two"]])
def test_junit_of_a_run_that_stopped_is_never_green(keys):
    scenarios = [Scenario(key=key, prompt="?") for key in keys]
    report = build_report([result("one")], scenarios=scenarios, metadata={"stopped": "It was cancelled."})
    root = ElementTree.fromstring(report.to_junit())
    assert (root.get("errors"), root.find(".//error").get("message")) == ("1", "It was cancelled.")


def test_what_was_said_changes_the_structure_of_no_document():
    plain, hostile = sample_report(), sample_report(HOSTILE)
    assert skeleton(hostile.to_html().encode().decode()) == skeleton(plain.to_html())
    assert "&lt;script&gt;x" in hostile.to_html()
    tags = [[each.tag for each in ElementTree.fromstring(one.to_junit().encode()).iter()] for one in (plain, hostile)]
    assert tags[0] == tags[1]
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    pages = [renderer.render(one.to_markdown(compare(one.results[:3], one.results))) for one in (plain, hostile)]
    assert skeleton(pages[0]) == skeleton(pages[1])
    assert not re.search("@team|#12|http://", re.sub("<pre>.*?</pre>", "", pages[1], flags=re.DOTALL))


def test_html_stands_alone_in_the_order_of_the_console():
    page = sample_report().to_html()
    assert not any(tag in ("script", "link", "img") or "src" in names for tag, names in skeleton(page))
    assert all(f'id="{target}"' in page for target in re.findall('href="#?([^"]*)"', page))
    assert re.findall("<h2>(.*?)</h2>", page) == ["Models", "Scenarios", "Answers", "What to fix"]
    assert "Looks fine to me." in page
    assert '<html lang="en" data-theme="dark">' in sample_report().to_html("dark")
    assert '<html lang="en">' in sample_report().to_html('"><b>')


def test_markdown_fits_in_a_comment_however_large_the_run():
    long = {"prompt": "Why? " * 99, "answer": "No. " * 999}
    results = [result(f"key_{number}", "failed", label, **long) for number in range(400) for label in "ab"]
    text = build_report(results).to_markdown(compare([], results))
    assert len(text) < 65_536
    assert re.search(r"and \d+ more, which the HTML report has", text)


@pytest.mark.parametrize("write", [Report.to_json, Report.to_markdown, Report.to_junit, Report.to_html])
def test_a_run_that_stopped_before_any_result_still_has_a_report(write):
    report = build_report(
        [], scenarios=[Scenario(key="one", prompt="?")], metadata={"suite": "Desk", "stopped": "Cut."}
    )
    assert "Desk" in write(report)


def test_the_example_in_the_manual_runs_and_loads_nothing_heavy():
    page = (Path(__file__).parents[2] / "docs/scoring.md").read_text()
    example, printed = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", page, re.DOTALL).groups()
    check = "import sys; assert not {'numpy', 'jinja2', 'pydantic_ai', 'regex', 'sqlalchemy'} & set(sys.modules)"
    ran = subprocess.run([sys.executable, "-c", example + check], capture_output=True, text=True)
    assert (ran.stderr, ran.stdout) == ("", printed)
