"""Turning a provider's error into what to change."""

import re
from collections.abc import Iterator

from pydantic_ai import exceptions as errors

from pilothouse.llm.endpoints import BUILT_IN, label_of, origin_of
from pilothouse.llm.failures import ModelFailure

LONGEST_QUOTE = 2000
IN_SETTINGS = "under Settings → Providers"
CONTEXT_WORDS = ("context length", "context window", "context size", "prompt is too long")


def explain(error: errors.ModelAPIError, provider: str, base_url: str | None) -> ModelFailure:
    who = label_of(provider)
    if not isinstance(error, errors.ModelHTTPError):
        return _without_status(error, provider, base_url)
    status, said = error.status_code, _quote(error.body)

    def failure(code: str, what: str, advice: str, *, retryable: bool = False) -> ModelFailure:
        message = f"{what} ({status}). {advice}" + (f" It said: {said}" if said else "")
        return ModelFailure(message, code, status, retryable, _retry_after(error))

    if status == 402 or isinstance(error, errors.ModelQuotaExceededError):
        return failure("no_credit", f"The {who} account is out of credit", "Add credit there, or use another key.")
    if status == 401:
        variable = f", or in {provider.upper()}_API_KEY if it comes from there" if provider in BUILT_IN else ""
        return failure("invalid_credentials", f"{who} refused the key", f"Replace it {IN_SETTINGS}{variable}.")
    if status == 403:
        advice = f"Choose a model that the key may use, or replace the key {IN_SETTINGS}."
        return failure("invalid_credentials", f"{who} does not allow this key to do that", advice)
    if (status == 404 and not error.model_name) or 300 <= status < 400:
        advice = f"Check the address {IN_SETTINGS}: most end in /v1, and a redirect is not followed."
        return failure("wrong_address", f"No model API answers at {base_url}", advice)
    if status == 404 or isinstance(error, errors.ModelNotFoundError):
        advice = f"Choose another model, or check the address {IN_SETTINGS}."
        if provider == "ollama":
            advice = f"Run `ollama pull {error.model_name}`, or choose another model."
        return failure("unknown_model", f"{who} has no model named {error.model_name}", advice)
    if status == 429:
        return failure(
            "rate_limited",
            f"{who} is limiting the rate of requests",
            "Wait a little, or raise the account's limit.",
            retryable=True,
        )
    if status >= 500 or status == 408:
        advice = "Try again later, or choose another model."
        return failure("provider_unavailable", f"{who} failed to answer", advice, retryable=True)
    too_long = isinstance(error, errors.ModelContextWindowExceededError) or status == 413
    if too_long or any(words in said.lower() for words in CONTEXT_WORDS):
        advice = "Start a new conversation, delete turns or attachments, or choose a model with a larger context."
        return failure("context_too_long", f"The input is too long for {error.model_name}", advice)
    advice = "Check that the model takes these settings, tools and attachments."
    return failure("request_rejected", f"{who} rejected the request", advice)


def cut_off(provider: str) -> ModelFailure:
    message = f"The reply from {label_of(provider)} broke off before its end. Try again, or choose another model."
    return ModelFailure(message, "stream_broken", retryable=True)


def _without_status(error: errors.ModelAPIError, provider: str, base_url: str | None) -> ModelFailure:
    who = label_of(provider)
    where = f"{who} at {origin_of(base_url)}" if base_url else who
    # The network guard's own error, known by its name since `llm` lies below `access`.
    if refusal := next((cause for cause in _causes(error) if type(cause).__name__ == "AddressRefused"), None):
        return ModelFailure(f"Cannot use {where}. {refusal}", "address_refused")
    phase = error.phase if isinstance(error, errors.ModelConnectionError) else None
    if isinstance(error, errors.ModelTimeoutError | errors.ModelRequestTimeout) and phase != "connect":
        message = f"{where} did not answer in time. Try again, or choose a faster model."
        return ModelFailure(message, "timeout", retryable=True)
    if phase in ("read", "write"):
        return cut_off(provider)
    if isinstance(error, errors.ModelConnectionError):
        advice = "Start it with `ollama serve`" if provider == "ollama" else "Check that it is up and in reach"
        reason = next((text for cause in reversed(list(_causes(error))) if (text := str(cause))), "")
        message = f"Cannot reach {where}. {advice}, or correct its address {IN_SETTINGS}. The cause: {reason}"
        return ModelFailure(message, "unreachable", retryable=True)
    said = _quote(error.body) or error.message[:LONGEST_QUOTE]
    if isinstance(error, errors.ModelRequestRejectedError):
        message = f"{who} rejected the request. Check that the model takes these settings, tools and attachments."
        return ModelFailure(f"{message} It said: {said}", "request_rejected")
    message = f"{where} sent no usable reply. Try again, or check its address {IN_SETTINGS}. The cause: {said}"
    return ModelFailure(message, "bad_reply", retryable=True)


def _retry_after(error: errors.ModelHTTPError) -> float | None:
    """pydantic-ai reads whole seconds and dates, but some hosts send a fraction."""
    header = (error.headers or {}).get("retry-after", "")
    return float(header) if error.retry_after is None and re.fullmatch(r"\d{1,9}\.\d+", header) else error.retry_after


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _quote(body: object) -> str:
    """The provider's own sentence, wherever its error format puts it. A proxy's HTML page says nothing of use."""
    while isinstance(body, dict):
        body = body.get("error") or body.get("message") or body.get("detail")
    if not isinstance(body, str) or body.lstrip().startswith("<"):
        return ""
    # Cut between words, so that no part of a secret is left for the scrubber to miss.
    return body.strip() if len(body) <= LONGEST_QUOTE else body[:LONGEST_QUOTE].rpartition(" ")[0] + "…"
