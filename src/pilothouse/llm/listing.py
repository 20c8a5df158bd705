"""Asking a provider which models it has, which also shows whether its address and key are right."""

import asyncio
import re
from typing import Any

import httpx2
from pydantic_ai import ModelConnectionError, ModelHTTPError

from pilothouse.llm import clients
from pilothouse.llm.advice import IN_SETTINGS, explain
from pilothouse.llm.endpoints import Endpoint, origin_of
from pilothouse.llm.failures import ModelFailure

PATIENCE_SECONDS = 4
MOST_MODELS = 2000
LONGEST_NAME = 200
NOT_FOR_CHAT = re.compile(
    r"embedding|tts|whisper|transcribe|dall-e|image|audio|realtime|moderation|sora|davinci|babbage"
)


class ModelLister:
    """Blocks, both to make (it imports an SDK) and to use. Good for one use."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._http = clients.new_http_client(endpoint)
        make = clients.anthropic_client if endpoint.provider == "anthropic" else clients.openai_client
        self._client: Any = make(endpoint, self._http)

    def names(self) -> list[str]:
        try:
            listed = asyncio.run(self._read()).json()["data"] or []  # Ollama with no model sends null.
            names = {model["id"] for model in listed if model["id"].isprintable() and len(model["id"]) <= LONGEST_NAME}
        except TimeoutError:
            where = origin_of(self._endpoint.base_url)
            message = f"{where} did not answer in {PATIENCE_SECONDS} seconds. Check that it is up and in reach."
            raise ModelFailure(message, "timeout") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            message = (
                f"{self._endpoint.base_url} sent no list of models. Check the address {IN_SETTINGS}: most end in /v1."
            )
            raise ModelFailure(message, "wrong_address") from None
        if self._endpoint.provider == "openai" and self._endpoint.is_providers_own:
            names = {name for name in names if not NOT_FOR_CHAT.search(name)}
        return sorted(names)[:MOST_MODELS]

    async def _read(self) -> httpx2.Response:
        async with self._http, asyncio.timeout(PATIENCE_SECONDS):
            if self._endpoint.provider == "openrouter":
                await self._get("/key")  # Its list is open to all, and so proves no key.
            return await self._get("/v1/models?limit=1000" if self._endpoint.provider == "anthropic" else "/models")

    async def _get(self, path: str) -> httpx2.Response:
        provider, base_url = self._endpoint.provider, self._endpoint.base_url
        if provider == "anthropic":
            from anthropic import APIConnectionError, APIStatusError
        else:
            from openai import APIConnectionError, APIStatusError  # type: ignore[assignment]
        try:
            response: httpx2.Response = await self._client.get(path, cast_to=httpx2.Response)
        except APIStatusError as error:
            raise explain(ModelHTTPError(error.status_code, "", error.body), provider, base_url) from None
        except APIConnectionError as error:
            unreachable = ModelConnectionError("", error.message)
            unreachable.__cause__ = error
            raise explain(unreachable, provider, base_url) from None
        return response
