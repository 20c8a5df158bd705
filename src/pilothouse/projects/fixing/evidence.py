"""A verified fix's proof, as Markdown for a pull request. It claims no more than was run."""

from collections.abc import Iterator, Sequence

from pilothouse.access.caller import Caller
from pilothouse.agents.providers.coding import CODING_AGENTS
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.records import find_evaluation, find_run, require_reading
from pilothouse.evaluations.run_schemas import EvaluationRunSummary
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.fingerprints import fingerprints
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.reading import fix_row
from pilothouse.projects.fixing.sameness import covers_suite
from pilothouse.projects.fixing.schemas import ComparedResult, FixRow, Proof
from pilothouse.sandboxes.backend import ReadsFiles
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.paths import matches
from pilothouse.sandboxes.records import session_of
from pilothouse.scoring.formats import display
from pilothouse.scoring.formats.markdown import escaped, fenced
from pilothouse.scoring.report import Tally
from pilothouse.scoring.text import counted, listed

MOST_ROWS, SUMMARY_SIZE = 25, 2000


def evidence(fixing: Fixing, caller: Caller, sandbox: Sandbox, code_session_id: str, paths: Sequence[str]) -> str:
    require_reading(caller)
    with fixing.platform.database.read(caller.tenant_id) as session:
        fix = session.get(Fix, code_session_id) if code_session_id.isalnum() else None
        if fix is None or fix.sandbox_id != sandbox.id:
            raise _refusal("No session of this sandbox with that id was started from a fix item.")
        base = find_run(session, fix.evaluation_id, fix.run_id)
        row = fix_row(fixing, caller, session, fix, base)
        name = find_evaluation(session, fix.evaluation_id).name
        is_whole = covers_suite(session, base, fix.fix_item)
        code_session = session.get_one(CodeSession, fix.code_session_id)
    if row.status != "verified" or row.verification is None:
        raise _refusal("That session's fix has not been verified, or is being run again.")
    if row.outdated:
        raise _refusal("A later session has worked in this checkout since that fix was verified.")
    blocks = [
        f"## Evaluation: {escaped(name, 200)}",
        *_verification(row.verification, base, sandbox),
        *_full_suite(row, sandbox, is_whole),
        *_differences(fixing, sandbox, fix, paths),
        *_summary(code_session),
    ]
    return "\n\n".join(blocks)


def _refusal(reason: str) -> Invalid:
    return Invalid(f"code_session_id: {reason} Leave it out to publish with no evidence.", code="fix_not_verified")


def _verification(proof: Proof, base: EvaluationRun, sandbox: Sandbox) -> Iterator[str]:
    runs = f"Before: {_link(sandbox, base)}. After, on this change: {_link(sandbox, proof.run)}."
    yield f"**Fixed {proof.fixed:,} of {proof.total:,}**{_unit(proof)}, and {proof.regressed:,} regressed. {runs}"
    if proof.run.agent_version and base.agent_version not in (None, proof.run.agent_version.number):
        yield "The agent was also changed in the console between these runs."
    yield from _table(proof.rows, proof.total)


def _full_suite(row: FixRow, sandbox: Sandbox, is_whole: bool) -> Iterator[str]:
    full = row.full_suite
    if full is None or full.run.status != "complete":
        replayed = counted(len(row.fix_item.scenario_keys), "scenario")
        partly = f"**The full suite was not run** on this change: only the fix's {replayed}."
        yield "**The full suite ran** on this change, as the fix covers all of it." if is_whole else partly
        return
    yield (
        f"**The full suite ran** on this change, as {_link(sandbox, full.run)}: {full.passed:,} of {full.total:,}"
        f"{_unit(full)} passed, and {full.regressed:,} regressed."
    )
    failing = [each for each in full.rows if each.after and each.after.status != "passed"]
    yield from _table(failing, full.total - full.passed)


def _differences(fixing: Fixing, sandbox: Sandbox, fix: Fix, paths: Sequence[str]) -> Iterator[str]:
    backend, verified = fixing.sandboxes.backend_of(sandbox), fix.verified_files
    if not isinstance(backend, ReadsFiles):
        return
    published = fingerprints(backend, session_of(fixing.platform, sandbox), paths)
    patterns = fixing.sandboxes.install_paths(sandbox)
    installed = {path for path in (*verified, *paths) if matches(path, patterns)}
    if carried := sorted(installed & set(paths)):
        yield f"**This also carries part of Pilothouse's install:** {escaped(listed(carried))}."
    if absent := sorted(installed - set(paths)):
        yield f"**Verified with Pilothouse installed,** which this leaves out: {escaped(listed(absent))}."
    if left_out := sorted(verified.keys() - set(paths) - installed):
        yield f"**Verified with changes that are left out here:** {escaped(listed(left_out))}."
    if changed := [path for path, fingerprint in published.items() if verified.get(path) != fingerprint]:
        yield f"**Changed since it was verified:** {escaped(listed(changed))}."


def _summary(session: CodeSession) -> Iterator[str]:
    facts = [
        escaped(session.model, 100) if session.model else "",
        counted(session.num_turns, "turn") if session.num_turns else "",
        display.duration(session.duration_ms) if session.duration_ms else "",
        escaped(display.money(session.total_cost_usd)) if session.total_cost_usd else "",
    ]
    yield "### The code session"
    yield " · ".join([CODING_AGENTS[session.runner].label, *filter(None, facts)])
    if session.result:
        yield fenced(session.result, SUMMARY_SIZE)


def _table(rows: Sequence[ComparedResult], count: int) -> Iterator[str]:
    lines = [
        f"| {escaped(row.scenario_key, 80)} | {escaped(row.label, 60)} | {_cell(row.before)} | {_cell(row.after)} "
        f"| {display.words(row.outcome)} |"
        for row in rows[:MOST_ROWS]
    ]
    if lines:
        yield "\n".join(["| Scenario | Model | Before | After | Outcome |", "|---|---|---|---|---|", *lines])
    if count > len(lines):
        yield f"…and {count - len(lines):,} more, which the run has."


def _cell(tally: Tally | None) -> str:
    if tally is None:
        return display.NOTHING
    parts = [
        tally.status,
        f"{tally.passed} of {tally.trials} trials" if tally.trials > 1 else "",
        "" if tally.score is None or tally.status == "unscored" else display.percent(tally.score),
        display.words(tally.fault or ""),
    ]
    return " · ".join(filter(None, parts))


def _unit(proof: Proof) -> str:
    models = len(proof.run.terms.candidates)
    return f" ({counted(proof.run.scenario_count, 'scenario')} on {models} models)" if models > 1 else ""


def _link(sandbox: Sandbox, run: EvaluationRun | EvaluationRunSummary) -> str:
    return f"[run {run.number}]({sandbox.console_url}/evaluations/{run.evaluation_id}?run={run.id})"
