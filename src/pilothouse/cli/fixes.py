"""`pilothouse fixes`. None of it publishes: a person takes the patch, or opens the pull request."""

import sys
import time
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import Client, connect, patiently, segment
from pilothouse.cli.code_sessions import POLL_SECONDS, Model, Runner, follow_session, path_of, print_diff, started
from pilothouse.cli.evals.finding import find_evaluation
from pilothouse.cli.exits import BadCommand, CommandError, ExitCode
from pilothouse.cli.options import Agent, AsJson, Profile, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible

commands = Typer(help="Let a coding agent fix what an evaluation found, and verify it.", no_args_is_help=True)

Evaluation = Annotated[str, Argument(help="Its id or its exact name.")]
FixId = Annotated[str, Argument(metavar="FIX", help="The id of its code session.")]
RunId = Annotated[str | None, Option("--run", metavar="ID", help="Default: the last complete run that no fix started.")]
UNDER_WAY = {"verifying": "Restarting the app and replaying…", "running_suite": "Running the full suite…"}
COLOURS = {"fixed": "green", "regressed": "red", "still_failing": "red"}


@commands.command("list")
def list_(
    evaluation: Evaluation,
    run_id: RunId = None,
    agent: Agent = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """List what a run found to fix, and the attempts so far."""
    with connect(url, None, profile) as client:
        run, listed = _run_with_fixes(client, evaluation, agent, run_id)
    if as_json:
        return print_json({"fix_items": run["fix_items"], **listed})
    items = enumerate(run["fix_items"], 1)
    rows = (
        [str(number), _title(item), ", ".join(item["scenario_keys"]), item["recommendation"]] for number, item in items
    )
    print_table(["Item", "Fault", "Scenarios", "Recommendation"], rows)
    if listed["fixes"]:
        print()
        print_table(["Fix", "Fault", "Status", "Sandbox", "Started"], map(_attempt, listed["fixes"]))
    return None


@commands.command()
def start(
    evaluation: Evaluation,
    item: Annotated[int, Option(min=1, help="Its number in `fixes list`.")] = 1,
    sandbox: Annotated[
        str | None, Option(metavar="ID", help="Default: the one that is ready, of its repository.")
    ] = None,
    run_id: RunId = None,
    agent: Agent = None,
    runner: Runner = Runner.claude_code,
    model: Model = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Start a fix, and follow it until it is verified. Ctrl-C cancels its session."""
    with connect(url, None, profile) as client:
        run, listed = _run_with_fixes(client, evaluation, agent, run_id)
        if reason := listed["unavailable_because"]:
            raise CommandError(reason)
        if item > (count := len(run["fix_items"])):
            raise BadCommand(
                f"Run #{run['number']} has {f'no item {item}, only {count}' if count else 'nothing to fix'}."
            )
        task = {"evaluation_run_id": run["id"], "fix_item": item - 1, "runner": runner, "model": model}
        _implement(client, _only_sandbox(listed) if sandbox is None else sandbox, task, as_json)


@commands.command()
def retry(
    fix_id: FixId,
    sandbox: Annotated[str | None, Option(metavar="ID", help="Default: that of the earlier attempt.")] = None,
    runner: Annotated[Runner | None, Option(help="Default: that of the earlier attempt.")] = None,
    model: Annotated[str | None, Option(help="Default: that of the earlier attempt, on the same runner.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Try a fix again, with the same brief, the last diff and how it fared."""
    with connect(url, None, profile) as client:
        earlier = _read(client, fix_id)["code_session"]
        model = model or (earlier["model"] if runner in (None, earlier["runner"]) else None)
        task = {"previous_code_session_id": earlier["id"], "runner": runner or earlier["runner"], "model": model}
        _implement(client, earlier["sandbox_id"] if sandbox is None else sandbox, task, as_json)


@commands.command()
def show(fix_id: FixId, as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """Follow a fix until it has ended, and print its diff and its results."""
    with connect(url, None, profile) as client:
        _conclude(client, follow_session(client, path_of(_read(client, fix_id)["code_session"])), as_json)


@commands.command()
def verify(
    fix_id: FixId,
    diff_seen: Annotated[bool, Option("--diff-seen", help="You have read the diff, and it may run here.")] = False,
    full_suite: Annotated[bool, Option("--full-suite", help="Run every scenario on a verified fix.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Verify a fix again, or after you have read its diff, or on the full suite."""
    with connect(url, None, profile) as client:
        session = _read(client, fix_id)["code_session"]
        client.post(f"{path_of(session)}/verify", {"diff_seen": diff_seen, "full_suite": full_suite})
        _report(_settled(client, session["id"]), as_json)


def _run_with_fixes(client: Client, name_or_id: str, agent: str | None, run_id: str | None) -> tuple[Any, Any]:
    evaluation = find_evaluation(client, name_or_id, agent)
    own = (run["id"] for run in evaluation["runs"] if run["status"] == "complete" and "fix" not in run["selection"])
    if not (run_id := run_id or next(own, None)):
        raise CommandError("None of its newest runs is a complete one of its own. Run it, or name a run with --run.")
    path = f"/api/evaluations/{evaluation['id']}/runs/{segment(run_id)}"
    return client.get(path, results=False)["run"], client.get(f"{path}/fixes")


def _only_sandbox(listed: Any) -> str:
    """With no link they are of any repository, and the first fix would link the evaluation to it."""
    ready = [sandbox for sandbox in listed["sandboxes"] if sandbox["status"] == "ready"]
    if not ready:
        raise CommandError("No sandbox of its repository is ready. Start one with `pilothouse sandboxes start`.")
    if len(ready) > 1 or not listed["link"]:
        choices = ", ".join(f"{sandbox['id']} ({sandbox['repository']})" for sandbox in ready)
        raise BadCommand(f"Choose a sandbox with --sandbox: {choices}.")
    return str(ready[0]["id"])


def _implement(client: Client, sandbox_id: str, task: dict[str, Any], as_json: bool) -> None:
    with started(client, sandbox_id, task) as session:
        remark(f"The fix {session['id']} has started.")
        session = follow_session(client, path_of(session))
    _conclude(client, session, as_json)


def _conclude(client: Client, session: Any, as_json: bool) -> None:
    if not as_json:
        print_diff(session)
    _report(_settled(client, session["id"]), as_json)


def _read(client: Client, fix_id: str) -> Any:
    return patiently(partial(client.get, f"/api/fixes/{segment(fix_id)}"), attempts=5)["fix"]


def _settled(client: Client, fix_id: str) -> Any:
    client.act_as_operator()
    if (fix := _read(client, fix_id))["status"] in UNDER_WAY:
        remark(UNDER_WAY[fix["status"]])
    while fix["status"] in UNDER_WAY:
        time.sleep(POLL_SECONDS)
        fix = _read(client, fix_id)
    return fix


def _report(fix: Any, as_json: bool) -> None:
    """It ends well only where all of the fix's scenarios pass, and the full suite shows no regression."""
    fix_id, proof, full = fix["code_session"]["id"], fix["verification"], fix["full_suite"]
    if as_json:
        print_json({"fix": fix})
    if fix["status"] == "awaiting_review":
        advice = f"Read the diff, then run: pilothouse fixes verify {fix_id} --diff-seen"
        raise CommandError(f"The coding agent was shown text from a trace or an exploration. {advice}")
    if fix["status"] != "verified" or fix["error_message"] or not proof:
        print(visible(fix["error_message"] or "It was cancelled, or its run deleted.", keep="\n\t"), file=sys.stderr)
        raise CommandError(
            "The full suite did not finish." if fix["status"] == "verified" and proof else "It was not verified."
        )
    if not as_json:
        print_table(["Scenario", "Model", "Before", "After", "Outcome"], map(_compared, (full or proof)["rows"]))
    verdict = f"Fixed {proof['fixed']:,} of {proof['total']:,}."
    if full:
        verdict += (
            f" In the full suite, {full['passed']:,} of {full['total']:,} passed and {full['regressed']:,} regressed."
        )
    if proof["passed"] < proof["total"] or (full and full["regressed"]):
        raise CommandError(f"{verdict} To try again: pilothouse fixes retry {fix_id}", ExitCode.GATE_FAILED)
    remark(verdict)
    if fix["sandbox"]["status"] == "ready" and not fix["outdated"]:
        remark(f"For its patch: pilothouse sandboxes patch {fix['sandbox']['id']} --code-session {fix_id}")


def _title(item: Any) -> str:
    return str(item["fault"] if item["kind"] == "fault" else "instruction change")


def _attempt(fix: Any) -> list[Cell]:
    proof = fix["verification"] if fix["status"] == "verified" else None
    status = f"fixed {proof['fixed']:,} of {proof['total']:,}" if proof else fix["status"]
    return [fix["code_session"]["id"], _title(fix["fix_item"]), status, fix["sandbox"]["id"], moment(fix["created_at"])]


def _compared(row: Any) -> list[Cell]:
    before, after = (row[side]["status"] if row[side] else "" for side in ("before", "after"))
    return [row["scenario_key"], row["label"], before, after, (row["outcome"], COLOURS.get(row["outcome"], ""))]
