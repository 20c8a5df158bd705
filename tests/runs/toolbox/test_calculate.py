from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilothouse.runs.toolbox.arithmetic import calculate
from pilothouse.runs.tools.tool import ToolError

NUMBERS = st.decimals(0, 10_000, places=2).map(lambda number: (str(number), f"Fraction('{number}')"))


def _larger(smaller):
    """Each expression beside the same one in Python, whose own parser is the judge."""
    joined = st.tuples(smaller, st.sampled_from(["+", " - ", "*", " / ", "%"]), smaller)
    return st.one_of(
        joined.map(lambda parts: tuple(parts[1].join(sides) for sides in zip(parts[0], parts[2], strict=True))),
        smaller.map(lambda pair: tuple(f"({text})" for text in pair)),
        smaller.map(lambda pair: tuple(f"-{text}" for text in pair)),
    )


@given(st.recursive(NUMBERS, _larger, max_leaves=12))
def test_it_agrees_with_python(pair):
    try:
        expected = round(eval(pair[1], {"Fraction": Fraction}), 10)
    except ZeroDivisionError:
        with pytest.raises(ToolError, match="Division by zero"):
            calculate(pair[0])
    else:
        assert repr(calculate(pair[0])) == repr(int(expected) if expected.denominator == 1 else float(expected))


@given(st.text("0123456789.+-*/%() e_x²\n", max_size=30))
def test_any_text_gives_a_number_or_a_tool_error(text):
    with suppress(ToolError):
        assert isinstance(calculate(text), int | float)


@pytest.mark.parametrize(
    ("expression", "result"),
    [("0.1 + 0.2", 0.3), ("2/3", 0.6666666667), ("2.5 * 4", 10), ("-7 % 3", 2), ("-" * 998 + "1", 1), (".5+1.", 1.5)],
    ids=lambda value: str(value)[:12],
)
def test_results(expression, result):
    assert repr(calculate(expression)) == repr(result)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (" ", "empty"),
        ("1,000", "Bad character ','"),
        ("2 ** 3", "Unexpected '\\*'"),
        ("1 2", "where an operator"),
        ("(1", "not closed"),
        ("1 +", "ends where"),
        ("1 % 0", "Division by zero"),
        ("(" * 51 + "1" + ")" * 51, "50 deep"),
        ("9" * 101, "100 digits"),
        ("1+" * 500 + "1", "1,000 characters"),
    ],
    ids=lambda value: value[:12],
)
def test_errors(expression, message):
    with pytest.raises(ToolError, match=message):
        calculate(expression)


def test_in_a_run(use):
    expression = "107505301260286110 + 1"
    assert use("calculate", expression=expression) == {"expression": expression, "result": 107505301260286111}
    assert use("calculate", expression=expression)["cached"] is True
    assert "Division by zero" in use("calculate", expression="1/0")["error"]
