"""What an unfinished run has done so far. A process that takes the run over reads it and repeats none of it.

The entries are stored: add fields only with a default.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.vault import Vault
from pilothouse.runs.models import Run, Step

# A message in the form of OpenTelemetry's GenAI conventions.
Plain = dict[str, Any]


class Entry(Struct, tag=True, kw_only=True, omit_defaults=True):
    at_ns: int


class Script(Struct, kw_only=True, omit_defaults=True):
    """What an evaluation's replay has in place of the world and of a person."""

    evaluation_run_id: str
    stubs: list[dict[str, Any]] = []
    stubbed_tools: list[str] = []
    live_tools: list[str] = []
    answers: list[str] = []
    approvals: dict[str, bool] = {}
    # What its earlier turns saved.
    memories: list[dict[str, Any]] = []
    max_cost: float | None = None
    # For its spans.
    attributes: dict[str, str] = {}
    # The checkout's own agent carries it out, in the run's sandbox.
    is_direct: bool = False
    # This console is that sandbox's, so the app's own tools may run.
    is_in_sandbox: bool = False


class PlannedBrowser(msgspec.Struct, frozen=True):
    """The browser that a run's sandbox had running, and those of its tools that the run is offered."""

    id: str
    server_key: str
    tools: list[str]
    # The path at which a copy of it opens, in place of the one at which it began.
    start_url: str | None = None


class Owner(msgspec.Struct, frozen=True):
    """Of a run that another feature started: the name of its toolset, and the id of what the tools work on."""

    toolset: str
    subject: str


class Plan(Entry):
    """The agent and the conversation as they were when the run was made. Later edits do not reach it."""

    agent_name: str
    agent_slug: str
    declared_slug: str | None
    declared_as: str | None
    tools: list[str]
    approvals: list[str]
    mcp_servers: list[Any]
    model_config: dict[str, Any]
    response_format: dict[str, Any]
    max_turns: int
    max_seconds: float
    max_cost: float
    # The last one is the run's own. A file is a part of type `attachment`, which names a blob.
    messages: list[Plain]
    checkpoints: list[dict[str, str]] = []
    # The agents whose runs wait for this one, outermost first.
    callers: list[str] = []
    # Kept if it is plain data. Any other needs the host's actor_resolver.
    actor: Any = None
    actor_is_object: bool = False
    script: Script | None = None
    sandbox_id: str | None = None
    browser: PlannedBrowser | None = None
    owner: Owner | None = None

    @property
    def browses(self) -> bool:
        return "browser" in self.tools or self.browser is not None


class Began(Entry):
    """A process has started on the run, or taken it up again."""


class Retried(Entry):
    """A model call that failed."""

    started_ns: int
    error: str
    status: int | None = None


class Turn(Entry):
    """A model call that answered."""

    started_ns: int
    instructions: str
    offered: list[dict[str, Any]]
    # What the model got beyond the messages of the turn before, and what it said.
    added: list[Plain]
    said: Plain
    generation: dict[str, Any]
    # The same as `said`, with all that the provider wants back, such as signed reasoning.
    response: str


class Reported(Entry):
    """The model calls that were made for the run in its sandbox."""

    instructions: str
    # Less the way there and back.
    duration_ms: float | None
    generations: list[dict[str, Any]]


class CallStarted(Entry):
    call_id: str
    server: str | None = None


class CallAsked(Entry):
    call_id: str
    request_id: str
    kind: str
    prompt: str
    options: list[str] | None = None
    memo: dict[str, Any] = {}


class CallEnded(Entry):
    call_id: str
    value: Any = None
    error: str | None = None
    # Set for an error that is not simply the tool's: "declined", "unknown" (its outcome is), "retry" or "refused".
    reason: str | None = None
    files: list[dict[str, Any]] = []


class Scripted(Entry):
    """A replay's answer to a question. None declines."""

    request_id: str
    answer: str | bool | None


class Paused(Entry):
    pass


class BrowserOpened(Entry):
    session_id: str


class HandedBack(Entry):
    """A person has had the browser. After a checkpoint there is no guidance: the answer is its call's result."""

    guidance: str | None = None
    by: str | None = None


class Note(Entry):
    """What the model reads, before the turn of this number, of the entries above that came since the last note."""

    turn: int
    text: str


class Masked(Entry):
    """Secrets of this run alone."""

    values: list[str]


class Ended(Entry):
    status: str
    output: str | None = None
    error: str | None = None
    code: str | None = None


