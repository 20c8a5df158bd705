"""Cards for what a tool returned. The model has no hand in them."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, urlencode

from pilothouse.assistant.disclosures import disclosures
from pilothouse.assistant.schemas import CardFact, EvidenceCard, EvidenceReference
from pilothouse.evaluations.run_reading import open_run
from pilothouse.evaluations.views import run_summary
from pilothouse.mcp.operations.operation import Call
from pilothouse.scoring.formats import display
from pilothouse.scoring.text import counted, one_line

Json = dict[str, Any]
Cards = Iterator[EvidenceCard]

MOST_LISTED = 3
MOST_RESULTS = 4
LONGEST_EXCERPT = 240
_CHANGES = ("fixed", "regressed", "still_failing")


def cards_for(call: Call, tool: str, arguments: Json, returned: Json) -> list[EvidenceCard]:
    make = _MAKERS.get(tool)
    return list(make(call, arguments, returned)) if make else []


class _Run:
    """What a run was held to, which a tool's page of it does not say in full."""

    def __init__(self, call: Call, evaluation_id: str, run_id: str) -> None:
        with open_run(call.evaluations, call.caller, evaluation_id, run_id) as opened:
            self._run, self._scenarios = run_summary(opened.session, opened.run), opened.figures.scenarios
            self._name, self._agent = opened.evaluation.name, opened.agent.name
        self._ids = {"evaluation_id": self._run.evaluation_id, "run_id": self._run.id}

    def card(self, returned: Json) -> EvidenceCard:
        run, passed, total = self._run, returned["passed"], returned["landed_results"]
        facts = {
            "Passed": display.passes(passed, total),
            "Score": display.percent(returned["avg_score"]),
            "Version": run.agent_version and f"v{run.agent_version.number}",
        }
        has_passed = passed == total and returned["status"] == "complete"
        return EvidenceCard(
            kind="evaluation_run",
            title=f"{self._name} · run #{run.number}",
            subtitle=self._agent,
            path=self._path(""),
            status="failed" if passed < total or run.status == "failed" else "passed" if has_passed else "neutral",
            facts=_facts(facts),
            disclosures=disclosures(run, self._scenarios),
            recorded_at=run.completed_at or run.created_at,
            reference=EvidenceReference(kind="evaluation_run", **self._ids),
        )

    def result_card(self, result: Json) -> EvidenceCard:
        key, fault, status = result["scenario_key"], result["fault"], result["status"]
        # The run's card, which comes with it, has those that hold for every result.
        own = disclosures(self._run, [each for each in self._scenarios if each.key == key])
        return EvidenceCard(
            kind="result",
            title=one_line(result["prompt"] or key, LONGEST_EXCERPT),
            subtitle=f"{key} · {result['label']} · run #{self._run.number}",
            path=self._path("", scenario=key),
            status="passed" if status == "passed" else "neutral" if status == "unscored" else "failed",
            facts=_facts({"Fault": fault and display.words(fault), "Score": display.percent(result["score"])}),
            excerpt=_excerpt((result["diagnosis"] or {}).get("summary") or result["answer"]),
            disclosures=[each for each in own if each.code in ("shape_only", "no_expectations")],
            reference=EvidenceReference(kind="result", scenario_key=key, **self._ids),
        )

    def comparison_card(self, compared: Json) -> EvidenceCard:
        counts, base = compared["counts"], compared["base"]
        return EvidenceCard(
            kind="comparison",
            title=f"{self._name} · run #{self._run.number} against #{base['number']}",
            subtitle=self._agent,
            path=self._path("/compare", base=base["id"]),
            status="failed" if counts["regressed"] else "neutral",
            facts=_facts({display.words(kind).capitalize(): f"{counts[kind]:,}" for kind in _CHANGES}),
            reference=EvidenceReference(kind="comparison", **self._ids),
        )

    def _path(self, page: str, **query: str) -> str:
        return _path(f"/evaluations/{self._run.evaluation_id}{page}", {"run": self._run.id} | query)


def _of_evaluations(call: Call, _: Json, returned: Json) -> Cards:
    for evaluation in _rows(returned.get("evaluations") or [returned.get("evaluation")])[:MOST_LISTED]:
        if run := evaluation["latest_run"]:
            yield _Run(call, evaluation["id"], run["id"]).card(run)
            continue
        yield EvidenceCard(
            kind="evaluation",
            title=evaluation["name"],
            subtitle=evaluation["agent"]["name"],
            path=f"/evaluations/{evaluation['id']}",
            facts=_facts({"Scenarios": f"{evaluation['scenario_count']:,}", "Runs": "None yet"}),
            reference=EvidenceReference(kind="evaluation", evaluation_id=evaluation["id"]),
        )


