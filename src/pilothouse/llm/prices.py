"""What a model call costs."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pilothouse.llm.names import provider_of, undated

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

CostSource = Literal["custom", "reported", "catalog", "fallback", "free", "unpriced"]

# The catalog's dated and off-peak prices all change on the hour or the half hour.
_PRICE_PERIOD_S = 1800


class Rates(NamedTuple):
    """US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float
    cache_write: float
    per_call: float = 0.0

    @classmethod
    def of(
        cls, input: float, output: float, cached_input: float | None = None, cache_write: float | None = None
    ) -> "Rates":
        """Cached tokens cost the same as other input where they have no rate of their own."""
        return cls(
            input,
            output,
            input if cached_input is None else cached_input,
            input if cache_write is None else cache_write,
        )

    def cost(self, input: int, output: int, cached_input: int, cache_write: int) -> float:
        """`input` includes both cached parts."""
        plain = input - cached_input - cache_write
        per_million = plain * self.input + cached_input * self.cached_input + cache_write * self.cache_write
        return (per_million + output * self.output) / 1e6 + self.per_call


class Quote(NamedTuple):
    source: CostSource
    rates: Rates | None


# A tier applies to the whole call once its input is above the tier's start. Highest first; the last starts at -1.
_Tiers = tuple[tuple[int, Quote], ...]

_FAMILIES = [
    (re.compile(pattern), Quote("fallback", Rates.of(*rates)))
    for pattern, *rates in [
        (r"gpt-4o-mini", 0.15, 0.60),
        (r"gpt-4o", 2.50, 10.0),
        (r"gpt-4\.1-nano", 0.10, 0.40),
        (r"gpt-4\.1-mini", 0.40, 1.60),
        (r"gpt-4\.1", 2.0, 8.0),
        (r"o[34]-mini", 1.10, 4.40),
        (r"claude.*(fable|mythos)", 10.0, 50.0),
        (r"haiku-4", 1.0, 5.0),
        (r"haiku", 0.80, 4.0),
        (r"sonnet", 3.0, 15.0),
        (r"opus-(5|4-[5-9]\b)", 5.0, 25.0),
        (r"opus", 15.0, 75.0),
        (r"gemini.*flash", 0.10, 0.40),
        (r"gemini.*pro", 1.25, 10.0),
        (r"llama|mi[sx]tral|qwen|deepseek", 0.20, 0.60),
    ]
]
# By the identity of the catalog's price objects, which last as long as the process.
_catalog_tiers: dict[int, _Tiers] = {}
_PROVIDER_AND_COLON = re.compile(r"^(?!ft:)([a-z-]+):(?=[a-z]+[-\d])")
_FREE = Quote("free", Rates.of(0.0, 0.0))
_REPORTED = Quote("reported", None)
_UNPRICED = Quote("unpriced", None)


class PriceBook:
    """The user's own prices, laid over the catalog."""

    def __init__(self, custom: Mapping[str, Rates] | None = None) -> None:
        self._custom = {model.lower(): Quote("custom", rates) for model, rates in (custom or {}).items()}

    def own(self, model: str | None) -> Quote | None:
        """The price that the user set for it."""
        if not (self._custom and model):
            return None
        name = model.lower()
        return self._custom.get(name) or self._custom.get(undated(name))

    def quote(self, model: str | None, provider: str | None, at: float, input: int, reported: bool = False) -> Quote:
        """The rates for a call of `input` tokens at the Unix time `at`. A reported cost beats all but the user's."""
        if quote := self.own(model):
            return quote
        if reported:
            return _REPORTED
        for start, quote in _tiers(model or "", provider, int(at) // _PRICE_PERIOD_S):
            if input > start:
                return quote
        return _UNPRICED


def load_catalog() -> None:
    """Takes a few tenths of a second, which the first priced call would otherwise wait for."""
    _catalog_entry("gpt-4o", "openai")


@lru_cache(maxsize=8192)
def _tiers(model: str, provider: str | None, period: int) -> _Tiers:
    model = model.lower()
    if provider == "ollama" or model.endswith(":free"):
        return ((-1, _FREE),)
    if entry := _catalog_entry(model, provider):
        price = entry.get_prices(datetime.fromtimestamp(period * _PRICE_PERIOD_S, UTC))
        # A catalog entry with no token rate is billed some other way, which is not the same as free.
        if price.input_mtok is not None:
            return _catalog_tiers.get(id(price)) or _catalog_tiers.setdefault(id(price), _read_tiers(price))
    return next((((-1, quote),) for pattern, quote in _FAMILIES if pattern.search(model)), ())


def _read_tiers(price: "ModelPrice") -> _Tiers:
    parts = (price.input_mtok, price.output_mtok or 0, price.cache_read_mtok, price.cache_write_mtok)
    starts = {-1} | {tier.start for part in parts for tier in getattr(part, "tiers", ())}
    per_call = (_rate_above(price.requests_kcount, -1) or 0.0) / 1000
    return tuple((start, _catalog_quote(parts, start, per_call)) for start in sorted(starts, reverse=True))


def _catalog_quote(parts: tuple[Any, ...], start: int, per_call: float) -> Quote:
    input, output, cached_input, cache_write = (_rate_above(part, start) for part in parts)
    rates = Rates.of(input or 0.0, output or 0.0, cached_input, cache_write)
    return Quote("catalog", rates._replace(per_call=per_call))


def _rate_above(price: Any, start: int) -> float | None:
    if not hasattr(price, "tiers"):
        return None if price is None else float(price)
    return float(next((tier.price for tier in reversed(price.tiers) if tier.start <= start), price.base))


@lru_cache(maxsize=4096)
def _catalog_entry(model: str, provider: str | None) -> "ModelInfo | None":
    from genai_prices.data_snapshot import get_snapshot

    prefix, _, bare = _PROVIDER_AND_COLON.sub(r"\1/", model).rpartition("/")
    # A gateway or a compatible host reports its protocol as the provider, so the model's own maker is tried too.
    for name, host in ((model, provider), (bare, prefix or provider), (bare, provider_of(bare)), (bare, None)):
        with suppress(LookupError):
            return get_snapshot().find_provider_model(name, None, host, None)[1]
    return None
