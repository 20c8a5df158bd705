"""One question, from the checks to the answer. Importing it is slow."""

import asyncio
import logging
import traceback
from typing import Any

from anyio import to_thread
from pydantic_ai import ModelResponse

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.agents.providers.credentials import resolve_endpoint, user_of, without_secrets
from pilothouse.assistant.availability import DEMO_PROVIDER, demo_model, require_enabled
from pilothouse.assistant.privacy import unobserved
from pilothouse.assistant.schemas import LONGEST_TURN, AssistantAnswer, AssistantQuestion, AssistantTurn
from pilothouse.assistant.tools import Tools
from pilothouse.assistant.transcript import Transcript
from pilothouse.core.errors import Invalid, PilothouseError
from pilothouse.llm.asking import ask_model
from pilothouse.llm.endpoints import Endpoint, label_of
from pilothouse.llm.failures import ModelFailure
from pilothouse.llm.models import load, model_for, request_parameters
from pilothouse.mcp.operations.operation import Call
from pilothouse.projects.feature import Projects

logger = logging.getLogger(__name__)

MOST_MODEL_CALLS = 8
ANSWER_SECONDS = 180

HISTORICAL = "Recorded results describe the agent as it was at each run. They do not show that today’s code works."
WITHHELD = "Raw exceptions were withheld from the model, as they may hold credentials. Open a card to read them."
NOTHING_READ = "Nothing recorded was read for this answer."
CUT_SHORT = "The answer was cut short. Ask for less at once."
NO_ANSWER = "The model gave no answer. Ask a narrower question, or choose another model."


class ProviderFailed(PilothouseError):
    status = 502


async def answer(projects: Projects, caller: Caller, url: str, question: AssistantQuestion) -> AssistantAnswer:
    try:
        with unobserved():
            asking = await to_thread.run_sync(_Asking, Call(projects, caller, url), question)
            return await asking.answer()
    except PilothouseError:
        raise
    except Exception as error:
        # The error's own words may quote the conversation.
        frames = "".join(traceback.format_tb(error.__traceback__))
        logger.error("Ask Pilothouse failed with %s.\n%s", type(error).__name__, frames)
        raise PilothouseError("Ask Pilothouse could not answer. The server's log says where it failed.") from None


class _Asking:
    """Making one checks the caller and finds the credentials, which blocks."""

    def __init__(self, call: Call, question: AssistantQuestion) -> None:
        platform, caller = call.evaluations.platform, call.caller
        require_enabled(platform)
        require_execution(platform.settings, caller)
        _require_consent(question)
        self._runs, self._question = call.evaluations.runs, question
        self._scripted = demo_model(self._runs) if question.provider == DEMO_PROVIDER.provider else None
        self._endpoint = None if self._scripted else _connect(call, question.provider)
        self._scrubber = platform.vault.scrubber(caller.tenant_id)
        self._tools, self._transcript = Tools(call, question), Transcript(question, self._scrubber)
        caller.record_usage("execution")

    async def answer(self) -> AssistantAnswer:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                response = await self._converse()
        except ModelFailure as failure:
            raise ProviderFailed(self._clean(failure.message), code=failure.code) from None
        except TimeoutError:
            message = f"No answer came in {ANSWER_SECONDS} seconds. Ask for less at once, or choose a faster model."
            raise ProviderFailed(message, code="timeout") from None
        return await to_thread.run_sync(self._reply, response)

    async def _converse(self) -> ModelResponse:
        for calls_left in reversed(range(MOST_MODEL_CALLS)):
            response = await self._runs.loop.run(self._ask())
            if not response.tool_calls or not calls_left:
                break
            await to_thread.run_sync(self._use_tools, response, calls_left == 1)
        return response

    async def _ask(self) -> ModelResponse:
        endpoint, name = self._endpoint, self._question.model
        model: Any = model_for(endpoint, name, with_tools=True, unobserved=True) if endpoint else self._scripted
        return await ask_model(model, self._transcript.messages, None, request_parameters(self._tools.definitions, {}))

    def _use_tools(self, response: ModelResponse, is_last: bool) -> None:
        results = [(call, *self._tools.use(call)) for call in response.tool_calls]
        if is_last:
            results[-1][1]["notice"] = "No more tools can be called. Answer now, from what you have read."
        self._transcript.add_round(response, results)

    def _reply(self, response: ModelResponse) -> AssistantAnswer:
        tools, cards = self._tools, self._tools.cards()
        text = "" if response.tool_calls else self._clean(response.text or "").strip()
        applies = {
            HISTORICAL: any(card.reference.evaluation_id for card in cards),
            WITHHELD: tools.has_withheld,
            NOTHING_READ: not any(step.ok for step in tools.steps),
            CUT_SHORT: response.finish_reason == "length" or len(text) > LONGEST_TURN,
        }
        text = text[:LONGEST_TURN] or NO_ANSWER
        return AssistantAnswer(
            answer=text,
            cards=cards,
            drafts=tools.drafts,
            steps=tools.steps,
            limitations=[limitation for limitation, holds in applies.items() if holds],
            turn=AssistantTurn(role="assistant", content=text, references=[card.reference for card in cards]),
            provider=self._question.provider,
            model=self._scripted.model_name if self._scripted else self._question.model,
        )

    def _clean(self, text: str) -> str:
        return without_secrets(self._scrubber, self._endpoint, text)


def _require_consent(question: AssistantQuestion) -> None:
    if question.consent is None or question.consent.provider != question.provider:
        raise Invalid(
            f"Allow {label_of(question.provider)} to process your message, the recent conversation and excerpts of "
            f'what is recorded: send "consent": {{"provider": "{question.provider}"}}.',
            code="consent_required",
        )


def _connect(call: Call, provider: str) -> Endpoint:
    try:
        endpoint = resolve_endpoint(call.evaluations.platform, call.caller.tenant_id, user_of(call.caller), provider)
    except ModelFailure as failure:
        raise Invalid(failure.message, code=failure.code) from None
    load(endpoint)
    return endpoint
