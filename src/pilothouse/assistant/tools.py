"""What the model may call while it answers one question, and what came of that."""

import json
from functools import cache
from typing import Any

from pydantic_ai import ToolCallPart
from pydantic_ai.tools import ToolDefinition

from pilothouse.access.audit.writing import audited
from pilothouse.assistant import drafting
from pilothouse.assistant.cards import cards_for
from pilothouse.assistant.schemas import (
    MOST_CARDS,
    AgentDraft,
    AssistantQuestion,
    AssistantStep,
    EvidenceCard,
    EvidenceReference,
)
from pilothouse.assistant.withholding import Withholder
from pilothouse.core.errors import Invalid, PilothouseError
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.operations.performing import OPERATIONS, offered_to, perform
from pilothouse.mcp.operations.schemas import input_schema
from pilothouse.scoring.scenarios import ScoringError
from pilothouse.traces.reading import get_trace

Json = dict[str, Any]

MOST_TOOL_CALLS = 20
MOST_DRAFTS = 3


class Tools:
    """Its methods block."""

    def __init__(self, call: Call, question: AssistantQuestion) -> None:
        self._withholder = Withholder()
        self._call, self._question = call._replace(withhold=self._withholder), question
        self._titles = {each.name: each.title for each in offered_to(call.caller) if each.read_only}
        self.definitions = [*map(_definition, self._titles), drafting.DEFINITION]
        self._titles[drafting.DEFINITION.name] = drafting.TITLE
        self.steps: list[AssistantStep] = []
        self.drafts: list[AgentDraft] = []
        self._calls = 0
        # By path. Those of a list of evaluations stand in only until one of them is read.
        self._cards: dict[str, EvidenceCard] = {}
        self._listed: dict[str, EvidenceCard] = {}

    @property
    def has_withheld(self) -> bool:
        return self._withholder.has_withheld

    def cards(self) -> list[EvidenceCard]:
        """Where there are too many, single results go first, as their runs' cards lead to them."""
        was_read = any(card.reference.evaluation_id for card in self._cards.values())
        cards = list((self._cards if was_read else self._listed | self._cards).values())
        kept = sorted(cards, key=lambda card: card.kind == "result")[:MOST_CARDS]
        return [card for card in cards if card in kept]

    def use(self, asked: ToolCallPart) -> tuple[Json, list[EvidenceReference]]:
        """What the model is told, and the references that can stand in for it."""
        name = asked.tool_name
        self._calls += 1
        if self._calls > MOST_TOOL_CALLS:
            return {"error": "No more tools can be called. Answer now, from what you have read."}, []
        if name not in self._titles:
            return {"error": f"There is no such tool, and nothing was done. Use {', '.join(self._titles)}."}, []
        self.steps.append(step := AssistantStep(tool=name, title=self._titles[name], ok=False))
        try:
            arguments = _arguments_of(asked)
            told, cards = self._draft(arguments) if name == drafting.DEFINITION.name else self._read(name, arguments)
        except (PilothouseError, ScoringError) as error:
            return masked(self._call, {"error": str(error)}), []
        step.ok = True
        return told, [card.reference for card in cards]

    def _read(self, name: str, arguments: Json) -> tuple[Json, list[EvidenceCard]]:
        call = self._call
        if name == "traces_get" and arguments.get("span_id") and isinstance(arguments.get("trace_id"), str):
            # A span's messages may quote what another span raised.
            self._withholder.learn(get_trace(call.evaluations.traces, call.caller, arguments["trace_id"], False))
        with audited(call.evaluations.platform, "assistant", name, is_read=True):
            recorded = perform(OPERATIONS[name], call, arguments)
        made = [card.model_dump(mode="json") for card in cards_for(call, name, arguments, recorded)]
        cards = [EvidenceCard(**card) for card in masked(call, made)]
        (self._listed if name == "evaluations_list" else self._cards).update({card.path: card for card in cards})
        disclosures = [
            card.reference.model_dump(exclude_none=True) | {"limits": [each.message for each in card.disclosures]}
            for card in cards
            if card.disclosures
        ]
        return {"recorded": recorded} | ({"disclosures": disclosures} if disclosures else {}), cards

    def _draft(self, arguments: Json) -> tuple[Json, list[EvidenceCard]]:
        draft = drafting.propose(self._call, self._question, arguments)
        others = [each for each in self.drafts if each.name != draft.name]
        if len(others) == MOST_DRAFTS:
            raise Invalid(f"An answer can have {MOST_DRAFTS} drafts at most.")
        self.drafts = [*others, draft]
        return {"draft": "The user can open it in the builder. It has not been saved or run."}, []


def _arguments_of(asked: ToolCallPart) -> Json:
    try:
        arguments = json.loads(asked.args.strip() or "{}") if isinstance(asked.args, str) else asked.args or {}
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise Invalid("The arguments must be one JSON object.")
    return arguments


@cache
def _definition(name: str) -> ToolDefinition:
    operation = OPERATIONS[name]
    schema = input_schema(operation.arguments)
    schema["properties"].pop("wait_seconds", None)  # Nothing waits here.
    return ToolDefinition(name=name, description=operation.description, parameters_json_schema=schema, strict=False)
