"""A model can mend its call from the error alone."""

import pytest

from tests.support.facade import refusal


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"scenarios": [{"prompt": "Hi", "contain": "a"}]}, "argument (did you mean contains?)"),
        ({"scenarios": [{"prompt": "Hi", "expectations": {"x": 1}}]}, "(use tools, contains, not_contains)"),
        ({"criteria": ["min_length"]}, "criteria.0: Input should be an object (its fields: "),
    ],
)
def test_a_mistake_inside_an_argument_is_told_what_belongs_there(api, given, advice):
    assert advice in refusal(api, "evaluations_create", agent="support", name="Desk", **given).message
