import base64
import json
import random
import re

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pilothouse.mcp.operations.bounding import MOST_TOKENS, as_json, bounded, estimated_tokens
from pilothouse.mcp.operations.operation import Answer
from pilothouse.mcp.operations.schemas import output_schema
from tests.support.agents import connect, new_agent
from tests.support.facade import attempt, call, refusal
from tests.support.model_server import Reply
from tests.support.suites import new_suite

NOISE = random.Random(1).randbytes(60_000)
# Each with the most characters of it that 25,000 tokens hold, by GPT-2's or SmolLM2's tokenizer.
TEXTS = {
    "prose": ("Your order has left the depot. " * 4_000, 110_000),
    "hex": (NOISE.hex(), 27_900),
    "base64": (base64.b64encode(NOISE).decode(), 30_900),
    "chinese": ("我的订单什么时候到" * 9_000, 11_800),
    "quotes": ('"\\\n' * 20_000, 25_000),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_no_answer_is_too_long_to_read(api, model, kind):
    text, most = TEXTS[kind]
    connect(api, model)
    new_agent(api)
    model.script = lambda _: Reply(text)
    result = attempt(api, "run_helper", message="Go on")["result"]
    kept, lost = re.fullmatch(r"(?s)(.*)…\[truncated: (\d+) more characters\]", result["content"][0]["text"]).groups()
    assert (kept, len(kept) + int(lost)) == (text[: len(kept)], len(text))
    assert 1_000 < len(kept) <= most / 2


def test_secrets_are_masked_before_text_is_cut(api):
    late = "made-up-credential-saved-later"
    prompt = f"{api.key}andmore".ljust(990 + len(api.key) - len("[REDACTED]"), ".") + late + "!" * 50
    evaluation_id = new_suite(api, new_agent(api), prompt).rpartition("/")[2]
    api.post("/api/provider_keys", json={"provider": "openai", "credential": late}).raise_for_status()
    (scenario,) = call(api, "evaluations_get", evaluation_id=evaluation_id)["evaluation"]["scenarios"]
    assert scenario["prompt"] == "[REDACTED]andmore".ljust(990, ".") + "[REDACTED]…[truncated: 50 more characters]"
    assert late not in refusal(api, "evaluations_list", **{late: 1}).message


def test_the_usual_cuts_and_their_marks():
    cut = bounded({"text": "a" * 1_003, "exact": "a" * 1_000, "list": [1] * 205, "own": "a" * 1_003}, ["own"])
    assert cut == {
        "text": "a" * 1_000 + "…[truncated: 3 more characters]",
        "exact": "a" * 1_000,
        "list": [1] * 200 + ["[truncated: 5 more items]"],
        "own": "a" * 1_003,
    }
    assert bounded(cut, ["own"]) == cut


class Row(Answer):
    text: str
    numbers: list[int] | None
    by_name: dict[str, list[float]]
    rows: list["Row"]


class Page(Answer):
    rows: list[Row]
    first: Row | None


@settings(max_examples=15)
@given(st.sampled_from(list(TEXTS)), st.integers(0, 3_000), st.integers(0, 80), st.integers(0, 12))
def test_any_reply_fits_and_still_meets_its_schema(kind, length, width, count):
    by_name = {f"{number}{TEXTS[kind][0][:length]}": [0.5] for number in range(width)}
    row = Row(text=TEXTS[kind][0][:length], numbers=list(range(width * 3)), by_name=by_name, rows=[])
    row = row.model_copy(update={"rows": [row] * 2})
    cut = bounded(Page(rows=[row] * count, first=row).model_dump())
    assert 2 * estimated_tokens(as_json(cut)) <= MOST_TOKENS
    jsonschema.validate(cut, schema := output_schema(Page))
    assert "$ref" not in json.dumps(schema)
