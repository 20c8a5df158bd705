import pytest

COLUMNS = ("acknowledged", "refused", "cut_off", "lost", "repeated")


@pytest.fixture
def report(record_property):
    """Call it with a drill's row, to print that and to fail if anything is amiss."""

    def check(row):
        record_property("drill", row)
        assert (row["lost"], row["repeated"], row["unclear"]) == ([], [], [])
        return row

    return check


def pytest_terminal_summary(terminalreporter):
    reports = [*terminalreporter.getreports("passed"), *terminalreporter.getreports("failed")]
    rows = [row for each in reports for name, row in each.user_properties if name == "drill"]
    if rows:
        terminalreporter.section("drills")
        terminalreporter.line(_line("", [column.replace("_", " ") for column in COLUMNS]))
    for row in rows:
        cells = [row.get(column, "") for column in COLUMNS]
        terminalreporter.line(_line(row["name"], [len(c) or "nothing" if isinstance(c, list) else c for c in cells]))
        for kind in ("lost", "repeated"):
            for what in row[kind]:
                terminalreporter.line(f"    {kind}: {what}")


def _line(name, cells):
    return f"{name:<48}" + "".join(f"{cell:>13}" for cell in cells)