RunEntry = Plan | Began | Retried | Turn | CallStarted | CallAsked | CallEnded | Paused | Ended
AnyEntry = RunEntry | BrowserOpened | HandedBack | Note | Masked | Scripted | Reported
_decode = msgspec.json.Decoder(list[AnyEntry]).decode


@dataclass
class Call:
    id: str
    name: str
    arguments: Any
    # Set from just before the tool runs until it asks or ends.
    running: CallStarted | None = None
    started: CallStarted | None = None
    questions: list[CallAsked] = field(default_factory=list)
    ended: CallEnded | None = None


class Journal:
    plan: Plan

    def __init__(self, entries: Iterable[AnyEntry], pages: int = 1) -> None:
        self.pages = pages  # The number of rows that hold it.
        self.turns: list[Turn] = []
        self.reported: Reported | None = None
        self.retries: list[Retried] = []
        self.calls: dict[str, Call] = {}
        self.ended: Ended | None = None
        self.notes: list[Note] = []
        self.masked: list[str] = []
        self.scripted: dict[str, str | bool | None] = {}
        self.session_id: str | None = None
        self.unreported: list[HandedBack] = []
        self.is_browser_new = False
        self.began_ns: int | None = None
        self.worked_ns = 0
        self._latest_ns = 0
        for entry in entries:
            self.add(entry)

    @property
    def is_working(self) -> bool:
        return bool(self._latest_ns)

    @property
    def is_latest_turn_outdated(self) -> bool:
        """It was planned on a page that has since been in other hands."""
        return bool(self.notes) and self.notes[-1].turn == len(self.turns)

    def add(self, entry: AnyEntry) -> None:
        if isinstance(entry, HandedBack):  # It comes while the run waits, and is no work of the run's.
            self.unreported.append(entry)
            return
        # The gap before each `Began` is a wait: for a person, or for a process.
        if self._latest_ns and not isinstance(entry, Plan | Began):
            self.worked_ns += max(0, entry.at_ns - self._latest_ns)
        self._latest_ns = 0 if isinstance(entry, Plan | Paused) else entry.at_ns
        match entry:
            case Plan():
                self.plan = entry
            case Began():
                self.began_ns = self.began_ns or entry.at_ns
            case Retried():
                self.retries.append(entry)
            case Turn():
                self.turns.append(entry)
                for part in entry.said["parts"]:
                    if part["type"] == "tool_call":
                        self.calls[part["id"]] = Call(part["id"], part["name"], part["arguments"])
            case Reported():
                self.reported = entry
            case CallStarted():
                call = self.call(entry.call_id)
                call.running = call.started = entry
            case CallAsked():
                self.call(entry.call_id).questions.append(entry)
                self.call(entry.call_id).running = None
            case CallEnded():
                self.call(entry.call_id).ended, self.call(entry.call_id).running = entry, None
            case BrowserOpened():
                self.is_browser_new, self.session_id = self.session_id is not None, entry.session_id
            case Note():
                self.notes.append(entry)
                self.unreported, self.is_browser_new = [], False
            case Masked():
                self.masked += entry.values
            case Scripted():
                self.scripted[entry.request_id] = entry.answer
            case Ended():
                self.ended = entry

    def call(self, call_id: str) -> Call:
        """An agent that is a plain function is one call, which no model asked for and which has no name."""
        return self.calls.setdefault(call_id, Call(call_id, "", None))


def generations_in(entries: Iterable[AnyEntry | None]) -> list[dict[str, Any]]:
    found = []
    for entry in entries:
        if isinstance(entry, Turn):
            found.append(entry.generation)
        elif isinstance(entry, Reported):
            found += entry.generations
    return found


def seal_page(vault: Vault, run_id: str, number: int, entries: list[AnyEntry]) -> bytes:
    return vault.seal(msgspec.json.encode(entries), _bound_to(run_id, number))


def append_page(vault: Vault, session: Session, run: Run, entries: list[AnyEntry]) -> None:
    """Only for a run that is locked, and that no process works on."""
    number = session.scalar(select(func.count(Step.number)).where(Step.run_id == run.id)) or 0
    session.add(Step(run_id=run.id, number=number, sealed=seal_page(vault, run.id, number, entries)))


def read_journal(vault: Vault, session: Session, run_id: str) -> Journal | None:
    pages = session.execute(select(Step.number, Step.sealed).where(Step.run_id == run_id).order_by(Step.number)).all()
    entries = (entry for number, sealed in pages for entry in _decode(vault.unseal(sealed, _bound_to(run_id, number))))
    return Journal(entries, len(pages)) if pages else None


def _bound_to(run_id: str, number: int) -> bytes:
    return f"step {number} of run {run_id}".encode()
