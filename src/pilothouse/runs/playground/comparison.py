"""One prompt on its way to one or two models. They are told of the tools, and nothing here can run one."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from functools import partial

from pydantic_ai import ModelResponse
from pydantic_ai.tools import ToolDefinition

from pilothouse.access.caller import Caller
from pilothouse.agents.providers.credentials import resolve_endpoint, user_of, without_secrets
from pilothouse.llm.asking import ask_model
from pilothouse.llm.endpoints import Endpoint
from pilothouse.llm.failures import ModelFailure, trying_again
from pilothouse.llm.messages import Plain, from_plain
from pilothouse.llm.models import load, model_for, model_settings, request_parameters
from pilothouse.runs.feature import Runs
from pilothouse.runs.own_spans import under_span
from pilothouse.runs.playground.schemas import ComparisonEvent, ModelAnswer, NewComparison, PromptCall
from pilothouse.runs.playground.tracing import record_call
from pilothouse.traces.schemas import Tokens

logger = logging.getLogger(__name__)

BATCH_SECONDS = 0.04
QUIET_SECONDS = 1  # A WSGI server learns that its client has gone only by writing to it.


class Comparison:
    def __init__(self, runs: Runs, caller: Caller, prompt: NewComparison, messages: list[Plain]) -> None:
        self.runs, self.caller, self.prompt, self.messages = runs, caller, prompt, messages

    async def events(self) -> AsyncGenerator[ComparisonEvent | None, None]:
        """None is a sign of life. Closing this stops the calls."""
        queue: asyncio.Queue[ComparisonEvent] = asyncio.Queue()
        loop, left = asyncio.get_running_loop(), len(self.prompt.models)

        def send(event: ComparisonEvent) -> None:
            with suppress(RuntimeError):  # The listener's loop has closed.
                loop.call_soon_threadsafe(queue.put_nowait, event)

        work = [asyncio.run_coroutine_threadsafe(_Call(self, n, send).run(), self.runs.loop.loop) for n in range(left)]
        try:
            while left:
                event = None
                with suppress(TimeoutError):
                    event = await asyncio.wait_for(queue.get(), QUIET_SECONDS)
                    left -= event.type == "answer"
                yield event
        finally:
            for each in work:
                each.cancel()


class _Call:
    def __init__(self, comparison: Comparison, index: int, send: Callable[[ComparisonEvent], object]) -> None:
        self._comparison, self._index, self._send = comparison, index, send
        self._platform, self._tenant_id = comparison.runs.platform, comparison.caller.tenant_id
        self._choice = comparison.prompt.models[index]
        self._answer = ModelAnswer(provider=self._choice.provider, model=self._choice.model, duration_ms=0)
        self._endpoint: Endpoint | None = None
        self._scrubber = self._platform.vault.common_scrubber
        self._started_ns = 0
        self._flushing: asyncio.TimerHandle | None = None
        self._pieces: list[str] = []
        self._sent = 0

    async def run(self) -> None:
        answer = self._answer
        try:
            endpoint = await asyncio.to_thread(self._prepare)
            self._take(await self._ask(endpoint))
        except ModelFailure as failure:
            answer.error, answer.code = self._clean(failure.message), failure.code
        except asyncio.CancelledError:
            answer.finish_reason = "stopped"
            raise
        except Exception:
            logger.exception("A playground call failed.")
            answer.error, answer.code = "The call failed inside Pilothouse. Its log has the cause.", "internal_error"
        finally:
            await self._finish()

    def text(self, piece: str) -> None:
        if self._answer.first_token_ms is None:
            self._answer.first_token_ms = self._elapsed_ms()
        self._pieces.append(piece)
        self._flushing = self._flushing or asyncio.get_running_loop().call_later(BATCH_SECONDS, self._flush)

    def retrying(self, failure: ModelFailure, seconds: float) -> None:
        self._pieces.clear()
        self._sent, self._answer.first_token_ms = 0, None
        text = self._clean(failure.message) + trying_again(seconds)
        self._send(ComparisonEvent(type="retrying", index=self._index, text=text))

    def _prepare(self) -> Endpoint:
        caller = self._comparison.caller
        self._scrubber = self._platform.vault.scrubber(self._tenant_id)
        self._endpoint = resolve_endpoint(self._platform, self._tenant_id, user_of(caller), self._choice.provider)
        load(self._endpoint, self._comparison.prompt.settings.api)
        return self._endpoint

    async def _ask(self, endpoint: Endpoint) -> ModelResponse:
        prompt = self._comparison.prompt
        tools = [
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.parameters)
            for tool in prompt.tools
        ]
        wanted = prompt.response_format.model_dump(by_alias=True) if prompt.response_format else {}
        model = model_for(endpoint, self._choice.model, prompt.settings.api, with_tools=bool(tools))
        messages = from_plain(self._comparison.messages, prompt.instructions)
        settings, seconds = (
            model_settings(prompt.settings.model_dump()),
            self._platform.settings.run_max_time.total_seconds(),
        )
        self._answer.trace_id, self._answer.span_id = secrets.token_hex(16), secrets.token_hex(8)
        self._started_ns = time.time_ns()
        try:
            with under_span(str(self._answer.trace_id), str(self._answer.span_id), sampled=False):
                async with asyncio.timeout(seconds):
                    return await ask_model(model, messages, settings, request_parameters(tools, wanted), self)
        except TimeoutError:
            message = f"The model took over {seconds:g} seconds. Lower max tokens, or raise PILOTHOUSE_RUN_MAX_TIME."
            raise ModelFailure(message, "timeout") from None
        finally:
            self._answer.duration_ms = self._elapsed_ms()

    def _take(self, response: ModelResponse) -> None:
        answer, usage, clean = self._answer, response.usage, self._clean
        answer.model, answer.finish_reason = clean(response.model_name or self._choice.model), response.finish_reason
        answer.text, answer.reasoning = clean(response.text or ""), clean(response.thinking or "")
        answer.tool_calls = [
            PromptCall(
                id=clean(call.tool_call_id)[:200],
                name=clean(call.tool_name)[:200],
                arguments=clean(call.args if isinstance(call.args, str) else call.args_as_json_str()),
            )
            for call in response.tool_calls
        ]
        if usage.total_tokens:
            answer.tokens = Tokens(
                input=usage.input_tokens,
                cached_input=usage.cache_read_tokens,
                cache_write=usage.cache_write_tokens,
                output=usage.output_tokens,
                reasoning=usage.details.get("reasoning_tokens"),
            )

    async def _finish(self) -> None:
        """A call that failed or was stopped leaves a trace too, if it got as far as the provider."""
        if self._flushing:
            self._flushing.cancel()
        answer, comparison = self._answer, self._comparison
        if answer.trace_id:
            answer.text = answer.text or self._text_so_far()
            record = partial(record_call, comparison.runs.traces, comparison.caller, comparison.prompt)
            try:
                await asyncio.to_thread(record, comparison.messages, self._choice, answer, self._started_ns)
            except Exception:  # The answer is paid for, and still worth showing.
                logger.exception("The trace of a playground call could not be stored.")
                answer.trace_id = None
        self._send(ComparisonEvent(type="answer", index=self._index, answer=answer))

    def _flush(self) -> None:
        self._flushing, text = None, self._text_so_far()
        if len(text) > self._sent:
            self._send(ComparisonEvent(type="text", index=self._index, text=text[self._sent :]))
            self._sent = len(text)

    def _text_so_far(self) -> str:
        return self._clean(self._scrubber.scrub_so_far("".join(self._pieces)))

    def _clean(self, text: str) -> str:
        return without_secrets(self._scrubber, self._endpoint, text)

    def _elapsed_ms(self) -> float:
        return (time.time_ns() - self._started_ns) / 1e6
