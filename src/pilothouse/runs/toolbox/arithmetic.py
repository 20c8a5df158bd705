"""A parser for arithmetic. It works in fractions, so 0.1 + 0.2 is 0.3."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction

from pilothouse.runs.tools.tool import ToolError

MAX_LENGTH = 1000
MAX_DEPTH = 50
MAX_DIGITS = 100
PLACES = 10

_TOKEN = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+|[-+*/%()])|(\S)")
_Operators = dict[str, Callable[[Fraction, Fraction], Fraction]]
_SUMS: _Operators = {"+": operator.add, "-": operator.sub}
_PRODUCTS: _Operators = {"*": operator.mul, "/": operator.truediv, "%": operator.mod}


def calculate(expression: str) -> int | float:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH:,} characters. Work it out in parts.")
    try:
        value = round(_Parser(expression).whole(), PLACES)
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    if abs(value) >= 10**MAX_DIGITS:
        raise ToolError(f"The result has more than {MAX_DIGITS} digits.")
    return int(value) if value.denominator == 1 else float(value)


def _tokens(expression: str) -> list[str]:
    tokens = []
    for token, stray in _TOKEN.findall(expression):
        if stray:
            raise ToolError(f"Bad character {stray!r}. Use only numbers, brackets and + - * / %.")
        tokens.append(token)
    return tokens


class _Parser:
    def __init__(self, expression: str) -> None:
        self._rest = _tokens(expression)[::-1]

    def whole(self) -> Fraction:
        if not self._rest:
            raise ToolError("The expression is empty.")
        value = self._sum(0)
        if self._rest:
            raise ToolError(f"Unexpected {self._rest[-1]!r} where an operator should be.")
        return value

    def _sum(self, depth: int) -> Fraction:
        value = self._product(depth)
        while sign := self._take(*_SUMS):
            value = _SUMS[sign](value, self._product(depth))
        return value

    def _product(self, depth: int) -> Fraction:
        value = self._signed(depth)
        while sign := self._take(*_PRODUCTS):
            value = _PRODUCTS[sign](value, self._signed(depth))
        return value

    def _signed(self, depth: int) -> Fraction:
        negative = False
        while sign := self._take(*_SUMS):
            negative ^= sign == "-"
        return -self._operand(depth) if negative else self._operand(depth)

    def _operand(self, depth: int) -> Fraction:
        if not self._rest:
            raise ToolError("The expression ends where a number should be.")
        if not self._take("("):
            if (token := self._rest.pop()) in "*/%)":
                raise ToolError(f"Unexpected {token!r} where a number should be.")
            return Fraction(token)
        if depth == MAX_DEPTH:
            raise ToolError(f"Brackets go more than {MAX_DEPTH} deep.")
        value = self._sum(depth + 1)
        if not self._take(")"):
            raise ToolError("A bracket is not closed.")
        return value

    def _take(self, *wanted: str) -> str | None:
        return self._rest.pop() if self._rest and self._rest[-1] in wanted else None
