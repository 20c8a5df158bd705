"""A judge that needs no server: its credentials come from the environment."""

import asyncio
import threading
import time

from pilothouse.llm.endpoints import Endpoint, label_of
from pilothouse.llm.environment import from_environment
from pilothouse.llm.failures import ModelFailure
from pilothouse.llm.prices import PriceBook, load_catalog
from pilothouse.scoring.candidates import candidate_of
from pilothouse.scoring.judge import Judge, JudgeReply
from pilothouse.scoring.scenarios import ScoringError

# The provider of a name that implies none is the first of these with credentials.
PROVIDERS = ("anthropic", "openai", "openrouter", "ollama")
SHORTEST_MASKED_KEY = 8

_loading = threading.Lock()


def model_judge(name: str) -> Judge:
    candidate = candidate_of(name, next(filter(from_environment, PROVIDERS), "openai"))
    provider = candidate.provider
    if (endpoint := from_environment(provider)) is None:
        variable = "OLLAMA_BASE_URL" if provider == "ollama" else f"{provider.upper()}_API_KEY"
        raise ScoringError(f"The judge {name} runs on {label_of(provider)}. Set {variable}, or choose another judge.")
    return Judge(candidate.label, _Asker(endpoint, candidate.model).ask)


class _Asker:
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint, self._model = endpoint, model
        self._loaded = False

    async def ask(self, instructions: str, prompt: str) -> JudgeReply:
        if not self._loaded:
            await asyncio.to_thread(self._load)
        from pydantic_ai import ModelRequest
        from pydantic_ai.models import ModelRequestParameters

        from pilothouse.llm.asking import ask_model
        from pilothouse.llm.models import model_for

        request = ModelRequest.user_text_prompt(prompt, instructions=instructions)
        try:
            response = await ask_model(
                model_for(self._endpoint, self._model), [request], None, ModelRequestParameters()
            )
        except ModelFailure as failure:
            # A provider may quote the key, and the message ends up in reports.
            key = self._endpoint.api_key or ""
            said = failure.message.replace(key, "[secret]") if len(key) >= SHORTEST_MASKED_KEY else failure.message
            raise ModelFailure(said, failure.code) from None
        used = response.usage
        rates = PriceBook().quote(self._model, self._endpoint.provider, time.time(), used.input_tokens).rates
        tokens = (used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens)
        return JudgeReply(
            text=response.text or "",
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            cached_tokens=used.cache_read_tokens,
            cache_write_tokens=used.cache_write_tokens,
            cost=rates.cost(*tokens) if rates else None,
        )

    def _load(self) -> None:
        with _loading:
            from pilothouse.llm.models import load

            load(self._endpoint)
            load_catalog()
            self._loaded = True
