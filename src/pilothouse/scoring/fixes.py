"""A report's faults as work to do: an item for each fault, and for each instruction that the judge proposed."""

from collections import defaultdict
from collections.abc import Sequence

from pilothouse.scoring.report import FixItem, FixTool, Recommendation, Report
from pilothouse.scoring.results import Result
from pilothouse.scoring.summary import failures_by_fault, lacks_its_tools, names_in_evidence, recommendation_for
from pilothouse.scoring.text import counted, listed, one_line

MISSING_TOOLS = "Missing tools"
EXPECTED_TOOLS = "Expected tools"
FAILING_TOOLS = "Failing tools"
SUGGESTED_TOOLS = "Suggested tools"


def fix_items(report: Report) -> list[FixItem]:
    """From the report's results alone, so a report narrowed to one model's results speaks for that model."""
    items = []
    proposals: dict[str, list[Result]] = defaultdict(list)
    for fault, failures in failures_by_fault(report.results).items():
        advice = recommendation_for(fault, failures, report.models)
        label, tools = _tools(advice, failures)
        fields = advice.model_dump(exclude={"suggested_tools"})
        items.append(FixItem(kind="fault", tools_label=label, tools=tools, note=_note(failures), **fields))
        for result in failures:
            if change := proposed_instruction(result):
                proposals[change].append(result)
    for change, failures in sorted(proposals.items(), key=lambda pair: -len(pair[1])):
        failed = {result.label for result in failures}
        items.append(
            FixItem(
                kind="instruction",
                count=len(failures),
                scenario_keys=list(dict.fromkeys(result.scenario_key for result in failures)),
                models=[label for label in report.models if label in failed],
                recommendation="The judge proposes adding this to the agent's instructions.",
                quote=change,
            )
        )
    return items


def proposed_instruction(result: Result) -> str | None:
    """As an item quotes it."""
    advice = result.diagnosis.judge if result.diagnosis else None
    return advice.instruction_change if advice else None


def _tools(advice: Recommendation, failures: Sequence[Result]) -> tuple[str | None, list[FixTool]]:
    if advice.fault == "tool_error":
        details: dict[str, str | None] = {}
        for result in failures:
            names = names_in_evidence([result], "tools") or [call.name for call in result.tool_calls if call.error]
            detail = result.diagnosis.evidence.get("detail") if result.diagnosis else None
            for name in names:
                # The evidence has the detail of the first call that failed.
                own = one_line(detail, 200) if isinstance(detail, str) and name == names[0] else None
                details[name] = details.get(name) or own
        choices = {FAILING_TOOLS: [FixTool(name=name, note=note) for name, note in details.items()]}
    else:
        lacking = filter(lacks_its_tools, failures)
        choices = {
            MISSING_TOOLS: [FixTool(name=name) for name in names_in_evidence(lacking, "unavailable")],
            EXPECTED_TOOLS: [FixTool(name=name) for name in names_in_evidence(failures, "expected")],
            SUGGESTED_TOOLS: [
                FixTool(name=each.name, note=each.description or None) for each in advice.suggested_tools
            ],
        }
    return next(((label, tools) for label, tools in choices.items() if tools), (None, []))


def _note(failures: Sequence[Result]) -> str | None:
    notes = []
    equipped = [result for result in failures if not lacks_its_tools(result)]
    if len(equipped) < len(failures) and (expected := names_in_evidence(equipped, "expected")):
        unavailable = names_in_evidence(equipped, "unavailable")
        names = listed([name for name in expected if name not in unavailable], "or")
        notes.append(
            f"In {counted(len(equipped), 'other result')} the agent had {names} and did not call it: "
            "sharpen its description, or say in the instructions when to call it."
        )
    if invented := sum(1 for result in failures if result.diagnosis and result.diagnosis.evidence.get("ungrounded")):
        notes.append(f"{counted(invented, 'answer')} also stated specifics that no tool supplied.")
    return " ".join(notes) or None
