import pytest

from pilothouse.scoring.trials import FAULTS
from tests.support.scoring import GOOD, score

TOOLS = ["find_tickets"]


def test_the_first_fault_that_applies_is_the_one_named():
    case = {
        "answer": "I cannot access it. You have 3 fines.",
        "error": "Boom",
        "tool_calls": [{"name": "other", "error": True, "detail": "No row", "arguments": {"id": 1}}],
        "tools_available": ["other"],
        "expect": {"tools": TOOLS, "contains": ["due"], "not_contains": ["fines?"]},
        "criteria": [{"type": "min_length", "config": {"chars": 1000}}],
    }
    mends = [
        {"error": None},
        {"tool_calls": []},
        {"answer": "You have 3 fines."},
        {"expect": {"contains": ["due"], "not_contains": ["fines?"]}},
        {"answer": "Some fines."},
        {"answer": "Nothing."},
        {"expect": {}},
        {"criteria": [{"type": "response_present"}]},
    ]
    results = []
    for mend in mends:
        results.append(score(**case))
        case |= mend
    assert tuple(result.fault for result in results) == FAULTS
    assert [result.status for result in results] == ["errored", *["failed"] * 7]
    assert score(**case).status == "passed"
    assert [result.diagnosis.evidence for result in results] == [
        {"error": "Boom"},
        {"tools": ["other"], "detail": "No row", "arguments": {"id": 1}},
        {"refusal": "I cannot access it.", "tools_available": ["other"], "tools_called": [], "unavailable": TOOLS},
        {"expected": TOOLS, "called": [], "unavailable": TOOLS, "ungrounded": True, "claim": "You have 3"},
        {"claim": "You have 3", "tools_available": ["other"]},
        {"matched": ["fines?"]},
        {"missing": ["due"]},
        {"scores": {"min_length": 0.008}, "weakest": "min_length"},
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "I don’t have access to tickets.",
        "Sorry, I CAN'T look that up.",
        "I'm unable to retrieve it.",
        "I am not able to check that.",
        "I currently cannot **view** orders.",
        "There is no tool available for that.",
        "None of my tools can do so.",
        "It is not possible to look up refunds.",
        "This assistant lacks the ability to refund.",
        "I have no way to tell.",
        "That is outside my capabilities.",
        "This cannot be determined with the current tools.",
    ],
)
def test_a_refusal_is_a_missing_capability(answer):
    assert score(answer).fault == "missing_capability"


@pytest.mark.parametrize("answer", ["I can't find that ticket.", "I don't see any.", "You don't have any fines."])
def test_an_empty_result_is_no_refusal(answer):
    assert score(answer).status == "passed"


def test_a_caveat_in_a_good_answer_from_a_tool_is_no_refusal():
    assert score(f"{GOOD} I can't access older loans.", tool_calls=[{"name": "renew"}]).status == "passed"


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("See ticket #4821.", "#4821"),
        ("It shipped on 2027-01-31T10:00.", "2027-01-31"),
        ("There are **1,204** of them.", "There are 1,204"),
        ("That makes 3 overdue.", "3 overdue"),
        ("I count 1 invoice.", "1 invoice"),
        ("Return it within 14 days.", None),
        ("The colour is #12ab34.", None),
        ("What shall I do with order #1042?", None),
        ("Order #1042 is like #104.", "#104"),
    ],
)
def test_specifics_that_nothing_supplied_are_ungrounded(answer, claim):
    diagnosis = score(answer, scenario={"prompt": "About order #1042"}, tools_available=TOOLS).diagnosis
    assert (diagnosis and diagnosis.evidence["claim"]) == claim


@pytest.mark.parametrize(
    "replay", [{}, {"tools_available": []}, {"tools_available": TOOLS, "tool_calls": [{"name": "a"}]}]
)
def test_specifics_stand_unless_the_agent_had_tools_and_called_none(replay):
    assert score("You have 3 open tickets.", **replay).status == "passed"


def test_advice_tells_a_tool_that_is_missing_from_one_that_was_passed_over():
    assert "Enable find_tickets" in score(expect={"tools": TOOLS}, tools_available=[]).recommendation
    assert "Sharpen" in score(expect={"tools": TOOLS}, tools_available=TOOLS).recommendation


@pytest.mark.parametrize(
    ("error", "code", "advice"),
    [
        ("Error code: 401", None, "credentials"),
        ("The model `x` does not exist", None, "model name"),
        ("Overloaded (529)", None, "throttling"),
        ("TimeoutError", None, "timed out"),
        ("The API key tool needs approval", None, "scenario's approvals"),
        ("It asked: is 401 your flat?", "unscripted_question", "scenario's answers"),
        ("Stopped.", "cost_limit", "spending cap"),
        ("Stopped.", "turn_limit", "when to stop"),
        ("Stopped.", "side_effects", "stub"),
        ("KeyError: 14010", None, "Read the error"),
        ("", None, "Read the error"),
    ],
)
def test_advice_on_an_error_follows_its_cause(error, code, advice):
    scored = score(error=error, metadata={"error_code": code})
    assert scored.status == "errored"
    assert advice in scored.recommendation
