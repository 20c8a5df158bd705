"""A judge's calls to its model. Each leaves a priced trace of the source `judge`."""

import asyncio
import logging
import secrets
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pilothouse.agents.providers.credentials import resolve_endpoint, without_secrets
from pilothouse.llm.endpoints import Endpoint
from pilothouse.llm.failures import ModelFailure
from pilothouse.runs.feature import Runs
from pilothouse.runs.lone_calls import nameless_origin, store_priced_call
from pilothouse.runs.own_spans import answered, asked, given, own_span, said, under_span
from pilothouse.scoring.judge import JudgeReply
from pilothouse.telemetry.usage import Usage

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelResponse

    from pilothouse.llm.asking import Watcher

logger = logging.getLogger(__name__)

CALL_SECONDS = 120


@dataclass
class _Call:
    instructions: str
    messages: list[dict[str, Any]]
    trace_id: str = field(default_factory=lambda: secrets.token_hex(16))
    span_id: str = field(default_factory=lambda: secrets.token_hex(8))
    started_ns: int = field(default_factory=time.time_ns)


class JudgeCalls:
    def __init__(
        self, runs: Runs, tenant_id: str, name: str, attributes: dict[str, str], max_tokens: int | None = None
    ) -> None:
        self._runs, self._tenant_id, self._attributes = runs, tenant_id, attributes
        self._provider, _, self._model = name.partition("/")
        self._settings = {"max_tokens": max_tokens}
        self._endpoint: Endpoint | None = None

    async def ask(self, instructions: str, prompt: str, watcher: "Watcher | None" = None) -> JudgeReply:
        """Raises `ModelFailure`, with a message that is safe to keep."""
        endpoint = self._endpoint = self._endpoint or await self._runs.in_worker(self._connect)
        call = _Call(instructions, [{"role": "user", "parts": [{"type": "text", "content": prompt}]}])
        try:
            response = await self._send(endpoint, call, watcher)
        except ModelFailure as failure:
            message = await self._runs.in_worker(self._record_failure, call, failure)
            raise ModelFailure(message, failure.code, failure.status, failure.retryable, failure.retry_after) from None
        return await self._runs.in_worker(self._record_answer, call, response)

    def _connect(self) -> Endpoint:
        endpoint = resolve_endpoint(self._runs.platform, self._tenant_id, None, self._provider)
        # Imported here, off the loop, for `_send` to find loaded.
        from pilothouse.llm import asking, messages, models  # noqa: F401

        models.load(endpoint)
        return endpoint

    async def _send(self, endpoint: Endpoint, call: _Call, watcher: "Watcher | None") -> "ModelResponse":
        from pilothouse.llm.asking import ask_model
        from pilothouse.llm.messages import from_plain
        from pilothouse.llm.models import model_for, model_settings, request_parameters

        model, messages = model_for(endpoint, self._model), from_plain(call.messages, call.instructions)
        settings, parameters = model_settings(self._settings), request_parameters([], {})
        try:
            with under_span(call.trace_id, call.span_id, sampled=False):
                async with asyncio.timeout(CALL_SECONDS):
                    return await ask_model(model, messages, settings, parameters, watcher)
        except TimeoutError:
            raise ModelFailure(f"The judge took over {CALL_SECONDS} seconds to answer.", "timeout") from None

    def _record_answer(self, call: _Call, response: "ModelResponse") -> JudgeReply:
        text, counted = self._clean(response.text or ""), response.usage
        usage = Usage()
        if counted.total_tokens:
            usage = Usage(
                input=counted.input_tokens,
                cached_input=counted.cache_read_tokens,
                cache_write=counted.cache_write_tokens,
                output=counted.output_tokens,
                reasoning=counted.details.get("reasoning_tokens"),
            )
        outcome = answered(self._clean(response.model_name or self._model), response.finish_reason, usage)
        reply = JudgeReply(
            text=text,
            input_tokens=counted.input_tokens,
            output_tokens=counted.output_tokens,
            cached_tokens=counted.cache_read_tokens,
            cache_write_tokens=counted.cache_write_tokens,
        )
        try:
            reply.cost = self._record(call, outcome | said([{"type": "text", "content": text}]), None)
            reply.trace_id = call.trace_id
        except Exception:  # The grade is paid for, and still worth having.
            logger.exception("The trace of a judge's call could not be stored.")
        return reply

    def _record_failure(self, call: _Call, failure: ModelFailure) -> str:
        message = self._clean(failure.message)
        self._record(call, {"error.type": failure.code, "http.response.status_code": failure.status}, message)
        return message

    def _record(self, call: _Call, outcome: dict[str, Any], error: str | None) -> float | None:
        attributes = {
            **self._attributes,
            **asked(self._provider, self._model, self._settings, None),
            **given(call.instructions, call.messages),
            **outcome,
            "pilothouse.source": "judge",
        }
        ids, times = (call.trace_id, call.span_id, None), (call.started_ns, time.time_ns())
        span = own_span(nameless_origin(), ids, "Judge", times, attributes, error)
        return store_priced_call(self._runs.traces, self._tenant_id, span)[0]

    def _clean(self, text: str) -> str:
        return without_secrets(self._runs.platform.vault.scrubber(self._tenant_id), self._endpoint, text)