def _of_run(call: Call, arguments: Json, returned: Json) -> Cards:
    shown = returned["run"]
    run = _Run(call, shown["evaluation_id"], shown["id"])
    yield run.card(shown)
    by_scenario: dict[str, Json] = {}
    for result in sorted(_rows(shown["results"]), key=lambda each: each["status"] == "passed"):
        if result["status"] != "passed" or arguments.get("scenario_key"):
            by_scenario.setdefault(result["scenario_key"], result)
    yield from map(run.result_card, list(by_scenario.values())[:MOST_RESULTS])


def _of_comparison(call: Call, _: Json, returned: Json) -> Cards:
    later, base = (_Run(call, returned[side]["evaluation_id"], returned[side]["id"]) for side in ("run", "base"))
    yield from (later.comparison_card(returned), later.card(returned["run"]), base.card(returned["base"]))


def _of_trace(_: Call, arguments: Json, returned: Json) -> Cards:
    if not (trace := returned["trace"]):
        return
    facts = {
        "Error": trace["error_class"],
        "Failed tools": trace["tool_errors"] and f"{trace['tool_errors']:,}",
        "Duration": display.duration(trace["duration_ms"]),
        "Cost": trace["cost"] and display.money(trace["cost"], trace["cost_estimated"]),
    }
    yield EvidenceCard(
        kind="trace",
        title=trace["agent"] or trace["name"],
        subtitle=" · ".join(filter(None, [f"Trace {trace['trace_id'][:8]}", trace["model"]])),
        path=f"/traces/{quote(trace['trace_id'], safe='')}",
        status="failed" if trace["status"] == "error" else "neutral",
        facts=_facts(facts),
        excerpt=_excerpt(trace["input_preview"]),
        recorded_at=trace["timestamp"],
        reference=EvidenceReference(kind="trace", trace_id=trace["trace_id"]),
    )


def _of_search(_: Call, arguments: Json, returned: Json) -> Cards:
    if rows := _rows(returned["traces"]):
        filters = {name: value for name, value in arguments.items() if name not in ("limit", "before")}
        filters["minutes"] = filters.pop("since_minutes", None)
        # An agent may have been asked for by its slug, and the page takes its name.
        filters["agent"] = filters.get("agent") and (rows[0]["agent"] or rows[0]["service"])
        yield EvidenceCard(
            kind="traces",
            title=f"{counted(len(rows), 'trace')}{', and more' if returned['next_before'] else ''}",
            subtitle=_described(filters) or "The latest",
            path=_path("/traces", filters),
            recorded_at=rows[0]["timestamp"],
            reference=EvidenceReference(kind="traces"),
        )


def _of_metrics(_: Call, arguments: Json, returned: Json) -> Cards:
    totals, hours = returned["totals"], arguments.get("hours") if returned["range"] == "custom" else None
    filters = {name: arguments.get(name) for name in ("service", "environment", "release", "source")}
    filters["agent"] = returned["agent"]
    facts = {
        "Requests": f"{totals['requests']:,}",
        "Errors": f"{totals['errors']:,} · {totals['error_rate']:.1f}%",
        "p95": display.duration(totals["p95_ms"]),
        "Cost": display.money(totals["cost"]),
    }
    yield EvidenceCard(
        kind="metrics",
        title=f"Metrics · last {f'{hours}h' if hours else returned['range']}",
        subtitle=_described(filters) or "All agents",
        path=_path("/metrics", ({"hours": hours} if hours else {"range": returned["range"]}) | filters),
        facts=_facts(facts),
        reference=EvidenceReference(kind="metrics"),
    )


def _rows(items: list[Any]) -> list[Json]:
    """A list that was cut ends in a mark."""
    return [item for item in items if isinstance(item, dict)]


def _facts(values: Json) -> list[CardFact]:
    return [CardFact(label=label, value=value) for label, value in values.items() if value and value != display.NOTHING]


def _excerpt(text: str | None) -> str | None:
    return one_line(text, LONGEST_EXCERPT) if text else None


def _described(filters: Json) -> str | None:
    return _excerpt(" · ".join(f"{display.words(name)}: {it}" for name, it in filters.items() if it is not None))


def _path(page: str, query: Json) -> str:
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{page}?{given}" if given else page


_MAKERS: dict[str, Callable[[Call, Json, Json], Cards]] = {
    "evaluations_list": _of_evaluations,
    "evaluations_get": _of_evaluations,
    "evaluation_runs_get": _of_run,
    "evaluation_runs_compare": _of_comparison,
    "traces_get": _of_trace,
    "traces_search": _of_search,
    "metrics_get": _of_metrics,
}
