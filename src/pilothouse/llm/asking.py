"""The one way that anything here calls a model: streamed, retried, and failing with advice."""

import asyncio
import random
from dataclasses import replace
from itertools import count
from typing import Protocol

from pydantic_ai import ModelAPIError, UserError
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import ModelMessage, ModelResponse, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from pilothouse.llm.advice import cut_off, explain
from pilothouse.llm.failures import ModelFailure

RETRIES = 3
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
# These end every whole reply with a reason. Chat Completions is held to that by its profile.
ALWAYS_SAY_WHY_THEY_STOP = ("AnthropicModel", "OpenAIResponsesModel")


class Watcher(Protocol):
    def text(self, piece: str) -> None: ...

    def retrying(self, failure: ModelFailure, seconds: float) -> None:
        """The text so far is void."""


async def ask_model(
    model: Model,
    messages: list[ModelMessage],
    settings: ModelSettings | None,
    parameters: ModelRequestParameters,
    watcher: Watcher | None = None,
) -> ModelResponse:
    retries = count()
    while True:
        try:
            return await _ask_once(model, messages, settings, parameters, watcher)
        except ModelFailure as failure:
            seconds = _wait_after(failure, next(retries))
            if watcher:
                watcher.retrying(failure, seconds)
        await asyncio.sleep(seconds)


def _wait_after(failure: ModelFailure, retries: int) -> float:
    if not failure.retryable or retries == RETRIES:
        raise failure
    if failure.retry_after is None:
        return FIRST_WAIT_SECONDS * 2.0**retries * random.uniform(0.75, 1)
    if failure.retry_after > LONGEST_WAIT_SECONDS:
        message = f"The provider asks for a wait of {failure.retry_after:.0f} seconds. {failure.message}"
        raise ModelFailure(message, failure.code, failure.status, True, failure.retry_after)
    return max(failure.retry_after, 0)


async def _ask_once(
    model: Model,
    messages: list[ModelMessage],
    settings: ModelSettings | None,
    parameters: ModelRequestParameters,
    watcher: Watcher | None,
) -> ModelResponse:
    inner = _unwrapped(model)
    ask = _streamed if _can_stream(inner) else _whole
    try:
        response = await ask(model, messages, settings, _possible(parameters, inner), watcher)
    except ModelAPIError as error:
        raise explain(error, model.system, model.base_url) from error
    except UserError as error:
        message = f"{model.model_name} cannot take this request. Change it, or choose another model. {error.message}"
        raise ModelFailure(message, "request_rejected") from error
    except (AttributeError, AssertionError, LookupError, TypeError) as error:
        if not model.base_url:  # The host's own function.
            raise
        # The SDKs check no reply against its type, so one of another shape fails wherever it is first read.
        raise explain(ModelAPIError(model.model_name, repr(error)), model.system, model.base_url) from error
    if response.finish_reason == "error":
        raise cut_off(model.system)
    if type(inner).__name__ in ALWAYS_SAY_WHY_THEY_STOP and not _says_why_it_stopped(response):
        raise cut_off(model.system)
    return response


async def _streamed(
    model: Model,
    messages: list[ModelMessage],
    settings: ModelSettings | None,
    parameters: ModelRequestParameters,
    watcher: Watcher | None,
) -> ModelResponse:
    async with model_request_stream(
        model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
    ) as stream:
        async for event in stream:
            if isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                piece = event.delta.content_delta
            elif isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                piece = event.part.content
            else:
                continue
            if watcher and piece:
                watcher.text(piece)
    return stream.get()


async def _whole(
    model: Model,
    messages: list[ModelMessage],
    settings: ModelSettings | None,
    parameters: ModelRequestParameters,
    watcher: Watcher | None,
) -> ModelResponse:
    response = await model_request(
        model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
    )
    if watcher and response.text:
        watcher.text(response.text)
    return response


def _unwrapped(model: Model) -> Model:
    while isinstance(model, WrapperModel):
        model = model.wrapped
    return model


def _can_stream(model: Model) -> bool:
    if isinstance(model, FunctionModel):
        return model.stream_function is not None
    return type(model).request_stream is not Model.request_stream


def _possible(parameters: ModelRequestParameters, model: Model) -> ModelRequestParameters:
    """A model that cannot be held to a schema is told of it in its instructions."""
    if parameters.output_mode != "native":
        return parameters
    try:
        native = model.profile.get("supports_json_schema_output")
    except NotImplementedError:  # A router of several models has no profile.
        return parameters
    return parameters if native else replace(parameters, output_mode="prompted")


def _says_why_it_stopped(response: ModelResponse) -> bool:
    return bool(response.finish_reason or (response.provider_details or {}).get("finish_reason"))
