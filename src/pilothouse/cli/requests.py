"""`pilothouse requests`: what paused runs ask of a person."""

import json
import sys
import time
from collections.abc import Iterator
from enum import StrEnum
from itertools import count, islice
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import LARGEST_PAGE, Client, connect, segment
from pilothouse.cli.evals.finding import agent_id_of
from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.inputs import ask
from pilothouse.cli.options import Agent, AsJson, Limit, OwnApp, Profile, Url
from pilothouse.cli.tables import print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible
from pilothouse.scoring.text import clipped

REQUESTS = "/api/input_requests"
LONGEST_LISTED = 400
DECISIONS = dict.fromkeys(("yes", "y", "true", "approve"), True) | dict.fromkeys(("no", "n", "false", "decline"), False)

commands = Typer(help="See and answer what paused runs ask.", no_args_is_help=True)

Id = Annotated[str, Argument(help="From `pilothouse requests list`.")]


class Status(StrEnum):
    pending = "pending"
    answered = "answered"
    declined = "declined"
    expired = "expired"
    cancelled = "cancelled"
    all = "all"


@commands.command("list")
def list_(
    status: Annotated[Status, Option(case_sensitive=False)] = Status.pending,
    agent: Agent = None,
    run: Annotated[str | None, Option(metavar="ID", help="Only this run's.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List the requests that wait for an answer."""
    with connect(url, app, profile) as client:
        wanted = {"status": status, "agent_id": agent and agent_id_of(client, agent), "run_id": run}
        found = list(islice(_requests(client, min(limit + 1, LARGEST_PAGE), **wanted), min(limit + 1, sys.maxsize)))
    shown = found[:limit]
    if as_json:
        print_json({"input_requests": shown})
    elif not shown:
        remark("Nothing waits for an answer." if status == Status.pending else "There are no such requests.")
    elif sys.stdout.isatty():
        print("\n\n".join(_card(request, LONGEST_LISTED) for request in shown))
    else:
        rows = [
            [each["id"], moment(each["created_at"]), each["agent"]["slug"], each["kind"], each["status"], _line(each)]
            for each in shown
        ]
        print_table(["Id", "Asked", "Agent", "Kind", "Status", "Question"], rows)
    if len(found) > limit:
        remark("There are more. Raise --limit to see them.")


@commands.command()
def answer(
    id: Id,
    answer: Annotated[
        str | None,
        Argument(help="yes or no, an option, or text. Left out, it is typed or piped in, as a secret must be."),
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Answer a request, so that its run goes on."""
    with connect(url, app, profile) as client:
        id = id.strip()
        request = next((each for each in _requests(client, LARGEST_PAGE, id=id) if each["id"] == id), None)
        if request is None:
            raise CommandError("No request with this id waits. It may have been answered, or have expired.")
        if answer is None:
            answer = _ask_for(request)
        elif request["kind"] == "secret":
            raise BadCommand("A secret is never an argument. Leave it out, then type it or pipe it in.")
        _settle(client, request["id"], "answer", {"answer": _checked(request, answer)}, as_json)


@commands.command()
def decline(id: Id, as_json: AsJson = False, url: Url = None, profile: Profile = None, app: OwnApp = None) -> None:
    """Decline a request. Its agent is told so."""
    with connect(url, app, profile) as client:
        _settle(client, id.strip(), "decline", None, as_json)


def _requests(client: Client, per_page: int, **wanted: str | None) -> Iterator[Any]:
    for page in count(1):
        yield from (rows := client.get(REQUESTS, page=page, per_page=per_page, **wanted)["input_requests"])
        if len(rows) < per_page:
            return


def _details(request: Any) -> list[str]:
    lines = [request["prompt"]]
    if request["kind"] == "confirm":
        lines.append(f"{request['tool_name']} {json.dumps(request['arguments'], ensure_ascii=False)}")
    if request["options"]:
        lines.append(f"Options: {' | '.join(request['options'])}")
    return lines


def _line(request: Any) -> str:
    return clipped(" ".join(_details(request)), LONGEST_LISTED)


def _card(request: Any, longest: int = sys.maxsize) -> str:
    """In a table's cell, a call's arguments would be too narrow to judge."""
    state = request["kind"] + f", {request['status']}" * (request["status"] != "pending")
    heading = f"{request['id']}  {moment(request['created_at'])}  {request['agent']['slug']} ({state})"
    lines = [line for detail in _details(request) for line in clipped(detail, longest).split("\n")]
    return "\n  ".join(map(visible, [heading, *lines]))


def _ask_for(request: Any) -> str:
    if sys.stdin.isatty():
        print(_card(request), file=sys.stderr)
    prompt = {"confirm": "Approve? (yes or no)", "secret": "Secret (not shown)"}.get(request["kind"], "Answer")
    return ask(prompt, hidden=request["kind"] == "secret")


def _checked(request: Any, answer: str) -> str | bool:
    typed = answer.strip().casefold()
    if request["kind"] == "confirm":
        if typed not in DECISIONS:
            raise BadCommand("Answer yes or no. Nothing was approved, and the request still waits.")
        return DECISIONS[typed]
    if not typed:
        raise BadCommand("The answer is blank. Write one, or decline the request.")
    if request["kind"] == "choice" and answer not in (options := request["options"]):
        if len(alike := [option for option in options if option.casefold() == typed]) != 1:
            raise BadCommand(f"Answer with one of the options: {' | '.join(options)}.")
        return str(alike[0])
    return answer


def _settle(client: Client, id: str, verb: str, body: Any, as_json: bool) -> None:
    reply = client.post(f"{REQUESTS}/{segment(id)}/{verb}", body)
    for warning in reply["warnings"]:
        remark(f"Warning: {warning}")
    # A console in this process ends with the command, and would cut the run off.
    while client.is_in_process and reply["run"]["status"] in ("pending", "running"):
        time.sleep(0.1)
        reply["run"] = client.get(f"/api/runs/{reply['run']['id']}")["run"]
    if as_json:
        return print_json(reply)
    request, run = reply["input_request"], reply["run"]
    done = "Declined" if request["status"] == "declined" else "Approved" if request["kind"] == "confirm" else "Answered"
    state = {"awaiting_input": "waits for another answer", "pending": "goes on", "running": "goes on"}
    return print(visible(f"{done}. The run {state.get(run['status'], 'has ended')}. Its trace is {run['trace_id']}."))
