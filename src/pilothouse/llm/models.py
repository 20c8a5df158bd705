"""pydantic-ai's model for an endpoint, and an agent's settings in its terms."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, cast
from weakref import WeakKeyDictionary

import httpx2
from pydantic_ai import ModelSettings
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.tools import ToolDefinition

from pilothouse.llm import clients
from pilothouse.llm.endpoints import BUILT_IN, Endpoint
from pilothouse.llm.failures import ModelFailure

KEPT_MODELS = 256
SETTINGS = ("temperature", "max_tokens", "top_p")
# Without this, a stream that ends half way would pass for a whole answer.
WHOLE_STREAMS = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
# pydantic-ai would refuse some models their tools unasked, though a gateway may translate the request.
HOST_DECIDES = OpenAIModelProfile(openai_chat_function_tools_require_reasoning_off=False)

_models: WeakKeyDictionary[asyncio.AbstractEventLoop, Callable[..., Model]] = WeakKeyDictionary()
_loaded: set[tuple[str, str, object]] = set()


def load(endpoint: Endpoint, api: str | None = None) -> None:
    """Does the slow imports that a first call would do on the event loop. Call it in a thread."""
    protocol = _protocol(endpoint, api)
    kind = (endpoint.provider if endpoint.provider in BUILT_IN else "", protocol, endpoint.transport)
    if kind in _loaded:
        return
    _resource(_build(endpoint, "openai/any", protocol, clients.new_http_client(endpoint)), protocol)
    if endpoint.provider == "openai" and protocol == "chat":  # Its model may need Responses for tools.
        load(endpoint, "responses")
    _loaded.add(kind)


def model_for(
    endpoint: Endpoint, model_name: str, api: str | None = None, *, with_tools: bool = False, unobserved: bool = False
) -> Model:
    """For the running loop alone, whose connections it shares."""
    if endpoint.provider == "openrouter" and "/" not in model_name:
        message = f"OpenRouter's models are named with their maker in front. Write it like openai/{model_name}."
        raise ModelFailure(message, "unknown_model")
    if with_tools and not api and endpoint.provider == "openai" and _takes_no_tools_over_chat(model_name):
        api = "responses"
    loop = asyncio.get_running_loop()
    if loop not in _models:
        _models[loop] = lru_cache(KEPT_MODELS)(_on_shared_connections)
    return _models[loop](endpoint, model_name, _protocol(endpoint, api), unobserved)


async def close_models() -> None:
    """For when the running loop is about to stop."""
    _models.pop(asyncio.get_running_loop(), None)
    await clients.close_connections()


def request_parameters(tools: Sequence[ToolDefinition], response_format: Mapping[str, Any]) -> ModelRequestParameters:
    if response_format.get("type") == "json_schema":
        given = response_format["json_schema"]
        wanted = OutputObjectDefinition(given["schema"], name=given.get("name"), strict=given.get("strict"))
        return ModelRequestParameters(function_tools=list(tools), output_mode="native", output_object=wanted)
    if response_format.get("type") == "json_object":
        wanted = OutputObjectDefinition({"type": "object", "additionalProperties": True})
        return ModelRequestParameters(function_tools=list(tools), output_mode="prompted", output_object=wanted)
    return ModelRequestParameters(function_tools=list(tools))


def model_settings(model_config: Mapping[str, Any]) -> ModelSettings:
    return cast(ModelSettings, {name: model_config[name] for name in SETTINGS if model_config.get(name) is not None})


def _protocol(endpoint: Endpoint, api: str | None) -> str:
    if endpoint.provider == "anthropic":
        return "messages"
    if endpoint.provider in ("openrouter", "ollama"):
        return "chat"
    return api or ("responses" if endpoint.is_providers_own else "chat")


@lru_cache(KEPT_MODELS)
def _takes_no_tools_over_chat(model_name: str) -> bool:
    """OpenAI refuses tools there while such a model reasons, and so does a proxy that passes the request on."""
    from pydantic_ai.providers.openai import OpenAIProvider

    profile = OpenAIProvider.model_profile(model_name) or {}
    return all(map(profile.get, ("openai_chat_function_tools_require_reasoning_off", "thinking_enabled_by_default")))


def _on_shared_connections(endpoint: Endpoint, name: str, protocol: str, unobserved: bool) -> Model:
    model = _build(endpoint, name, protocol, clients.shared_http_client(endpoint))
    if unobserved:
        clients.bypass_instrumentation(_resource(model, protocol))
    if protocol != "messages":
        clients.send_history_as_it_is(_resource(model, protocol), "input" if protocol == "responses" else "messages")
    return model


def _resource(model: Any, protocol: str) -> Any:
    """The part of the SDK that makes the call. It is imported on first use."""
    if protocol == "messages":
        return model.client.beta.messages
    return model.client.responses if protocol == "responses" else model.client.chat.completions


def _build(endpoint: Endpoint, name: str, protocol: str, http: httpx2.AsyncClient) -> Model:
    if protocol == "messages":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AnthropicProvider(anthropic_client=clients.anthropic_client(endpoint, http))
        return AnthropicModel(name, provider=anthropic)

    client = clients.openai_client(endpoint, http)
    if endpoint.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=WHOLE_STREAMS)
    if endpoint.provider == "ollama":
        from pydantic_ai.models.ollama import OllamaModel
        from pydantic_ai.providers.ollama import OllamaProvider

        return OllamaModel(name, provider=OllamaProvider(openai_client=client), profile=WHOLE_STREAMS)

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    provider = (
        OpenAIProvider(openai_client=client)
        if endpoint.provider == "openai"
        else OpenAICompatibleProvider(endpoint.provider, openai_client=client)
    )
    if protocol == "responses":
        return OpenAIResponsesModel(name, provider=provider)
    return OpenAIChatModel(name, provider=provider, profile=WHOLE_STREAMS | HOST_DECIDES)
