"""Which provider runs a model, from its name as typed."""

import re
from collections.abc import Collection, Iterable

from pilothouse.llm.endpoints import BUILT_IN
from pilothouse.scoring.results import Candidate
from pilothouse.scoring.scenarios import ScoringError

_FAMILIES = (
    (re.compile(r".*/"), "openrouter"),
    (re.compile(r"claude"), "anthropic"),
    # OpenAI's open weights, such as gpt-oss:20b, are not served by OpenAI.
    (re.compile(r"(ft:)?(gpt-(?!oss:)|o\d|chatgpt|text-embedding)"), "openai"),
    (re.compile(r".*:"), "ollama"),
)


def candidate_of(label: str, default_provider: str, providers: Collection[str] = ()) -> Candidate:
    """`providers` are those that a console has besides the built-in ones."""
    label = label.strip()
    prefix, slash, model = label.partition("/")
    provider = prefix if prefix in providers else prefix.lower()
    if not slash or not (provider in BUILT_IN or provider in providers):
        model = label
        provider = next((name for family, name in _FAMILIES if family.match(label.lower())), default_provider)
    if not model.strip():
        raise ScoringError(f"{label!r} names no model. Write one like gpt-4o-mini or ollama/qwen3:8b.")
    return Candidate(label=label, provider=provider, model=model.strip())


def distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    """A model that is named twice, with its provider and without, runs once under the first name."""
    firsts: dict[tuple[str, str], Candidate] = {}
    for candidate in candidates:
        firsts.setdefault((candidate.provider, candidate.model), candidate)
    return list(firsts.values())


def label_of(provider: str, model: str, default_provider: str, providers: Collection[str] = ()) -> str:
    """The model's name, with its provider in front if the name alone would run something else."""
    alone = candidate_of(model, default_provider, providers)
    return model if (alone.provider, alone.model) == (provider, model) else f"{provider}/{model}"
