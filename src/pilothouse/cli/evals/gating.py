"""The gate, from a suite's name to an exit code."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from typer import Exit

from pilothouse.cli.client import Client, connect
from pilothouse.cli.evals import on_console, on_target
from pilothouse.cli.evals.finding import find_evaluation
from pilothouse.cli.evals.plan import Plan
from pilothouse.cli.evals.publishing import envelope_of, publish
from pilothouse.cli.evals.showing import show
from pilothouse.cli.exits import BadCommand, CommandError, ExitCode, treat_sigterm_as_ctrl_c
from pilothouse.cli.terminal import visible, write_document
from pilothouse.scoring.formats.markdown import to_markdown
from pilothouse.scoring.gate import STOPPED, Decision, decide, read_report, selected
from pilothouse.scoring.report import MOST_PUBLISHED_RESULTS, Report
from pilothouse.scoring.scenarios import ScoringError, Suite
from pilothouse.scoring.suites.reading import load_suite

SUITE_SUFFIXES = (".yml", ".yaml", ".json", ".jsonl", ".csv", ".tsv", ".txt", ".md")


@dataclass(frozen=True)
class Gate:
    plan: Plan
    agent: str | None
    target: str | None
    url: str | None
    app: str | None
    profile: str | None
    include_production_only: bool
    min_pass_rate: float | None
    min_scenario_pass_rate: float | None
    baseline: Path | None
    files: dict[str, Path | None]
    publish: bool
    run_id: str | None
    source: str | None

    def run(self, name: str) -> None:
        treat_sigterm_as_ctrl_c()
        with ExitStack() as stack:
            client = cache(lambda: stack.enter_context(connect(self.url, self.app, self.profile)))
            try:
                baseline = read_report(self.baseline) if self.baseline else None
                suite, report = self._replay(name, client)
            except ScoringError as error:
                raise BadCommand(str(error)) from None
            except KeyboardInterrupt:
                raise CommandError("The run was cancelled.", ExitCode.GATE_FAILED) from None
            rates = {"min_pass_rate": self.min_pass_rate, "min_scenario_pass_rate": self.min_scenario_pass_rate}
            decision = decide(report, suite, baseline=baseline, **rates)
            show(report, suite, decision)
            try:
                self._write(report, decision)
                if self.publish and self.target:
                    self._publish(client(), report, suite)
            except CommandError as error:
                error.exit_code = ExitCode.GATE_FAILED if decision.shortfalls else error.exit_code
                raise
        if decision.shortfalls:
            raise Exit(ExitCode.GATE_FAILED)

    def _replay(self, name: str, client: Callable[[], Client]) -> tuple[Suite, Report]:
        """All that the command can refuse is refused before anything is stored or paid for."""
        plan, stored = self.plan, None
        if _is_file(name):
            if not (self.agent or self.target):
                raise BadCommand("Say what to evaluate: --agent SLUG, or --target MODULE:FUNCTION.")
            suite = load_suite(name, include_production_only=self.include_production_only, group=plan.group)
        else:
            if plan.judge and not self.target:
                raise BadCommand("A stored evaluation has its own judge. Change it there, or run a suite's file.")
            stored = find_evaluation(client(), name, self.agent)
            suite = on_console.suite_of(client(), stored)
        is_sampling = stored and stored["kind"] == "sampling" and not (self.target or plan.keys or plan.group)
        chosen = suite if is_sampling else selected(suite, plan.keys, plan.group)
        if self.target:
            if self.agent and not (self.publish or stored):
                raise BadCommand("Give --agent or --target, not both. With --publish, --agent names the target.")
            if self.publish:
                client()
                if on_target.replays_in(chosen, plan) > MOST_PUBLISHED_RESULTS:
                    raise BadCommand(f"--publish takes at most {MOST_PUBLISHED_RESULTS:,} results. Run one --group.")
            report = on_target.replay(self.target, chosen, plan)
            report.metadata["agent"] = self.agent or self.target
            return suite, report
        evaluation_id = stored["id"] if stored else on_console.store(client(), suite, str(self.agent), plan)
        return suite, on_console.replay(client(), evaluation_id, chosen, plan)

    def _write(self, report: Report, decision: Decision) -> None:
        writers: dict[str, Callable[[], str]] = {
            "json": report.to_json,
            "junit": report.to_junit,
            "html": report.to_html,
            "markdown": lambda: to_markdown(report, decision.comparison, decision.shortfalls),
        }
        for format, path in self.files.items():
            if path:
                write_document(writers[format](), path)

    def _publish(self, client: Client, report: Report, suite: Suite) -> None:
        if STOPPED in report.metadata:
            print("The run did not finish, so its report was not published.", file=sys.stderr)
            return
        document = report.model_dump(mode="json", exclude_none=True)
        receipt = publish(client, envelope_of(document, self.run_id, self.source, report.metadata["agent"], suite.name))
        print(
            f"Published as {visible(receipt['run_id'])}"
            + ("" if client.is_in_process else f": {visible(receipt['url'])}")
        )


def _is_file(name: str) -> bool:
    path = Path(name)
    try:
        if path.exists() and not path.is_dir():
            return True
    except OSError:  # Too long to be a file's name.
        return False
    if path.suffix.lower() in SUITE_SUFFIXES:
        raise BadCommand(f"There is no file {name}.")
    return False
